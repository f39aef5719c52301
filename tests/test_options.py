"""A game's options, given as keywords or as `options={...}`."""

import dataclasses
import inspect

import gymnasium
import pettingzoo
import pytest

import zenv
from zenv import ZenvError, ZenvWarning, catalogue
from zenv.analysis import exact_values
from zenv.engine._numba.build import build
from zenv.engine.game import ARGUMENT_NAMES, find_game
from zenv.envs import base, many, sb3, self_play, vector

PUBLIC = [getattr(zenv, name) for name in zenv.__all__]
ENVS = [base.BaseEnv, base.LearnerEnv, many.ManyGames, sb3.GameVecEnv, vector.GameVectorEnv]
ENVS += [self_play.SelfPlayEnv]
ZOMBIE_DICE = find_game("zombie-dice")


def with_keywords():
    """The parameters of each public function that takes further keywords."""
    functions = [each for each in PUBLIC if inspect.isfunction(each)]
    for function in (*functions, zenv.Simulator, zenv.Tracker, exact_values.best_response, *ENVS):
        parameters = inspect.signature(function).parameters
        if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            yield function, parameters


def test_whatever_takes_options_as_keywords_takes_them_as_a_dict():
    passing_them_on = {zenv.sb3_env, zenv.pettingzoo_env, zenv.self_play_env, *ENVS[1:]}
    assert {f for f, names in with_keywords() if "options" not in names} == passing_them_on


def test_every_argument_that_an_option_could_collide_with_is_listed():
    for function, parameters in with_keywords():
        named = (
            p for p in parameters.values() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
        )
        assert not {each.name for each in named} - ARGUMENT_NAMES, function


@pytest.mark.parametrize(
    "call",
    [
        lambda **given: zenv.evaluate("zombie-dice", ["random"], 4, **given),
        lambda **given: zenv.evaluate_groups("zombie-dice", {"a": "random"}, 4, **given),
        lambda **given: zenv.tournament("zombie-dice", ["random", "stop-at-2"], 4, **given),
        lambda **given: zenv.Simulator("zombie-dice", **given).view(),
        lambda **given: zenv.pettingzoo_env("zombie-dice", **given),
        lambda **given: zenv.sb3_env("zombie-dice", **given),
        lambda **given: gymnasium.make("zenv/ZombieDice-v0", **given).unwrapped,
        lambda **given: gymnasium.make_vec("zenv/ZombieDice-v0", 2, **given),
    ],
)
def test_the_two_ways_mix_but_may_not_repeat_an_option(call):
    options = call(options={"goal": 5}, max_turns=77).options
    assert (options["goal"], options["max_turns"]) == (5, 77)
    with pytest.raises(ZenvError, match="goal is given twice"):
        call(options={"Goal": 5}, goal=5)
    with pytest.raises(ZenvError, match="options: give a dict"):
        call(options="goal=5")


def test_an_option_that_is_named_like_an_argument_warns_and_works(monkeypatch):
    class Colliding(ZOMBIE_DICE.options):
        games: int = 1

    game = dataclasses.replace(ZOMBIE_DICE, name="colliding", options=Colliding)
    monkeypatch.setattr(catalogue, "_entries", {})
    for library in (gymnasium, pettingzoo):
        monkeypatch.setattr(library, "register", lambda *_, **__: None)
    with pytest.warns(ZenvWarning, match=r"options=\{'games': \.\.\.\}"):
        zenv.register_game(game)
    monkeypatch.setattr("zenv.engine.setup.build", lambda _: build(ZOMBIE_DICE))  # compiled already
    result = zenv.sweep(game, ["random"], {"games": [7]}, games=3).points[0].evaluation
    assert (result.games, result.options["games"]) == (3, 7)
