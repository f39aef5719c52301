import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import zenv
from tests.suite import any_legal, assert_same, drop_empty_finals, make, make_vec
from zenv import IllegalActionError, ZenvError, ZenvWarning

STOP, ROLL = 0, 1


def finish(env, action=STOP):
    while True:
        step = env.step(action)
        if step[2] or step[3]:
            return step


def test_the_masks_in_info_observation_and_method_agree():
    env = gymnasium.make("zenv/Village-v0", mask_in_obs=("obs", "mask"))
    observation, info = env.reset(seed=0)
    as_bools = env.get_wrapper_attr("action_masks")()
    assert (as_bools.dtype, info["action_mask"].dtype) == (bool, np.int8)
    assert_same([observation["mask"], info["action_mask"]], [as_bools] * 2)
    assert set(observation) == {"obs", "mask"}
    assert as_bools[env.action_space.sample(mask=info["action_mask"])]
    env.action_space.seed(0)
    assert not all(as_bools[env.action_space.sample()] for _ in range(20))


def test_an_illegal_action_loses_with_one_warning():
    env = make("undead-dice", illegal="lose", reward="shaped")
    with pytest.warns(ZenvWarning, match="illegal") as warnings:  # noqa: PT031
        for seed in range(2):
            _, info = env.reset(seed=seed)
            _, reward, terminated, truncated, info = env.step(info["action_mask"].argmin())
            assert (reward, terminated, truncated) == (-1, True, False)
            assert (info["illegal_action"], info["is_success"]) == (True, False)
    assert len(warnings) == 1


def test_an_illegal_action_can_raise_and_then_changes_nothing():
    env = make("village")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(IllegalActionError, match=r"(?s)\(done\) is illegal.*legal_actions"):
        env.step(6)
    assert_same(env.step(0), twin.step(0))


@pytest.mark.parametrize("action", [1, np.int32(1), np.uint8(1), np.array(1), 1.0, "Roll"])
def test_an_action_may_be_a_name_or_a_whole_number_of_any_type(action):
    env, twin = make("zombie-dice"), make("zombie-dice")
    env.reset(seed=0), twin.reset(seed=0)
    assert_same(env.step(action), twin.step(ROLL))


@pytest.mark.parametrize(
    "action",
    [
        2,
        -1,
        0.5,
        np.nan,
        None,
        [1],
        np.array([0, 1]),
        2**70,
        pytest.param(10**400, id="huge"),
        "rol",
    ],
)
def test_a_value_that_is_no_action_raises(action):
    env = make("zombie-dice", illegal="lose")
    env.reset(seed=0)
    with pytest.raises(ZenvError, match="action"):
        env.step(action)


@pytest.mark.parametrize(
    "actions", [[0], [0, 1, 0], [0, 2], [-1, 0], [0, 0.5], [[0], [1]], 0, [0, [1]]]
)
def test_a_bad_batch_raises_at_once(actions):
    envs = make_vec("zombie-dice", 2, illegal="lose")
    envs.reset(seed=0)
    with pytest.raises(ZenvError, match="action"):
        envs.step(actions)


def test_step_raises_before_reset_and_after_the_end():
    env = make("zombie-dice")
    with pytest.raises(ZenvError, match="reset"):
        env.step(STOP)
    env.reset(seed=0)
    assert finish(env)[-1]["action_mask"].tolist() == [1, 0]
    with pytest.raises(ZenvError, match="over"):
        env.step(STOP)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"player": 3}, "Did you mean 'players'"),
        ({"oponents": "random"}, "Did you mean 'opponents'"),
        ({"players": 9}, "players: 9 is not a whole number from 2 to 8"),
        ({"goal": True}, "goal: True is not a whole number"),
        ({"opponents": "stop-at-3"}, "Did you mean 'stop-at-2'"),
        (
            {"opponents": ["random"] * 2},
            "2 agents were given, but with players=2 there is 1 other seat",
        ),
        ({"seat": 2}, "from 0 to 1"),
        ({"encoding": "one-hot"}, "Did you mean 'onehot'"),
        ({"reward": "dense"}, "win, shaped"),
        ({"mask_in_obs": "yes"}, "two key names"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, message):
    with pytest.raises(ZenvError, match=message):
        gymnasium.make("zenv/ZombieDice-v0", **arguments)


def test_listed_opponents_take_the_other_seats_in_order():
    seats = {"first": set(), "second": set()}

    def noting(name):
        return lambda view: seats[name].add(view.seat) or STOP

    env = make("zombie-dice", players=3, seat=1, opponents=[noting("first"), noting("second")])
    env.reset(seed=0)
    finish(env)
    assert seats == {"first": {0}, "second": {2}}


def test_random_seats_are_uniform():
    envs = make_vec("zombie-dice", 9000, players=3, encoding="dict")
    counts = np.bincount(envs.reset(seed=0)[0]["seat"][:, 0])
    assert (abs(counts - 3000) < 4 * np.sqrt(9000 * 2 / 9)).all()


