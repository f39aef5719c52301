"""Checks that all the environments, the simulator and copies of them play the same game."""

import copy
import math
import pickle
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from zenv import catalogue
from zenv.conformance.faults import require, require_same
from zenv.conformance.interfaces import _arguments, _single_env
from zenv.conformance.sample import Sample, any_legal
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.game import find_game
from zenv.engine.view import View
from zenv.envs import pettingzoo_env, sb3_env, self_play_env
from zenv.envs.simulator import Simulator
from zenv.envs.single import GameEnv
from zenv.envs.vector import GameVectorEnv
from zenv.players.agent import Agent
from zenv.players.loading import resolve


def _under_both_rewards(compare: Callable[[Sample, str], None]) -> Callable[[Sample], None]:
    @wraps(compare)
    def check(sample: Sample) -> None:
        compare(sample, "win")
        compare(sample, "shaped")

    return check


def check_copies(sample: Sample) -> None:
    """A copied or pickled environment plays on as the original does, and independently of it."""
    game = sample.game
    duplicates: list[Callable[[Any], Any]] = [copy.deepcopy]
    if game.name in catalogue.game_names() and find_game(game.name) is game:
        duplicates.append(lambda env: pickle.loads(pickle.dumps(env)))
    for duplicate in duplicates:
        env = _single_env(sample.setup, reward="shaped")
        _play(env, 5, 0, env.reset(seed=4)[1]["action_mask"])
        clone, other_clone, mask = duplicate(env), duplicate(env), env.action_masks()
        _play(other_clone, 30, 1, mask)  # this must affect neither of the other two
        message = "a copy of an environment plays differently"
        require_same(_play(env, 150, 2, mask), _play(clone, 150, 2, mask), message)


@_under_both_rewards
def check_vector_envs(sample: Sample, reward: str) -> None:
    """The Gymnasium and Stable-Baselines3 vector environments agree with single ones."""
    same, setup = partial(_require_agreement, "single and vector"), sample.setup
    seeds: Any = [5, 3, 8]
    arguments = _arguments(setup, reward=reward)
    singles = [_single_env(setup, reward=reward) for _ in seeds]
    vector = GameVectorEnv(setup.game, len(seeds), "same-step", **arguments)
    sb3 = sb3_env(setup.game, len(seeds), seeds, **arguments)
    observations, infos = vector.reset(seed=seeds)
    same(sb3.reset(), observations, "the first observation")
    firsts = [env.reset(seed=seed)[0] for env, seed in zip(singles, seeds, strict=True)]
    same(firsts, observations, "the first observation")

    rng, endings = np.random.default_rng(0), 0
    while endings < 4:
        actions = any_legal(infos["action_mask"], rng)
        observations, paid, terminated, truncated, infos = vector.step(actions)
        *from_sb3, sb3_infos = sb3.step(actions)
        same(from_sb3, [observations, paid.astype(np.float32), terminated | truncated], "a step")
        for i, env in enumerate(singles):
            observation, *result, info = env.step(actions[i])
            same(result, [paid[i], terminated[i], truncated[i]], "a step's result")
            if terminated[i] or truncated[i]:
                endings += 1
                for last in (infos["final_obs"][i], sb3_infos[i]["terminal_observation"]):
                    same(observation, last, "the last observation")
                same(sb3_infos[i]["TimeLimit.truncated"], truncated[i], "truncation")
                for key in ("is_success", "ending", "illegal_action"):
                    same([infos["final_info"][key][i], sb3_infos[i][key]], [info[key]] * 2, key)
                observation, info = env.reset()
            same(observation, observations[i], "an observation")
            same(info["action_mask"], infos["action_mask"][i], "a mask")


