"""All views play the same game."""

import copy
import pickle

import numpy as np
import pytest

import zenv
from tests.suite import FOLDER, any_legal, assert_same, every_game, every_variant, make, make_vec
from tests.suite.playthrough import transcript

rewards = pytest.mark.parametrize("reward", ["win", "shaped"])


def trail(env, steps, seed, mask):
    rng, seen = np.random.default_rng(seed), []
    for _ in range(steps):
        seen.append(env.step(any_legal(mask, rng)))
        *_, terminated, truncated, info = seen[-1]
        mask = (env.reset()[1] if terminated or truncated else info)["action_mask"]
    return seen


@every_variant
@rewards
def test_single_vector_and_sb3_views_agree(game, options, reward):
    seeds, arguments = [5, 3, 8], {"reward": reward, **options}
    singles = [make(game, **arguments) for _ in seeds]
    vector = make_vec(game, len(seeds), autoreset_mode="same-step", **arguments)
    sb3 = zenv.sb3_env(game, len(seeds), seeds, illegal="raise", **arguments)
    observations, infos = vector.reset(seed=seeds)
    assert_same(sb3.reset(), observations)
    assert_same(
        [env.reset(seed=seed)[0] for env, seed in zip(singles, seeds, strict=True)], observations
    )

    rng, endings = np.random.default_rng(0), 0
    while endings < 4:
        actions = any_legal(infos["action_mask"], rng)
        observations, paid, terminated, truncated, infos = vector.step(actions)
        *from_sb3, sb3_infos = sb3.step(actions)
        assert_same(from_sb3, [observations, paid.astype(np.float32), terminated | truncated])
        for i, env in enumerate(singles):
            observation, *result, info = env.step(actions[i])
            assert result == [paid[i], terminated[i], truncated[i]]
            if terminated[i] or truncated[i]:
                endings += 1
                assert_same(observation, infos["final_obs"][i])
                assert_same(observation, sb3_infos[i]["terminal_observation"])
                assert sb3_infos[i]["TimeLimit.truncated"] == truncated[i]
                for key in ("is_success", "ending", "illegal_action"):
                    assert info[key] == infos["final_info"][key][i] == sb3_infos[i][key]
                observation, info = env.reset()
            assert_same(observation, observations[i])
            assert_same(info["action_mask"], infos["action_mask"][i])


@every_variant
@rewards
def test_the_aec_view_and_the_simulator_agree_with_the_single_view(game, options, reward):
    """The learner's reward is all that its seat was paid since its last move, and no more."""
    single = make(game, reward=reward, seat=0, **options)
    aec = zenv.pettingzoo_env(game, reward=reward, illegal="raise", **options)
    simulator = zenv.Simulator(game, 1, seed=2, **options)
    opponent = zenv.load_agent(zenv.catalogue.find_game(game).default_opponent, game, **options)
    if opponent.name == "random":
        pytest.skip("a random opponent draws from the game's own stream")
    observation, info = single.reset(seed=2)
    aec.reset(seed=2)
    rng, expected = np.random.default_rng(2), (0, False, False)
    for agent in aec.agent_iter():
        seen, paid, terminated, truncated, seen_info = aec.last()
        if agent == "player_0":
            assert_same(seen, observation)
            assert_same(seen_info, info)
            # The step that truncates pays 0, and in the single view that spans the others' moves.
            assert (0 if truncated else pytest.approx(paid), terminated, truncated) == tuple(
                expected
            )
        if terminated or truncated:
            aec.step(None)
            continue
        assert_same(simulator.observations()[0], seen)
        if agent == "player_0":
            action = any_legal(info["action_mask"], rng)
            observation, *expected, info = single.step(action)
        else:
            action = opponent.act(aec.view())
        aec.step(action)
        simulator.step([action])
    assert simulator.endings() == [info["ending"]]


@every_variant
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_independently(game, options, duplicate):
    env = make(game, reward="shaped", **options)
    trail(env, 5, 0, env.reset(seed=4)[1]["action_mask"])
    twin, stray, mask = duplicate(env), duplicate(env), env.action_masks()
    trail(stray, 30, 1, mask)
    assert_same(trail(env, 150, 2, mask), trail(twin, 150, 2, mask))


@every_game
def test_the_recorded_playthrough(game):
    assert transcript(game) == (FOLDER / f"{game}.playthrough.txt").read_text("utf-8")


@every_game
def test_the_recorded_playthrough_without_the_jit(game, python):
    arguments = "-W", "error::RuntimeWarning", "-m", "tests.suite.playthrough", game
    played = python(*arguments, NUMBA_DISABLE_JIT="1", PYTHONUTF8="1")
    assert played == (FOLDER / f"{game}.playthrough.txt").read_text("utf-8")
