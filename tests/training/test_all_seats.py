import numpy as np
import pytest

import zenv
from tests.training import TINY, stop_after
from zenv.training.presets import configure
from zenv.training.rollout import GAME_OVER, NO_STEP
from zenv.training.run import Run

SELF_PLAY = TINY | {"opponents": "self", "all_seats": True}


@pytest.mark.parametrize(
    ("game", "options", "reward"),
    [
        ("zombie-dice", {"players": 3, "goal": 4}, "win"),
        ("zombie-dice", {"players": 2, "goal": 4}, "shaped"),
        ("undead-dice", {"players": 3, "brains": 1}, "shaped"),
        ("village", {"players": 2}, "shaped"),
    ],
)
def test_each_seat_gets_the_observations_and_rewards_of_the_pettingzoo_view(game, options, reward):
    """Game 0 of a batch is the game that one environment plays with the same seed."""
    changes = {
        "game": game,
        "reward": reward,
        "num_envs": 2,
        "ppo.n_steps": 5,
        "ppo.batch_size": 10,
    }
    rollout = Run(configure(SELF_PLAY, overrides=changes, options=options)).learner.rollout
    players, rng = options["players"], np.random.default_rng(0)
    moves, completed = [], {}
    while len(moves) < 400:
        samples, complete, _ = rollout.collect(rng)
        moves += rollout.actions[players:-1, 0].tolist()
        for row in complete[complete % 2 == 0]:
            key = samples.observations[row].tobytes(), samples.actions[row]
            completed.setdefault(key, []).append(rollout.feedback.rewards.flat[row])

    env, last, checked = zenv.pettingzoo_env(game, reward=reward, **options), {}, 0
    env.reset(seed=0)
    for agent in env.agent_iter():
        observation, earned, over, _, _ = env.last()
        if agent in last and last[agent][1]:
            assert np.isclose(completed[last[agent][0]], earned, atol=1e-6).any()
            checked += 1
        action = None if over else moves.pop(0)
        # A seat's first reward also holds whatever happened before its first move.
        last[agent] = (observation.tobytes(), action), agent in last
        env.step(action)
    assert checked >= 2 and not env.agents  # noqa: PT018


def test_no_decision_is_lost_or_used_twice_and_advantages_follow_each_seat():
    changes = {"opponents": ["self", "random"], "ppo.gamma": 0.9}
    rollout = Run(configure(SELF_PLAY, overrides=changes, options={"players": 4})).learner.rollout
    rng, used = np.random.default_rng(0), 0
    for _ in range(6):
        used += len(rollout.collect(rng)[1])
    assert rollout.carried["is_waiting"].any()
    assert used + rollout.carried["is_waiting"].sum() == 6 * 64 * 8

    feedback, values = rollout.feedback, rollout.values
    assert (feedback.successors > np.arange(len(values))[:, None] + 1).any()
    for row, game in np.argwhere(feedback.successors != NO_STEP):
        expected, weight, at = 0, 1, row
        while at != GAME_OVER and (after := feedback.successors[at, game]) != NO_STEP:
            later = 0 if after == GAME_OVER else values[after, game]
            expected += weight * (feedback.rewards[at, game] + 0.9 * later - values[at, game])
            weight, at = weight * 0.9 * 0.5, after
        assert rollout.advantages[row, game] == pytest.approx(expected, abs=1e-5)


def test_it_learns_and_resumes_exactly(tmp_path):
    sizes = {"steps": 400_000, "num_envs": 512, "ppo.batch_size": 1024, "network.hidden": [32]}
    config = configure(
        SELF_PLAY,
        overrides=sizes | {"ppo.learning_rate": [0.02, 0], "evaluation.final_games": 5000},
    )
    unbroken = zenv.train(config, out=tmp_path / "unbroken")
    assert unbroken.evaluations[0].agents[0].ci_low > 0.53
    zenv.train(config, out=tmp_path / "broken", watch=stop_after(7))
    runs = unbroken, zenv.resume(tmp_path / "broken")
    assert len({(run.folder / "policy.safetensors").read_bytes() for run in runs}) == 1


def test_the_sb3_backend_refuses_it():
    with pytest.raises(zenv.ZenvError, match=r"all_seats needs ppo\.backend: compiled"):
        configure(SELF_PLAY, overrides={"ppo.backend": "sb3"})