@_under_both_rewards
def check_aec_env(sample: Sample, reward: str) -> None:
    """The PettingZoo environment and the simulator agree with the single environment.

    Seat 0 moves at random in all three. `single` plays its opponents itself; for the other two
    their moves are chosen in `mirror`, a copy of the game with the same random stream for bots.
    """
    same, setup = partial(_require_agreement, "single and AEC"), sample.setup
    single = _single_env(setup, reward=reward, seat=0)
    aec = pettingzoo_env(setup.game, **_arguments(setup, reward=reward))
    simulator = Simulator(setup.game, 1, 2, options=setup.stored_options)
    opponent = resolve(setup.game.default_opponent, setup)
    mirror = Batch.dealt(setup, game_keys(2, 0))
    if simulator.done()[0]:
        return  # it ended in the deal, so the environments would play another game
    observation, info = single.reset(seed=2)
    aec.reset(seed=2)
    rng, has_moved, result, unpaid = np.random.default_rng(2), False, [0.0, False, False], 0.0
    for agent in aec.agent_iter():
        seen, paid, terminated, truncated, seen_info = aec.last()
        if not has_moved and (terminated or truncated):
            return  # `single` skips a game that ends before seat 0's first move
        if agent == "player_0":
            same([seen, seen_info], [observation, info], "an observation or its info")
            same([terminated, truncated], result[1:], "whether the game is over")
            if has_moved or mirror.states["decisions"][0] == 0:
                # A truncating step pays 0, and in `single` it includes the opponents' moves.
                paid, unpaid = 0 if truncated else paid + unpaid, 0.0
                same(math.isclose(paid, result[0], rel_tol=1e-6, abs_tol=1e-12), True, "a reward")
            else:
                unpaid = paid  # earned before its first move: `single` pays it with that move
        if terminated or truncated:
            aec.step(None)
            continue
        same(simulator.observations()[0], seen, "what the simulator shows")
        if agent == "player_0":
            action, has_moved = any_legal(info["action_mask"], rng), True
            observation, *result, info = single.step(action)
        else:
            action = _opponents_move(opponent, mirror, aec.view())
        aec.step(action)
        simulator.step([action])
        mirror.play(mirror.rows, np.array([action], np.int64))
    same(simulator.endings(), [info["ending"]], "the simulator's ending")


def _opponents_move(bot: Agent, game: Batch, view: View) -> np.ndarray:
    """The bot's action in a batch of one. Unless it is random, `view` must give the same."""
    stream = game.states["bot_stream"][0]
    action = bot.choose(game, game.rows)[0]
    is_random = game.states["bot_stream"][0] != stream
    require(
        is_random or bot.act(view) == action, f"the bot {bot.name} chooses differently from a View"
    )
    return action


@_under_both_rewards
def check_self_play_env(sample: Sample, reward: str) -> None:
    """The self-play environment plays the same games as PettingZoo environments."""
    same, setup = partial(_require_agreement, "self-play and AEC"), sample.setup
    seeds, arguments = [5, 3], _arguments(setup, reward=reward)
    envs = self_play_env(setup.game, len(seeds), **arguments)
    aecs = [pettingzoo_env(setup.game, **arguments) for _ in seeds]
    observations, infos = envs.reset(seed=seeds)
    for aec, seed in zip(aecs, seeds, strict=True):
        aec.reset(seed=seed)
    rng, endings = np.random.default_rng(0), 0
    while endings < 3:
        for i, aec in enumerate(aecs):
            seen, *_, info = aec.last()
            same(aec.agent_selection, aec.possible_agents[infos["actor"][i]], "the actor")
            same([seen, info["action_mask"]], [observations[i], infos["action_mask"][i]], "a view")
        actions = any_legal(infos["action_mask"], rng)
        observations, rewards, terminated, truncated, infos = envs.step(actions)
        for i, aec in enumerate(aecs):
            aec.step(actions[i])
            same(list(aec.rewards.values()), rewards[i], "the rewards")
            same(list(aec.last()[2:4]), [terminated[i], truncated[i]], "whether the game is over")
            if terminated[i] or truncated[i]:
                endings += 1
                last = envs.observations(0, final=True)[i]
                same(aec.observe("player_0"), last, "the last observation")
                aec.reset()


def _require_agreement(pair: str, first: object, second: object, what: str) -> None:
    require_same(first, second, f"the {pair} environments disagree on {what}")


def _play(env: GameEnv, steps: int, seed: int, mask: np.ndarray) -> list[Any]:
    """Play random legal moves from a position with this `mask`, and return each step's result."""
    rng, seen = np.random.default_rng(seed), []
    for _ in range(steps):
        seen.append(env.step(any_legal(mask, rng)))
        *_, terminated, truncated, info = seen[-1]
        mask = (env.reset()[1] if terminated or truncated else info)["action_mask"]
    return seen


AGREEMENT_CHECKS = check_vector_envs, check_aec_env, check_self_play_env, check_copies
