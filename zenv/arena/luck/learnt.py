"""Each game's result with the luck taken out, using a learnt estimate V of the win chances.

Every move is also made in K redrawn worlds, which have new dice and newly shuffled unseen cards:

    luck of a move = V(the real position after it) - mean of V(the K worlds after it)
    adjusted result = result - luck of the deal - sum of the luck of all moves

The real world is one more draw from the same distribution as the redrawn ones, so each luck has a
mean of zero, whatever V is and whoever plays. It is a control variate, as in MIVAT (White and
Bowling, 2009). A better V removes more variance, and 1/K of the luck's variance always remains.

V mixes the network's heads, by how the game's moves so far resemble each teacher's. Those moves
are known before the chance that follows them, so the mean stays zero.
"""

from collections.abc import Sequence

import numpy as np

from zenv.arena.luck.network import WinChanceNetwork
from zenv.arena.luck.teachers import Resemblance
from zenv.arena.match import Match, pieces
from zenv.arena.played import Luck
from zenv.engine.batch import Batch
from zenv.engine.chance import derive, game_keys
from zenv.players.agent import Agent
from zenv.support.threads import map_in_threads

WORLDS_AT_ONCE = 2048  # few enough that their records and features stay in the CPU cache
_REDRAWING = 1 << 32  # which child of a game's key seeds its worlds; the engine uses small numbers


class LearntAccounts:
    """Watches a batch of games being played, and adds up each side's luck."""

    def __init__(
        self,
        network: WinChanceNetwork,
        teachers: Sequence[Agent],
        match: Match,
        deals: range,
        threads: int,
    ) -> None:
        self._network = network
        self._threads = threads
        self._resemblance = Resemblance(teachers, len(deals), match.setup.players)
        self._keys = derive(game_keys(match.seed, np.array(deals)), _REDRAWING)  # [games]
        self._luck = network(match.deal(deals)).mean(axis=1, dtype=float)  # [games, sides]
        map_in_threads(self._subtract_mean_deal, self._chunks(len(deals)), threads)

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        """Add the luck of moves that are about to be made. Only copies of the games are played."""
        copies = self._network.worlds + 1  # the first copy keeps the real dice and cards
        self._resemblance.add_moves(batch, rows, actions)

        def add_luck(chunk: slice) -> None:
            games = rows[chunk]
            worlds = batch.take(np.repeat(games, copies))
            redrawn = worlds.rows.reshape(-1, copies)[:, 1:].ravel()
            keys = self._world_keys(games, 1 + batch.states["decisions"][games])
            if batch.setup.game.has_private_hands:  # redealing would change what others have seen
                worlds.states["dice_stream"][redrawn] = keys
            else:
                worlds.resample(redrawn, keys)
            worlds.play(worlds.rows, np.repeat(actions[chunk], copies))
            chances = self._network(worlds).reshape(len(games), copies, self._network.heads, -1)
            by_head = chances[:, 0] - chances[:, 1:].mean(axis=1, dtype=float)
            weights = self._resemblance.weights(games)
            self._luck[games] += (weights[:, :, None] * by_head).sum(axis=1)

        map_in_threads(add_luck, self._chunks(len(rows)), self._threads)

    def close(self, batch: Batch) -> Luck:
        return Luck(self._luck)

    def _subtract_mean_deal(self, chunk: slice) -> None:
        """The mean is over the seats too, so that one's seat counts as luck: agents take turns."""
        games = np.arange(chunk.start, chunk.stop)
        worlds = Batch.dealt(self._network.setup, self._world_keys(games, np.zeros_like(games)))
        chances = self._network(worlds).reshape(len(games), -1)
        self._luck[games] -= chances.mean(axis=1, dtype=float, keepdims=True)

    def _world_keys(self, games: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """`[games * worlds]`. They depend on the game and move alone, and not on the batch."""
        keys = derive(self._keys[games], moves.astype(np.uint64))
        return derive(keys[:, None], np.arange(self._network.worlds, dtype=np.uint64)).ravel()

    def _chunks(self, games: int) -> list[slice]:
        size = WORLDS_AT_ONCE // self._network.worlds
        return [slice(piece.start, piece.stop) for piece in pieces(games, size)]
