"""Playing many pairings side by side, and counting what happened."""

import traceback
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from zenv.arena.replay import Replay
from zenv.engine.batch import Batch

GAMES_AT_ONCE = 250
"""With more, Python's garbage collector costs more than the larger batches save."""


class Difference(NamedTuple):
    """A game in which the two sets of rules parted. Its replay ends with the move that did it."""

    cause: str
    replay: Replay

    def __str__(self):
        replay = self.replay
        game = f"{replay.setup.game.name}, game {replay.slot} of seed {replay.seed}"
        return f"{game}, after {len(replay.actions)} moves:\n{self.cause}\n{replay.to_json()}"


@dataclass
class Tally:
    games: int = 0
    moves: int = 0
    reached: Counter = field(default_factory=Counter)
    """For each landmark, the number of games that reached it."""
    differences: list[Difference] = field(default_factory=list)

    def add(self, other):
        self.games += other.games
        self.moves += other.moves
        self.reached += other.reached
        self.differences += other.differences


def in_parts(slots):
    """A range of slots, cut into ranges of the size that `play` is quickest with."""
    return [slots[at : at + GAMES_AT_ONCE] for at in range(0, len(slots), GAMES_AT_ONCE)]


def play(pairing_type, seed, slots, with_policies=True):
    """Play and compare the games in `slots`. No game depends on which others are played."""
    by_seats = defaultdict(list)
    for slot in slots:
        pairing = pairing_type(seed, slot, with_policies)
        by_seats[pairing.setup.players].append(pairing)
    tally = Tally()
    for pairings in by_seats.values():
        tally.add(Lockstep(pairings).play_out())
    return tally


class Lockstep:
    """Games with one number of players, which share a batch: a record carries its own options."""

    def __init__(self, pairings):
        self.pairings = pairings
        self.differences = {}  # by row
        self.batch = Batch.blank(pairings[0].setup, len(pairings))
        for row, pairing in enumerate(pairings):
            self.batch.states[row] = Batch.dealt(pairing.setup, pairing.key).states[0]

    def play_out(self):
        pairings = self.pairings
        rows = [row for row, pairing in enumerate(pairings) if self._passes(row, pairing.deal)]
        while rows := self._compare(rows):
            actions = self._choose(rows)
            self.batch.play(np.array(rows), np.array([actions[row] for row in rows]))
            rows = [row for row in rows if self._passes(row, pairings[row].play, actions[row])]
        return Tally(
            games=len(pairings),
            moves=sum(len(pairing.actions) for pairing in pairings),
            reached=Counter(mark for pairing in pairings for mark in pairing.reached),
            differences=list(self.differences.values()),
        )

    def _compare(self, rows):
        """Compare each position, and return the rows of the games that go on."""
        if not rows:
            return []
        columns = self.pairings[0].found(self.batch, np.array(rows))
        running = []
        for row, values in zip(rows, zip(*columns.values(), strict=True), strict=True):
            pairing = self.pairings[row]
            found = dict(zip(columns, values, strict=True))
            if not self._passes(row, pairing.compare, found):
                continue
            if pairing.reference.over:
                pairing.finish()
            else:
                running.append(row)
        return running

    def _choose(self, rows):
        """An action for each row. An agent is asked once, for all the games in which it moves."""
        actions = {}
        rows_of_agent = defaultdict(list)
        for row in rows:
            pairing = self.pairings[row]
            game = pairing.reference
            player = pairing.players[game.actor]
            if pairing.rng.random() < player.whim:
                actions[row] = player.choose_by_taste(pairing.rng, game.legal_actions())
            else:
                rows_of_agent[player.agent].append(row)
                pairing.reached.add(("agent", player.name))
        for agent, its_rows in rows_of_agent.items():
            chosen = agent.choose(self.batch, np.array(its_rows))
            actions.update(zip(its_rows, chosen.tolist(), strict=True))
        return actions

    def _passes(self, row, step, *arguments):
        """Take one step of a row's game. Any error in it is a difference, and gets a replay."""
        try:
            step(*arguments)
        except Exception as error:
            is_explained = isinstance(error, AssertionError) and error.args
            cause = str(error) if is_explained else traceback.format_exc()
            self.differences[row] = Difference(cause, self.pairings[row].replay())
            return False
        return True
