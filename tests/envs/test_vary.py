"""Options that vary between episodes. The truth is always an environment with fixed options."""

import copy
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest

import zenv
from zenv import ZenvError, ZenvWarning
from zenv.conformance.sample import any_legal

VILLAGE = "zenv/Village-v0"
RESERVES = {"reserve": [5, 6, 7]}


def first_episode(env, **reset):
    """All that `env` returns in an episode, in which it plays the first legal action."""
    observation, info = env.reset(**reset)
    seen = [observation.tolist()]
    while info["ending"] == "running":
        observation, reward, _, _, info = env.step(info["action_mask"].argmax())
        seen.append((observation.tolist(), reward))
    return seen


def sees_its_goal(view):
    assert view.options["goal"] == view.goal
    return int(view.turn_brains < view.goal // 2)


@pytest.mark.parametrize(
    ("env_id", "vary", "arguments"),
    [
        (VILLAGE, {"reserve": [3, 9], "overflow": ["lose", "discard"]}, {"reward": "shaped"}),
        (VILLAGE, {"zombie_pile": [5, 40]}, {"players": 3, "encoding": "onehot"}),
        ("zenv/ZombieDice-v0", {"goal": [3, 5]}, {"opponents": "optimal"}),
        ("zenv/ZombieDice-v0", {"goal": [3, 9]}, {"opponents": sees_its_goal}),
        ("zenv/ZombieDice-v0", {"max_turns": [4, 9]}, {"encoding": "raw"}),
        ("zenv/UndeadDice-v0", {"red_deck": ["house", "none"], "brains": [1, 2]}, {}),
    ],
)
def test_an_episode_is_that_of_the_options_which_it_drew(env_id, vary, arguments):
    varied = gymnasium.make(env_id, vary=vary, **arguments)
    drawn = set()
    for seed in range(16):
        varied.reset(seed=seed)
        options = {name: varied.unwrapped.view().options[name] for name in vary}
        drawn.add(repr(options))
        fixed = gymnasium.make(env_id, **options, **arguments)
        assert first_episode(varied, seed=seed) == first_episode(fixed, seed=seed)
    assert len(drawn) == np.prod([len(values) for values in vary.values()])


def reserves_by_episode(envs, steps):
    """For each slot, the reserve of each of its episodes."""
    _, infos = envs.reset(seed=3)
    found = [[view.options["reserve"]] for view in envs.unwrapped.views()]
    for _ in range(steps):
        _, _, terminated, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        views = envs.unwrapped.views()
        for slot in np.flatnonzero(terminated):
            found[slot].append(views[slot].options["reserve"])
    return found


def test_the_draw_is_even_and_the_same_at_any_batch_size_and_in_any_environment():
    def vector(size):
        return gymnasium.make_vec(VILLAGE, size, vary=RESERVES, autoreset_mode="same-step")

    large = reserves_by_episode(vector(600), 170)
    assert reserves_by_episode(vector(3), 170) == large[:3]
    assert reserves_by_episode(zenv.self_play_env("village", 5, vary=RESERVES), 170) == large[:5]
    pairs = Counter((episodes[0], episodes[1]) for episodes in large)
    assert len(pairs) == 9
    assert sum((count - 600 / 9) ** 2 / (600 / 9) for count in pairs.values()) < 26  # p = 0.001

    sb3 = zenv.sb3_env("village", 20, seed=3, vary=RESERVES)
    sb3.reset()
    assert [view.options["reserve"] for view in sb3.env_method("view")] == [
        e[0] for e in large[:20]
    ]
    aec = zenv.pettingzoo_env("village", vary=RESERVES)
    aec.reset(seed=3)
    assert aec.view().options["reserve"] == large[0][0]


def test_reset_sets_an_option_for_one_episode():
    env = gymnasium.make(VILLAGE)
    first_episode(env, seed=0)
    fixed = gymnasium.make(VILLAGE, reserve=2)
    assert first_episode(env, seed=1, options={"Reserve": 2}) == first_episode(fixed, seed=1)
    env.reset()
    assert env.unwrapped.view().options["reserve"] == 7

    envs = gymnasium.make_vec(VILLAGE, 3, vary={"zombie_pile": [10, 30]})
    envs.reset(seed=0)
    before = [view.options for view in envs.unwrapped.views()]
    envs.reset(seed=0, options={"reserve": 2, "reset_mask": np.array([False, True, False])})
    before[1]["reserve"] = 2
    assert [view.options for view in envs.unwrapped.views()] == before


def test_copies_go_on_alike_and_a_position_keeps_its_options():
    envs = gymnasium.make_vec(VILLAGE, 8, vary=RESERVES)
    _, infos = envs.reset(seed=0, options={"zombie_pile": 9})
    twins = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    rng = np.random.default_rng(0)
    for _ in range(60):
        actions = any_legal(infos["action_mask"], rng)
        observations, *_, infos = envs.step(actions)
        assert all(np.array_equal(twin.step(actions)[0], observations) for twin in twins)

    views = envs.reset(seed=1) and envs.unwrapped.views()
    envs.reset(seed=2, options={"position": views[::-1]})
    assert envs.unwrapped.views() == views[::-1]
    with pytest.raises(ZenvError, match="reserve=4"):
        envs.reset(options={"position": zenv.Simulator("village", reserve=4).view()})


def test_a_match_plays_each_game_as_a_match_with_its_options_would():
    agents = ["optimal", sees_its_goal]
    varied = zenv.evaluate("zombie-dice", agents, 300, vary={"goal": [3, 5]}, outcomes=True)
    assert "goal=3/5" in str(varied)
    fixed = [zenv.evaluate("zombie-dice", agents, 300, goal=n, outcomes=True) for n in (3, 5)]
    same_turns = np.array([(m.outcomes.turns == varied.outcomes.turns)[:, 0] for m in fixed])
    same_winner = np.array([(m.outcomes.won == varied.outcomes.won)[:, 0] for m in fixed])
    is_like = same_turns & same_winner
    assert is_like.any(axis=0).all()
    assert 70 < (is_like[0] & ~is_like[1]).sum() < 150
    assert 70 < (is_like[1] & ~is_like[0]).sum() < 150
    assert zenv.evaluate("zombie-dice", agents, 300, vary={"goal": [3, 5]}, batch_size=7) == varied
    with pytest.raises(ZenvError, match="one value of goal"):
        zenv.evaluate("zombie-dice", agents, 10, vary={"goal": [3, 5]}, luck_adjusted=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vary": {"players": [2, 3]}}, "changes the observation and action spaces"),
        ({"vary": {"max_turns": [5, 9]}}, "cannot see it.*use the encoding raw"),
        ({"vary": {"goal": [3, 99]}}, "goal"),
        ({"vary": {"goal": [3, 3]}}, "twice"),
        ({"vary": {"goal": []}}, "list of values"),
        ({"vary": {"gaol": [3]}}, "goal"),
        ({"vary": [3, 4]}, "give a dict"),
        ({"vary": {"goal": [3, 4]}, "goal": 5}, "given twice"),
    ],
)
def test_what_cannot_vary_is_refused(arguments, message):
    with pytest.raises(ZenvError, match=message):
        zenv.self_play_env("zombie-dice", 2, **arguments)


def test_reset_refuses_a_bad_option_and_warns_of_a_stranger():
    env = gymnasium.make(VILLAGE)
    for options in ({"players": 2}, {"reserve": 99}):
        with pytest.raises(ZenvError, match=next(iter(options))):
            env.unwrapped.reset(options=options)
    with pytest.warns(ZenvWarning, match="no effect"):
        env.reset(options={"colour": 1})
    assert env.unwrapped.view().options["reserve"] == 7
