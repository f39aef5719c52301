"""The self-play environment. That it plays PettingZoo's games is checked in tests/suite."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

import zenv
from tests.suite import any_legal, assert_same
from zenv import IllegalActionError, ZenvError


def play(envs, steps, seed=0):
    rng = np.random.default_rng(seed)
    seen = []
    for _ in range(steps):
        seen.append(envs.step(any_legal(envs.action_masks(), rng)))
    return seen


def started(game="zombie-dice", count=8, **arguments):
    envs = zenv.self_play_env(game, count, **arguments)
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize("encoding", ["features", "onehot", "dict"])
@pytest.mark.parametrize("mask_in_obs", [False, True])
def test_steps_fit_the_spaces(encoding, mask_in_obs):
    envs = started(players=3, goal=2, encoding=encoding, mask_in_obs=mask_in_obs)
    for observations, rewards, terminated, truncated, infos in play(envs, 20):
        assert observations in envs.observation_space
        assert rewards.shape == infos["is_success"].shape == (8, 3)
        assert terminated.shape == truncated.shape == infos["actor"].shape == (8,)
        assert_same(infos["is_success"], rewards > 0)
        assert_same(terminated, infos["ending"] > 0)


def test_the_games_are_the_same_on_any_number_of_threads_and_in_any_batch(monkeypatch):
    monkeypatch.setattr("zenv.support.threads.SECONDS_PER_SLICE", 0)
    one, many = (started(count=4096, goal=2, threads=threads) for threads in (1, 3))
    few = started(count=5, goal=2)
    actions = np.ones(4096, int)
    for _ in range(30):
        step = one.step(actions)
        assert_same(many.step(actions), step)
        assert_same(list(few.step(actions[:5])[:4]), [part[:5] for part in step[:4]])
        actions = 1 - one.action_masks()[:, 0]


def test_a_step_leaves_the_actions_and_earlier_results_as_they_were():
    envs = started(goal=1)
    actions = np.zeros(8, np.int64)
    first = envs.step(actions)
    kept = copy.deepcopy(first)
    for _ in range(10):
        envs.step(actions)
    assert_same(first, kept)
    assert not actions.any()


def test_seats_move_out_of_turn_and_are_paid_for_the_moves_of_others():
    envs = started("undead-dice", 64, players=3, reward="shaped", encoding="dict")
    actors = envs.reset(seed=0)[1]["actor"]
    out_of_turn = 0
    paid_for_others = 0
    for observations, rewards, *_, infos in play(envs, 200):
        out_of_turn += np.count_nonzero(observations["turn"])
        paid_for_others += np.count_nonzero(rewards[np.arange(3) != actors[:, None]])
        actors = infos["actor"]
    assert out_of_turn > 0
    assert paid_for_others > 0


def test_next_step_autoreset_shows_the_last_position_and_then_deals_the_same_next_game():
    at_once, later = (
        started(count=1, goal=1, autoreset_mode=m) for m in ("same-step", "next-step")
    )
    for _ in range(5):
        done = False
        while not done:
            first, rewards, (done,), *_ = at_once.step([0])
            last, *same = later.step([0])[:3]
            assert_same(same, [rewards, [done]])
        assert_same(last, at_once.observations(final=True))
        assert_same(list(later.step([1])[:4]), [first, [[0, 0]], [False], [False]])


def test_without_autoreset_a_finished_game_must_be_reset_and_the_others_stay():
    envs = started(goal=1, autoreset_mode="disabled")
    ended = np.zeros(8, bool)
    while not ended.any():
        last_observations, _, ended, _, last_infos = envs.step(np.zeros(8, int))
    with pytest.raises(ZenvError, match="is over: reset it"):
        envs.step(np.zeros(8, int))
    observations, infos = envs.reset(options={"reset_mask": ended})
    assert_same(observations[~ended], last_observations[~ended])
    assert_same(infos["actor"][~ended], last_infos["actor"][~ended])
    envs.step(np.zeros(8, int))


def test_a_truncated_game_pays_nothing():
    _, rewards, terminated, truncated, infos = started(max_turns=1, info="named").step([0] * 8)
    assert truncated.all()
    assert not terminated.any()
    assert not rewards.any()
    assert set(infos["ending"]) == {"truncated"}


def test_an_illegal_action_forfeits_or_raises():
    envs = started("undead-dice", 2, players=3)
    with pytest.warns(zenv.ZenvWarning):
        _, rewards, terminated, _, infos = envs.step([0, 12])
    assert_same([rewards, terminated], [[[0, 0, 0], [-1, 0.5, 0.5]], [False, True]])
    assert_same(infos["illegal_action"], terminated)

    envs = started("undead-dice", 2, illegal="raise")
    before = envs.state()
    with pytest.raises(IllegalActionError, match="in game 1"):
        envs.step([0, 12])
    assert_same(envs.state(), before)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: zenv.self_play_env("village").step([0]), r"call reset\(\)"),
        (lambda: zenv.self_play_env("village", opponents="random"), "unknown option 'opponents'"),
        (lambda: zenv.self_play_env("village", 0), "num_envs"),
        (lambda: started().step([0] * 7), "expected 8 actions"),
        (lambda: started().step([-2] * 8), "not a whole number from 0 to 1"),
        (lambda: started().observations(2), "seat"),
        (lambda: started(autoreset_mode="next-step").observations(final=True), "same-step"),
    ],
)
def test_bad_arguments_and_actions_raise_with_the_cause(mistake, message):
    with pytest.raises(ZenvError, match=message):
        mistake()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))])
def test_a_copy_continues_with_the_same_games(duplicate):
    envs = started(goal=2, reward="shaped")
    play(envs, 9)
    assert_same(play(duplicate(envs), 30), play(envs, 30))


def test_gymnasiums_vector_wrappers_accept_the_self_play_environment():
    envs = gymnasium.wrappers.vector.DictInfoToList(zenv.self_play_env("zombie-dice", 2))
    assert [info["actor"] for info in envs.reset(seed=0)[1]] == [0, 0]
    assert [info["actor"] for info in envs.step([0, 0])[-1]] == [1, 1]


@pytest.mark.parametrize(("game", "players"), [("zombie-dice", 3), ("village", 1)])
def test_the_state_is_the_actor_and_what_every_seat_sees(game, players):
    aec = zenv.pettingzoo_env(game, players=players, illegal="raise")
    envs = started(game, 1, players=players)
    rng = np.random.default_rng(0)
    aec.reset(seed=0)
    for _ in range(8):
        actor = [agent == aec.agent_selection for agent in aec.agents]
        assert_same(aec.state(), np.concatenate([actor, *map(aec.observe, aec.agents)]))
        assert_same(envs.state()[0], aec.state())
        assert aec.state() in aec.state_space == envs.single_state_space
        actions = any_legal(envs.action_masks(), rng)
        envs.step(actions), aec.step(actions[0])


def test_pettingzoo_accepts_the_state():
    env = zenv.pettingzoo_env("zombie-dice", encoding="dict")
    check_state_space(env)
    check_state(env, num_cycles=20)
    assert env.state().dtype == np.float32
