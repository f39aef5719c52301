"""The calls of somebody's first day, as `Work` to time.

They use only public names, so `benchmarks/against_commit.py` can run them in any other checkout.
"""

import itertools
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import zenv

Work = Callable[[], int]
CALLS_AT_ONCE = 200
WORLDS = 200


def everyday_calls(
    game: str, env_id: str, options: Mapping[str, Any], policy: str | None
) -> dict[str, Callable[[], Work]]:
    """By description, a function that sets each call up. `policy` names a stored one, if any."""
    has_others = zenv.Simulator(game, options=options).view().options["players"] > 1
    calls: dict[str, Callable[[], Work]] = {"step": partial(_step, env_id, options)}
    if has_others and policy:
        calls["step against a policy"] = partial(_step, env_id, options, policy)
    if has_others:
        calls["step against a function"] = partial(_step, env_id, options, _last_legal)
    for size in (4, 16):
        calls[f"step of {size} games"] = partial(_vector_step, env_id, options, size)
    if policy:
        calls["a policy's act"] = partial(_act, game, options, policy)
    for worlds in (1, WORLDS):
        calls[f"load into {worlds}"] = partial(_load, game, options, worlds)
    calls["game of a function"] = partial(_match, game, options)
    return calls


def _last_legal(view: zenv.View) -> int:
    return view.legal_actions[-1] if hash(view) % 2 else view.legal_actions[0]


def _step(env_id: str, options: Mapping[str, Any], opponents: Any = None) -> Work:
    env = gymnasium.make(env_id, opponents=opponents, options=options)
    _, info = env.reset(seed=0)

    def work() -> int:
        nonlocal info
        for _ in range(CALLS_AT_ONCE):
            _, _, terminated, truncated, info = env.step(info["action_mask"].argmax())
            if terminated or truncated:
                _, info = env.reset()
        return CALLS_AT_ONCE

    return work


def _vector_step(env_id: str, options: Mapping[str, Any], size: int) -> Work:
    envs = gymnasium.make_vec(env_id, size, options=options)
    _, infos = envs.reset(seed=0)

    def work() -> int:
        nonlocal infos
        for _ in range(CALLS_AT_ONCE):
            infos = envs.step(infos["action_mask"].argmax(axis=1))[-1]
        return CALLS_AT_ONCE

    return work


def _views(game: str, options: Mapping[str, Any]) -> list[zenv.View]:
    games = zenv.Simulator(game, CALLS_AT_ONCE, seed=0, options=options)
    first_views = games.views()
    for _ in range(5):
        games.step(games.actions("random"))
    return games.views(np.flatnonzero(~games.done())) or first_views


def _for_each(views: list[zenv.View], call: Callable[[zenv.View], object]) -> Work:
    def work() -> int:
        for view in views:
            call(view)
        return len(views)

    return work


def _act(game: str, options: Mapping[str, Any], policy: str) -> Work:
    return _for_each(_views(game, options), zenv.load_agent(policy, game, options=options).act)


def _load(game: str, options: Mapping[str, Any], worlds: int) -> Work:
    simulator = zenv.Simulator(game, worlds, seed=0, options=options)
    return _for_each(_views(game, options), simulator.load)


def _match(game: str, options: Mapping[str, Any]) -> Work:
    seeds = itertools.count()

    def work() -> int:
        return zenv.evaluate(
            game, _last_legal, 500, next(seeds), progress=False, options=options
        ).games

    return work