def test_a_game_that_ends_before_the_learners_first_decision_is_dealt_again():
    envs = make_vec("zombie-dice", 2000, seat=1, goal=1, max_turns=2)
    assert envs.reset(seed=0)[1]["action_mask"].all()
    with pytest.raises(ZenvError, match="before the learner's first decision"):
        make("zombie-dice", seat=1, max_turns=1).reset(seed=0)


def test_a_python_opponent_plays_the_same_games_as_its_compiled_twin():
    def stop_at_2(view):
        return "stop" if sum(view.shotguns) >= 2 else "roll"

    both = [
        make_vec("zombie-dice", 8, players=3, opponents=bot) for bot in (stop_at_2, "stop-at-2")
    ]
    assert_same(*(envs.reset(seed=0) for envs in both))
    for actions in np.random.default_rng(0).integers(2, size=(80, 8)):
        assert_same(*(envs.step(actions) for envs in both))


def test_the_deal_does_not_depend_on_who_plays():
    deals = [make("village", players=2, seat=0, opponents=bot) for bot in ("random", "greedy")]
    assert_same(*(env.reset(seed=3) for env in deals))


def test_a_dated_game_uses_up_no_episode():
    env, twin = make("village"), make("village")
    env.reset(seed=1), twin.reset(seed=1)
    dated = env.reset(options={"date": "2027-01-31"})
    assert_same(dated, make("village").reset(seed=9, options={"date": "2027-01-31"}))
    assert_same(env.reset(), twin.reset())


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("encoding", ["features", "dict"])
@pytest.mark.filterwarnings("ignore::zenv.ZenvWarning")
def test_each_autoreset_mode_behaves_as_gymnasiums_own(mode, encoding):
    arguments = {"encoding": encoding, "mask_in_obs": True, "illegal": "lose"}
    ours = make_vec("village", 3, autoreset_mode=mode, **arguments)
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: make("village", **arguments)] * 3, autoreset_mode=mode
    )
    step = ours.reset(seed=[1, 2, 3])
    drop_empty_finals(step[1])
    assert_same(step, theirs.reset(seed=[1, 2, 3]))
    rng = np.random.default_rng(0)
    history = []
    for number in range(200):
        actions = any_legal(step[1 if len(step) == 2 else 4]["action_mask"], rng)
        actions[0] = 58 if number == 100 else actions[0]
        step, expected = ours.step(actions), theirs.step(actions)
        drop_empty_finals(step[4])
        for each in (step, expected):
            each[4]["final_obs"] = list(each[4].get("final_obs", ()))
        assert_same(step, expected)
        history.append((step, copy.deepcopy(step)))
        done = step[2] | step[3]
        if mode is AutoresetMode.DISABLED and done.any():
            with pytest.raises(ZenvError, match="reset_mask"):
                ours.step(actions)
            step = ours.reset(options={"reset_mask": done})
            assert_same(step[0], theirs.reset(options={"reset_mask": done})[0])
    assert sum(kept[2].sum() for kept, _ in history) > 5
    assert_same(*zip(*history, strict=True))  # nothing was overwritten by a later step


def test_gymnasiums_vector_wrappers_work():
    wrappers = gymnasium.wrappers.vector
    envs = wrappers.DictInfoToList(
        wrappers.RecordEpisodeStatistics(wrappers.NormalizeObservation(make_vec("zombie-dice", 4)))
    )
    envs.reset(seed=0)
    infos = [info for _ in range(40) for info in envs.step(np.zeros(4, int))[4]]
    results = {(info["episode"]["r"], info["is_success"]) for info in infos if "episode" in info}
    assert results
    assert results <= {(1, True), (-1, False)}


def test_each_render_mode_returns_or_prints_the_game(capsys):
    frames = {}
    for mode in ("ansi", "rgb_array", "human"):
        env = make("zombie-dice", render_mode=mode)
        env.reset(seed=0)
        frames[mode] = env.render()
    assert frames["rgb_array"].shape == (400, 640, 3)
    assert frames["human"] is None
    assert capsys.readouterr().out == f"{frames['ansi']}\n\n" * 2


def test_the_layout_and_action_names_can_be_read():
    env = make("zombie-dice", players=3)
    observation, _ = env.reset(seed=0)
    assert env.action_names == ("stop", "roll")
    assert (observation[env.layout.slices["cup"]] * 3).round().tolist() == list(env.view().cup)
    assert env.view().seat == env.seat


def test_onehot_sets_one_bit_for_each_number_of_the_dict():
    named, bits = make("zombie-dice", encoding="dict"), make("zombie-dice", encoding="onehot")
    numbers = named.reset(seed=0)[0]
    onehot = bits.reset(seed=0)[0]
    for field, at in bits.layout:
        rows = onehot[at].reshape(len(numbers[field.name]), -1)
        assert (rows.sum(axis=1) == 1).all()
        assert_same(rows.argmax(axis=1) + field.low, numbers[field.name])


def test_an_unknown_game_suggests_the_nearest():
    with pytest.raises(ZenvError, match="Did you mean 'zombie-dice'"):
        zenv.sb3_env("zombi-dice")
