"""The agents whose win chances a network learns, and which of them a player resembles."""

import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.agent import Agent
from zenv.players.loading import resolve
from zenv.players.spec import known_names

USUAL_TEACHERS = ("ppo-v2", "heuristic")


def default_teachers(setup: Setup) -> list[Agent]:
    """The usual teachers that can play, the strongest first; or else the default opponent."""
    teachers = []
    for name in USUAL_TEACHERS:
        if name in known_names(setup.game):
            with suppress(ZenvError):
                teachers.append(load_teacher(name, setup))
    return teachers or [resolve(setup.game.default_opponent, setup)]


def load_teacher(name: str, setup: Setup) -> Agent:
    """A teacher need not play well, so it may have been trained with other options."""
    with warnings.catch_warnings(action="ignore", category=ZenvWarning):
        return resolve(name, setup)


class Resemblance:
    """How much each game's players have played like each teacher, so far."""

    def __init__(self, teachers: Sequence[Agent], games: int, seats: int) -> None:
        self._teachers = teachers
        self._agreements = np.zeros((games, seats, max(len(teachers), 1)))

    def add_moves(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        actors = batch.states["actor"][rows]
        for head, teacher in enumerate(self._teachers):
            copies = batch.take(rows)  # a teacher may draw from a game's random stream
            self._agreements[rows, actors, head] += teacher.choose(copies, copies.rows) == actions

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """`[rows, heads]`: the softmax of each seat's agreements, averaged over the seats."""
        agreements = self._agreements[rows]
        odds = np.exp(agreements - agreements.max(axis=2, keepdims=True))
        by_seat = odds / odds.sum(axis=2, keepdims=True)
        return by_seat.mean(axis=1)
