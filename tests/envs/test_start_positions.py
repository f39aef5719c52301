"""`reset(options={"position": view})`, in every kind of environment."""

import gymnasium
import numpy as np
import pytest

import zenv
from tests.suite import any_legal, assert_same
from zenv import ZenvError

ID = "zenv/ZombieDice-v0"


def midgame(game="zombie-dice", count=1, moves=7, **options):
    games = zenv.Simulator(game, count, seed=3, **options)
    rng = np.random.default_rng(0)
    for _ in range(moves):
        games.step(any_legal(games.masks(), rng))
    return games


def test_the_learner_takes_the_actors_seat_and_opponents_the_others():
    games = midgame(count=20, players=3)
    env = gymnasium.make(ID, players=3, seat=0, opponents=["random", "heuristic"]).unwrapped
    assert set(games.actors()) == {0, 1, 2}
    for i, view in enumerate(games.views()):
        observation, info = env.reset(options={"position": view})
        assert_same([observation, info["action_mask"]], [games.observations()[i], games.masks()[i]])
        assert env.seat == games.actors()[i]
        assert np.delete(env.episodes.batch.states["agent"][0, :3], env.seat).tolist() == [1, 2]
        while not env.step(0)[2]:
            assert env.view().seat == games.actors()[i]


def test_the_future_is_new_at_each_reset_and_follows_from_the_seed():
    env = gymnasium.make("zenv/Village-v0")
    view = midgame("village").view()
    bot = zenv.load_agent("greedy", "village")

    def last_observation(seed=None):
        env.reset(seed=seed, options={"position": view})
        terminated = False
        while not terminated:
            observation, _, terminated, _, _ = env.step(bot(env.unwrapped.view()))
        return observation.tobytes()

    first = [last_observation(seed) for seed in (1, None, None, 2)]
    assert len(set(first)) == 4
    assert [last_observation(seed) for seed in (1, None, None, 2)] == first


def test_shaped_rewards_count_from_the_position():
    games = midgame(moves=0)
    shaped = zenv.Simulator("zombie-dice", seed=3, reward="shaped")
    while not any(games.view().scores):
        actions = games.actions("stop-at-2")
        games.step(actions), shaped.step(actions)
    envs = zenv.self_play_env("zombie-dice", reward="shaped")
    envs.reset(options={"position": games.view()})
    assert_same(envs.step([0])[1], shaped.step([0]))


@pytest.mark.parametrize("make", [gymnasium.make_vec, zenv.self_play_env])
def test_a_batch_takes_one_view_or_one_for_each_game_and_a_mask(make):
    games = midgame(count=3)
    envs = make(ID, 3)
    views = games.views()
    expected = games.observations()
    dealt = envs.reset(seed=0)[0]
    assert_same(envs.reset(options={"position": views})[0], expected)
    assert_same(envs.reset(options={"position": views[1]})[0], expected[[1, 1, 1]])
    mixed = envs.reset(seed=0, options={"position": [views[0], None, views[2]]})[0]
    assert_same(mixed, [expected[0], dealt[1], expected[2]])
    some = {"position": views[2], "reset_mask": np.array([True, False, False])}
    assert_same(envs.reset(options=some)[0], [expected[2], dealt[1], expected[2]])


def test_stable_baselines_and_pettingzoo_take_a_position():
    games = midgame(count=2)
    envs = zenv.sb3_env("zombie-dice", 2)
    envs.set_options([{"position": view} for view in games.views()])
    assert_same(envs.reset(), games.observations())

    aec = zenv.pettingzoo_env("zombie-dice")
    aec.reset(options={"position": games.view(1)})
    assert aec.agent_selection == f"player_{games.actors()[1]}"
    assert_same(aec.last()[0], games.observations()[1])


def test_a_wrong_position_is_refused_and_the_game_goes_on():
    env = gymnasium.make(ID).unwrapped
    over = midgame()
    over.play_out()
    before = env.reset(seed=0)
    for position, message in [
        (midgame(goal=5, moves=0).view(), "the position has goal=5, but the environment has 13"),
        (midgame("village").view(), "is of village"),
        (over.view(), "is over"),
        ({"turn_brains": 2}, "zenv.position makes one"),
        (midgame(count=2).views(), "one view or 1, not 2"),
    ]:
        with pytest.raises(ZenvError, match=message):
            env.reset(seed=1, options={"position": position})
        assert_same(env.episodes.read()[0][0], before[0])
