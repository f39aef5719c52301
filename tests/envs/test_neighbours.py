"""The vector environments, compared member by member with SyncVectorEnv and DummyVecEnv."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3.common.vec_env import DummyVecEnv

import zenv
from tests.conftest import ROOT
from tests.suite import drop_empty_finals
from zenv import ZenvError
from zenv.engine.batch import _checksum
from zenv.support import capacity

ID = "zenv/ZombieDice-v0"
SEEDS = [4, 5, 6]
ACTIONS = np.random.default_rng(0).integers(2, size=(40, 3))
ABSENT = {"env_fns", "keys", "buf_obs", "buf_rews", "buf_dones", "buf_infos"}


def plain(value):
    """Something that `==` compares in full, types and shapes included."""
    if isinstance(value, np.ndarray):
        return value.dtype.name, value.shape, [plain(each) for each in value.tolist()]
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value), [plain(each) for each in value]
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, gymnasium.envs.registration.EnvSpec):
        return value.id, value.kwargs, value.max_episode_steps
    return repr(value) if isinstance(value, zenv.View) else getattr(value, "slices", value)


def gymnasium_pair(mode=AutoresetMode.NEXT_STEP, **arguments):
    ours = gymnasium.make_vec(ID, 3, autoreset_mode=mode, **arguments)
    theirs = SyncVectorEnv([lambda: gymnasium.make(ID, **arguments)] * 3, autoreset_mode=mode)
    return ours, theirs


def sb3_pair(**arguments):
    ours = zenv.sb3_env(ID, 3, **arguments)
    theirs = DummyVecEnv([lambda: gymnasium.make(ID, **arguments)] * 3)
    ours.seed(SEEDS), theirs.seed(SEEDS[0])
    return ours, theirs


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def same(pair, ask):
    ours, theirs = map(ask, pair)
    assert plain(ours) == plain(theirs)
    return ours


def assert_same_attributes(pair, unlike):
    for name in public(pair[1]) - ABSENT - unlike:
        ours, theirs = (getattr(each, name) for each in pair)
        assert callable(ours) if callable(theirs) else plain(ours) == plain(theirs), name


def members_of_a_game():
    innards = {"episodes", "log"}
    return public(gymnasium.make(ID).unwrapped) - innards - {"step", "unwrapped"}


def test_the_docs_list_every_absent_member():
    page = (ROOT / "docs/environments.md").read_text()
    assert not [name for name in ABSENT if f"`{name}`" not in page]


@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_every_member_behaves_as_in_sync_vector_env(render_mode):
    pair = gymnasium_pair(render_mode=render_mode, players=3)
    same(pair, lambda envs: envs.reset(seed=SEEDS))
    assert_same_attributes(pair, {"envs", "unwrapped", "spec"})
    for name in members_of_a_game() - {"reset", "metadata"}:
        if not name.endswith("wrapper_attr"):
            same(pair, lambda envs, name=name: envs.get_attr(name))
    same(pair, lambda envs: envs.get_attr("metadata")[1:])  # Gymnasium 1.2 writes into the first
    same(pair, lambda envs: envs.call("get_wrapper_attr", "seat"))
    same(pair, lambda envs: envs.call("has_wrapper_attr", "nothing"))
    same(pair, lambda envs: envs.call("reset", seed=9))
    same(pair, lambda envs: envs.reset(seed=[None, 1, None]))
    same(pair, lambda envs: (envs.np_random_seed, envs.render(), envs.envs[1].unwrapped.seat))
    same(pair, lambda envs: (envs.set_attr("note", [1, 2, 3]), envs.get_attr("note")))
    same(pair, lambda envs: envs.reset(seed=7) and (envs.np_random_seed, envs.np_random))
    for envs in pair:
        with pytest.raises(AttributeError):
            envs.get_attr("nothing")
        with pytest.raises(ValueError, match=r"[Vv]alue"):
            envs.set_attr("note", [1])
    same(pair, lambda envs: (envs.close(), envs.closed))


def test_every_member_behaves_as_in_dummy_vec_env():
    pair = sb3_pair(render_mode="rgb_array")
    same(pair, lambda env: env.reset())
    same(pair, lambda env: env.step(np.ones(3, np.int64)))
    assert_same_attributes(pair, {"envs", "unwrapped"})
    for name in members_of_a_game():
        if not callable(pair[1].get_attr(name)[0]):
            same(pair, lambda env, name=name: env.get_attr(name, [2, 0]))
    for name in ("action_masks", "view", "close"):
        same(pair, lambda env, name=name: env.env_method(name, indices=-1))
    same(pair, lambda env: env.env_method("reset", seed=3, indices=[1]))
    same(pair, lambda env: [env.has_attr(name) for name in ("view", "nothing")])
    same(pair, lambda env: (env.set_attr("note", 1, 1), env.get_attr("note", 1)))
    same(pair, lambda env: (env.has_attr("note"), env.env_is_wrapped(gymnasium.ActionWrapper)))
    same(pair, lambda env: (env.set_options([{}, {"date": "2027-01-31"}, {}]), env.reset()))
    same(pair, lambda env: np.random.seed(0) or env.seed()[0])
    np.testing.assert_equal(*(env.render() for env in pair))


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("limit", [None, 1, 3])
@pytest.mark.parametrize("info", ["named", "numeric"])
def test_steps_equal_those_of_sync_vector_env(mode, limit, info):
    pair = gymnasium_pair(mode, max_episode_steps=limit, info=info, goal=3, reward="shaped")
    dense = info == "numeric" and mode is AutoresetMode.SAME_STEP
    assert plain(pair[0].reset(seed=SEEDS)[0]) == plain(pair[1].reset(seed=SEEDS)[0])
    for actions in ACTIONS:
        ours, theirs = (envs.step(actions) for envs in pair)
        done = ours[2] | ours[3]
        if dense:
            last = zip(ours[4]["final_obs"], done, strict=True)
            expected = theirs[4].pop("final_obs", [None] * 3)
            assert plain([each if d else None for each, d in last]) == plain(list(expected))
            ours = *ours[:4], {key: ours[4][key] for key in theirs[4]}
        else:
            drop_empty_finals(ours[4])
        assert plain(ours) == plain(theirs)
        if mode is AutoresetMode.DISABLED and done.any():
            with pytest.raises(ZenvError, match="reset_mask"):
                pair[0].step(actions)
            same(pair, lambda envs, done=done: envs.reset(options={"reset_mask": done})[0])


@pytest.mark.parametrize("limit", [None, 3])
@pytest.mark.parametrize("info", ["named", "numeric"])
def test_steps_equal_those_of_dummy_vec_env(limit, info):
    pair = sb3_pair(max_episode_steps=limit, info=info, goal=3, max_turns=5, reward="shaped")
    same(pair, lambda env: env.reset())
    for actions in ACTIONS:
        ours, theirs = (env.step(actions) for env in pair)
        for row in np.flatnonzero(theirs[2]):  # ours is the mask for the observation returned
            theirs[3][row]["action_mask"] = pair[1].reset_infos[row]["action_mask"]
        assert plain(ours) == plain(theirs)
        same(pair, lambda env: env.reset_infos)


def numbers_only(info):
    if isinstance(info, dict):
        return {key: numbers_only(value) for key, value in info.items()}
    assert np.asarray(info).dtype.kind in "bif"
    return np.asarray(info).dtype, np.shape(info)


@pytest.mark.parametrize("mode", [None, "next-step", "same-step"])
@pytest.mark.parametrize("encoding", ["features", "onehot", "dict"])
def test_numeric_infos_are_numbers_under_the_same_keys_at_every_step(mode, encoding):
    arguments = {"info": "numeric", "goal": 2, "encoding": encoding}
    if mode:
        env = gymnasium.make_vec(ID, 3, autoreset_mode=mode, **arguments)
    else:
        env = gymnasium.wrappers.Autoreset(gymnasium.make(ID, **arguments))
    first = numbers_only(env.reset(seed=0)[1])
    endings = set()
    for actions in ACTIONS:
        info = env.step(actions if mode else actions[0])[4]
        assert numbers_only(info) == first
        endings.update(np.ravel(info.get("final_info", info)["ending"]))
    names = {env.unwrapped.ending_names[ending] for ending in endings}
    assert names - {"tie-break"} == {"running", "goal"}


class Counting:
    """Its play depends on how many moves of this game it remembers."""

    moves = 0

    def act(self, view):
        self.moves += 1
        return self.moves % 3 > 0


@pytest.mark.parametrize("old", ["heuristic", Counting])
def test_new_opponents_play_from_each_games_next_deal(old):
    changed, before, after = (
        zenv.sb3_env(ID, 16, seed=0, opponents=each, seat=0) for each in (old, old, "brains-3")
    )
    stop = np.zeros(16, int)
    for env in (changed, before, after):
        env.reset(), env.step(stop)
    for _ in range(130):  # more changes than a line-up has places
        changed.set_attr("opponents", "brains-3")
    assert changed.get_attr("opponents", 0) == ["brains-3"]

    def episodes(env):
        seen, _, done, _ = map(np.array, zip(*(env.step(stop) for _ in range(90)), strict=True))
        return [np.split(seen[:, row], np.flatnonzero(done[:, row])) for row in range(16)]

    for ours, as_before, as_after in zip(*map(episodes, (changed, before, after)), strict=True):
        np.testing.assert_equal(ours[0], as_before[0])
        np.testing.assert_equal(ours[2], as_after[2])


def test_opponents_change_alike_in_the_single_and_vector_views():
    pair = gymnasium_pair(goal=3)
    same(pair, lambda envs: envs.reset(seed=SEEDS))
    same(pair, lambda envs: (envs.set_attr("opponents", "random"), envs.get_attr("opponents")))
    for actions in ACTIONS:
        same(pair, lambda envs, actions=actions: envs.step(actions))


@pytest.mark.parametrize("name", ["goal", "seat", "reward", "render_mode", "Opponents", "layout"])
def test_setting_an_argument_option_or_member_raises(name):
    for envs in (*gymnasium_pair(), zenv.sb3_env(ID, 3)):
        with pytest.raises(AttributeError, match=r"cannot be set|no setter"):
            envs.set_attr(name, 1)


@pytest.mark.parametrize("name", ["rewards", "infos", "goals"])
def test_a_name_that_only_resembles_an_argument_is_stored(name):
    for envs in (*gymnasium_pair(), zenv.sb3_env(ID, 3)):
        envs.set_attr(name, 1)
        assert list(envs.get_attr(name)) == [1] * 3


def test_a_refused_change_of_opponents_changes_nothing():
    env = zenv.sb3_env(ID, 3, opponents="random")
    with pytest.raises(AttributeError, match="all games"):
        env.set_attr("opponents", "heuristic", [0])
    with pytest.raises(ZenvError, match="unknown agent"):
        env.set_attr("opponents", "nobody")
    assert env.opponents == "random"


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make(ID).unwrapped,
        lambda: gymnasium.make_vec(ID, 2),
        lambda: zenv.sb3_env(ID, 2),
        lambda: zenv.pettingzoo_env(ID),
    ],
)
def test_no_two_environments_share_mutable_state(make):
    spoilt = make()
    others = [make(), copy.deepcopy(spoilt)]
    spoilt.metadata["render_modes"].clear(), spoilt.layout.slices.clear(), spoilt.options.clear()
    for env in [*others, make()]:
        assert all([env.metadata["render_modes"], env.layout.slices, env.options])


def test_sizes_that_cannot_fit_are_refused_at_once(monkeypatch):
    monkeypatch.setattr(capacity, "available_memory", lambda: 100 << 20)
    games = 4_000_000
    for make, setting in [
        (lambda: gymnasium.make_vec(ID, games), "num_envs"),
        (lambda: zenv.sb3_env(ID, games), "num_envs"),
        (lambda: zenv.Simulator(ID, games), "num_games"),
        (lambda: zenv.Simulator(ID).clone(np.zeros(games, int)), "the number"),
        (lambda: zenv.evaluate(ID, "random", games, batch_size=games), "batch_size"),
        (lambda: zenv.benchmark(ID, batch_sizes=[games]), "the batch sizes"),
    ]:
        with pytest.raises(ZenvError, match=rf"4,000,000 games .* 100 MiB .* lower {setting}"):
            make()


def test_damaged_pickles_never_reach_compiled_code():
    batch = zenv.Simulator(ID, 2, seed=0)._batch
    restore, (setup, version, fields, checksum, _) = batch.__reduce__()
    assert (restore(setup, version, fields, checksum).states == batch.states).all()
    with pytest.raises(ZenvError, match="damaged"):  # possible games, but not the saved ones
        restore(setup, version, fields | {"score": fields["score"] + 1}, checksum)
    for name in ("cup", "actor", "players", "ending"):
        impossible = fields | {name: fields[name] + 100}
        with pytest.raises(ZenvError, match="damaged"):
            restore(setup, version, impossible, _checksum(impossible))
    with pytest.raises(ZenvError, match="another version"):
        restore(setup, version, fields | {"cup": fields["cup"][:, :2]}, checksum)
    env = zenv.sb3_env(ID)
    env.episodes.batch.states["agent"] = 9
    with pytest.raises(ZenvError, match="damaged"):
        pickle.loads(pickle.dumps(env))
