"""Profiles, against environments whose figures can be worked out by hand."""

import json

import gymnasium
import numpy as np
import pytest
from scipy import stats

import zenv
from zenv.stats.estimate import Estimate
from zenv.stats.samples import sample_ratio, sample_share, sample_variance, samples_needed


class Corridor(gymnasium.Env):
    """A forced step; then steps with four legal actions, of which one ends it and pays 1 to 3."""

    observation_space = gymnasium.spaces.Dict(
        place=gymnasium.spaces.Discrete(9), light=gymnasium.spaces.Box(0, 1, (2, 3))
    )
    action_space = gymnasium.spaces.Discrete(5)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.mask = np.array([0, 0, 0, 0, 1], bool)
        return self.observation_space.sample(), {}

    def action_masks(self):
        return self.mask

    def step(self, action):
        assert self.mask[action]
        self.mask = np.array([1, 1, 1, 1, 0], bool)
        reward = float(self.np_random.integers(1, 4)) * (action == 0)
        return {"place": 0, "light": np.zeros((2, 3), np.float32)}, reward, action == 0, False, {}


def covers(estimate, truth):
    """With half as much room again, since a test makes many such claims."""
    room = estimate.width / 4
    return estimate.ci_low - room <= truth <= estimate.ci_high + room


def test_a_foreign_environment_has_the_figures_that_follow_from_its_rules(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Corridor-v0", Corridor)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    (profile,) = zenv.benchmark(envs=[spec.id], parts=["profile"], difference=0.1).profiles
    truths = {
        "episode_length": 5,
        "legal_actions": (1 + 4 * 4) / 5,
        "forced_moves": 1 / 5,
        "rewarded_steps": 1 / 5,
        "random_return": 2,
        "episodes_needed": 2 * (2 / 3) * (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2 / 0.01,
    }
    for name, truth in truths.items():
        assert covers(getattr(profile, name), truth), name
        assert getattr(profile, name).width < truth / 10
    assert (profile.observation_size, profile.luck_share, profile.scores) == (7, None, {})


def test_a_game_agrees_with_its_solver():
    (profile,) = zenv.benchmark("zombie-dice", parts=["profile"], goal=3).profiles
    assert list(profile.scores) == ["random", "heuristic", "optimal"]
    for name, score in profile.scores.items():
        assert covers(score, zenv.solve("zombie-dice", name, goal=3).win_rate)
    first_seat = zenv.solve("zombie-dice", "optimal", "optimal", goal=3).by_seat[0]
    assert covers(profile.first_seat_advantage, first_seat - 0.5)
    assert 0.8 < profile.luck_share.value < 1
    assert (profile.legal_actions.value, profile.forced_moves.value) == (2, 0)


@pytest.mark.slow
def test_the_command_prints_one_table_of_tasks_and_environments(cli, tmp_path):
    subjects = "--task", "village-held-out", "--env", "Pendulum-v1"
    words = "bench", "--only", "profile", *subjects, "--json", "--plot"
    status, printed, _ = cli(*words, tmp_path / "profile.png")
    village, pendulum = json.loads(printed)["profiles"]
    assert (status, (tmp_path / "profile.png").exists()) == (0, True)
    assert village["episodes_needed"]["value"] > 30_000  # though random play never wins
    assert village["luck_share"] is village["first_seat_advantage"] is None
    assert (pendulum["legal_actions"], pendulum["episode_length"]["value"]) == (None, 200)


@pytest.mark.parametrize("count", [50, 500])
def test_the_intervals_cover_the_truth_for_skewed_episodes(count):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        steps = rng.geometric(0.1, count).astype(float)
        rare = rng.binomial(steps.astype(int), 0.002).astype(float)
        found = [
            (sample_ratio(steps, np.ones(count)), 10),
            (sample_share(rare, steps), 0.002),
            (sample_variance(steps), 90),
        ]
        covered.append([each.ci_low <= truth <= each.ci_high for each, truth in found])
    assert (np.mean(covered, axis=0) > [0.94, 0.94, 0.9]).all()


def test_so_many_samples_find_the_difference_four_times_in_five():
    count = round(samples_needed(Estimate(4, 4, 4), difference=0.5).value)
    first, second = np.random.default_rng(0).normal(0, 2, (2, 4000, count))
    found = stats.ttest_ind(first + 0.5, second, axis=1).pvalue < 0.05
    assert found.mean() == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    "arguments", [{"tasks": ["village"]}, {"envs": ["CartPole-v1"], "goal": 3}, {"difference": 1}]
)
def test_an_argument_that_would_do_nothing_is_refused(arguments):
    with pytest.raises(zenv.ZenvError):
        zenv.benchmark(**arguments)
