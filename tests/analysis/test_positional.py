"""An agent is judged exactly only if its moves depend on the position alone."""

import itertools
import random
import shlex
import sys

import numpy as np
import pytest

import zenv
from zenv.analysis.exact_values import best_response
from zenv.analysis.positional import Examiner

GAME = "zombie-dice"


def usual(view):
    return "stop" if sum(view.shotguns) >= 2 else "roll"


def other(view):
    return "roll" if usual(view) == "stop" else "stop"


class FirstMove:
    has_moved = False

    def act(self, view):
        had_moved, self.has_moved = self.has_moved, True
        return usual(view) if had_moved else "stop"


class AfterRareEvent:
    is_shaken = False

    def act(self, view):
        was_shaken = self.is_shaken
        self.is_shaken |= view.turn_brains >= 9
        return "stop" if was_shaken else usual(view)


class AfterLongGame:
    moves = 0

    def act(self, view):
        self.moves += 1
        return other(view) if self.moves > 150 else usual(view)


class Cached:
    """It has a memory, which changes no move."""

    def __init__(self):
        self.known = {}

    def act(self, view):
        return self.known.setdefault(view, usual(view))


def counting(is_odd_call):
    calls = itertools.count()
    return lambda view: other(view) if is_odd_call(next(calls)) else usual(view)


def drawing(draw, chance):
    return lambda view: other(view) if draw() < chance else usual(view)


def by_last_roll(view):
    return "stop" if view.world().states["rolled_faces"][0, 0] else "roll"


def by_turn(view):
    return "stop" if view.world().states["turns"][0] > 10 else usual(view)


def noisy_policy():
    rng = np.random.default_rng(0)
    return zenv.Policy(lambda seen, masks: rng.random(masks.shape))


UNFIT = {
    "first move": lambda: FirstMove,
    "one object": FirstMove,
    "rare event": lambda: AfterRareEvent,
    "long game": lambda: AfterLongGame,
    "every 5,000th call": lambda: counting(lambda call: call % 5000 == 4999),
    "random": lambda: drawing(random.random, 0.01),
    "own generator": lambda: drawing(np.random.default_rng(0).random, 0.001),
    "rare view.rng": lambda: lambda view: view.rng.integers(2) if view.tie_break else usual(view),
    "last roll": lambda: by_last_roll,
    "turn": lambda: by_turn,
    "policy": noisy_policy,
}


@pytest.mark.parametrize("kind", UNFIT)
def test_memory_or_randomness_of_any_make_is_refused(kind):
    random.seed(0)
    examiner = Examiner(zenv.load_agent(UNFIT[kind](), GAME))
    with pytest.raises(zenv.NoSolverError, match=r"position alone.*zenv\.evaluate\('zombie-dice'"):
        examiner.watch_games()


@pytest.mark.parametrize("bot", [Cached, drawing(random.random, 0)])
def test_memory_or_randomness_that_changes_no_move_is_allowed(bot, monkeypatch):
    monkeypatch.setattr("zenv.analysis.positional.MOVES_WATCHED", 2000)
    solution = zenv.solve(GAME, bot, rarest=1e-3, goal=1)
    assert solution.by_seat == zenv.solve(GAME, "stop-at-2", rarest=1e-3, goal=1).by_seat


def test_a_bot_that_changes_while_the_solver_asks_is_refused(monkeypatch):
    monkeypatch.setattr("zenv.analysis.positional.MOVES_WATCHED", 1)
    with pytest.raises(zenv.NoSolverError, match="same view again"):
        zenv.solve(GAME, counting(lambda call: call > 2000), rarest=1e-5, goal=1)


def test_everything_exact_makes_the_same_test(tmp_path):
    with pytest.raises(zenv.NoSolverError, match="FirstMove chose"):
        zenv.solve(GAME, against=FirstMove, goal=1)
    with pytest.raises(zenv.NoSolverError, match="FirstMove chose"):
        best_response(GAME, FirstMove, goal=1)
    with (
        zenv.Tracker(GAME, "mine", out=tmp_path, games=10, exact=True, goal=1) as tracker,
        pytest.raises(zenv.NoSolverError, match="FirstMove chose"),
    ):
        tracker.measure(FirstMove, 0)
    assert not zenv.review(GAME, FirstMove, games=20, rollouts=100, goal=1).exact


PROGRAM = """
import json, sys
seen = set()
for line in sys.stdin:
    asked = json.loads(line)
    is_first = asked["game_id"] not in seen
    seen.add(asked["game_id"])
    print(json.dumps("stop" if %s or sum(asked["view"]["shotguns"]) > 1 else "roll"), flush=True)
"""


def program(tmp_path, condition):
    (tmp_path / "bot.py").write_text(PROGRAM % condition)
    return f"exec:{shlex.join([sys.executable, str(tmp_path / 'bot.py')])}"


@pytest.mark.parametrize("condition", ["is_first", "asked['random'] % 50 == 0"])
def test_a_programs_refusal_names_a_command_that_works(cli, tmp_path, condition):
    status, _, error = cli("solve", GAME, "--agent", program(tmp_path, condition), "-o", "goal=2")
    assert status == 2
    _, *command = shlex.split(error.partition("by playing: ")[2])
    status, report, _ = cli(*command, "--games", 20)
    assert (status, "goal=2" in report) == (0, True)


@pytest.mark.slow
def test_a_program_without_either_is_judged(tmp_path, monkeypatch):
    monkeypatch.setattr("zenv.analysis.positional.MOVES_WATCHED_IN_PROGRAM", 500)
    solution = zenv.solve(GAME, program(tmp_path, "False"), rarest=1e-3, goal=1)
    assert solution.by_seat == zenv.solve(GAME, "stop-at-2", rarest=1e-3, goal=1).by_seat
