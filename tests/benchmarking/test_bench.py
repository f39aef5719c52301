"""What is counted, and how it is reported. No test here judges a speed."""

import itertools
import json

import gymnasium
import numpy as np
import pytest
from PIL import Image

import zenv
from zenv.benchmarking.speed import timing, workloads
from zenv.support.threads import thread_count


def test_warm_up_is_kept_apart_from_the_repeats(monkeypatch):
    clock, costs = [0], itertools.chain([30, 5], [1, 4, 2])

    def work():
        clock[0] += next(costs)
        return 100

    monkeypatch.setattr(timing.time, "perf_counter", lambda: clock[0])
    assert timing.measure(lambda: work, 1, 3) == timing.Rate(50, 25, 100, warm_up_seconds=35)


def test_a_step_is_a_learners_decision_and_a_reset_is_none(monkeypatch):
    made, make_vec = [], workloads.gymnasium.make_vec
    monkeypatch.setattr(
        workloads.gymnasium, "make_vec", lambda *a, **k: made.append(make_vec(*a, **k)) or made[0]
    )
    work = workloads.vector("zenv/Village-v0", 50, {"illegal": "raise"})
    states, decisions, counted = made[0].episodes.batch.states, 0, 0
    for _ in range(100):
        before = states["decisions"].copy()
        counted += work()
        decisions += (states["decisions"] > before).sum()
    assert counted == decisions < 5000


def test_the_sampler_picks_legal_actions_evenly():
    masks = np.tile(np.array([0, 1, 0, 1, 1], np.int8), (300, 1))
    actions = workloads._sampler()(masks, (np.arange(300, dtype=np.float32) + 0.5) / 300)
    assert np.bincount(actions).tolist() == [0, 100, 0, 100, 100]


def test_the_command_measures_a_game_beside_any_environment(cli, tmp_path):
    quick = "--seconds", 0.001, "--repeats", 2, "--batch-sizes", "4,16"
    arguments = "bench", "zombie-dice", "--env", "CartPole-v1", *quick
    parts = "--only", "single,vector,self-play,pettingzoo,bots,ppo,ppo-sb3"
    ours, theirs = json.loads(cli(*arguments, *parts, "--json", "--plot", tmp_path / "b.png")[1])[
        "subjects"
    ]
    assert [each["part"] for each in ours["measurements"]] == [
        "single",
        "vector",
        "vector",
        "self-play",
        "pettingzoo",
        "bots",
        "ppo",
        *["ppo-sb3"] * len({1, thread_count()}),
    ]
    assert [each["num_envs"] for each in theirs["measurements"]] == [None, 4, 16]
    assert all(0 < m["rate"]["low"] <= m["rate"]["high"] for m in ours["measurements"])
    assert Image.open(tmp_path / "b.png").width > 500
    assert (
        "with a warm cache"
        in cli("bench", "--env", "CartPole-v1", "--only", "start-up", "--repeats", 1)[1]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("--env Nothing-v0", "cannot make"), ("--only vectr", "'vector'"), ("--seconds 0", "seconds")],
)
def test_mistakes(cli, arguments, cause):
    status, _, errors = cli("bench", *arguments.split())
    assert status == 2
    assert cause in errors


class OnlyOneIsLegal(gymnasium.Env):
    def __init__(self, where, space):
        self.where, self.action_space = where, space
        self.mask = np.array([0, 1, 0] * int(np.prod(space.shape)), bool)
        self.observation_space = gymnasium.spaces.Discrete(1)
        if where == "observation":
            self.observation_space = gymnasium.spaces.Dict(
                action_mask=gymnasium.spaces.MultiBinary(len(self.mask))
            )
        if where == "method":
            self.action_masks = lambda: self.mask

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        masked = {"action_mask": self.mask.astype(np.int8)}
        return masked if self.where == "observation" else 0, masked if self.where == "info" else {}

    def step(self, action):
        assert np.all(action == self.action_space.start + 1)
        observation, info = self.reset()
        return observation, 0.0, True, False, info


@pytest.mark.parametrize("where", ["info", "observation", "method"])
@pytest.mark.parametrize(
    "space",
    [
        gymnasium.spaces.Discrete(3),
        gymnasium.spaces.Discrete(3, start=5),
        gymnasium.spaces.MultiDiscrete([3, 3]),
    ],
)
def test_only_legal_moves_are_timed_wherever_the_mask_is(where, space, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("One-v0", lambda: OnlyOneIsLegal(where, space))
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    settings = {"parts": ["single", "vector"], "batch_sizes": [2], "seconds": 0.001, "repeats": 1}
    assert len(zenv.benchmark(envs=[spec.id], **settings).subjects[0].measurements) == 2
