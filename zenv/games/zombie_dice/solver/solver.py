"""Zombie Dice's implementation of `engine.solver.Solver`."""

import functools
from collections.abc import Iterator
from typing import cast

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING
from zenv.engine.setup import Setup
from zenv.engine.solver import (
    FEWEST_TURNS,
    Chart,
    Decisions,
    Figure,
    Probabilities,
    Reply,
    WinRates,
)
from zenv.games.zombie_dice.numbering import FORCED_STOP
from zenv.games.zombie_dice.rules import BRAIN, ROLL, SHOTGUN, STOP, ZombieDiceOptions
from zenv.games.zombie_dice.solver import asking, scoreboard
from zenv.games.zombie_dice.solver.asking import Strategy
from zenv.games.zombie_dice.solver.scoreboard import BANKED, NEGLIGIBLE, Scoreboard, best_play
from zenv.games.zombie_dice.solver.turn import LANES, after_banking, dice_codes, standings, the_turn
from zenv.support.progress import Progress, no_progress, part

_REQUERY_RATIO = 20  # revisit a situation that arises this many times more often than assumed
_TURNS_KEPT = 1024  # solved turns in the cache, of 86 kB each


def _brains_on_table(states: np.ndarray) -> np.ndarray:
    return states["showing"][:, BRAIN].sum(axis=1)


def _place_on_chart(batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each position's shotguns (the panel), the actor's lead (x) and brains at stake (y)."""
    states = batch.states
    lead = (states["score"][:, 0] - states["score"][:, 1]) * (1 - 2 * states["actor"])
    return states["showing"][:, SHOTGUN].sum(axis=1), lead, states["turn_brains"]


class ZombieDiceSolver:
    chart: Chart | None = Chart(
        ROLL,
        ("no shotgun", "one shotgun", "two shotguns"),
        "lead as the turn began",
        range(-12, 13),
        "brains at stake",
        range(13),
        _place_on_chart,
    )

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._options = cast(ZombieDiceOptions, setup.options)
        self._turns: dict[bytes, np.ndarray] = {}

    @functools.cached_property
    def _board(self) -> Scoreboard:
        return Scoreboard(self._options.goal, asking.scoreboard_keys)

    @functools.cached_property
    def _greedy_visits(self) -> np.ndarray:
        """`[situations]`: visits per game under greedy play, the first guess for any agent."""
        bank_probs = np.tile(scoreboard.greedy_bank_probs(), (len(self._board), 1))
        return self._board.play(bank_probs, FEWEST_TURNS)[0][:-2]

    def first_seat_win_rate(self) -> float:
        return float(best_play(self._options.goal)["values"][0])

    def figures(self, strategy: Strategy | None = None) -> list[Figure]:
        if strategy is not None:
            brains = strategy.bank_probs[self._board.start] @ BANKED
            return [Figure("opening_brains", "brains in the opening turn", brains, False)]
        turn, most = the_turn(), scoreboard.greedy_bank_probs() @ BANKED
        visits, never_roll = turn.allocate(1), np.zeros((len(turn.nodes), 1), np.float32)
        turn.propagate(0, never_roll, visits, turn.start_visits(visits))
        return [
            Figure("first_roll_bust", "a turn's first roll busts", 1 - visits[::2].sum()),
            Figure("most_brains", "most brains a turn (greedy)", most, False),
        ]

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows, 2]`: Q(stop) and Q(roll) under optimal play.

        Brains whose dice went back in the cup are moved from the node into the turn's payoffs, so
        that a long turn stays below `FORCED_STOP`. Rows with the same payoffs share one solve.
        """
        states, turn, chances = batch.states.take(rows), the_turn(), np.empty((len(rows), 2))
        if not len(rows):
            return chances
        on_table = _brains_on_table(states)
        carried = states["turn_brains"] - on_table
        positions = turn.nodes["position"][turn.node_of[dice_codes(states), on_table]]
        turns = np.stack([states["actor"], *states["score"][:, :2].T, carried])
        _, first, same, counts = np.unique_all(np.ravel_multi_index(turns, turns.max(axis=1) + 1))
        banked = self._payoffs(states[first], carried[first, None] + BANKED)
        rolling = self._roll_values(banked, self._payoffs(states[first], BANKED[:1])[:, 0])
        chances[:, STOP] = banked[same, on_table]
        by_turn = np.split(np.argsort(same), counts.cumsum()[:-1])
        for values, here in zip(rolling, by_turn, strict=True):
            chances[here, ROLL] = values[positions[here]]
        return chances

    def _roll_values(self, banked: np.ndarray, busted: np.ndarray) -> Iterator[np.ndarray]:
        """Yield Q(roll) `[dice positions]` for each turn, cached because turns recur.

        A turn is given by its payoffs: `banked [turns, TURN_SCORES]` and `busted [turns]`.
        """
        turn, keys = the_turn(), [row.tobytes() for row in np.column_stack([busted, banked])]
        nodes = turn.node_of[dice_codes(turn.positions), _brains_on_table(turn.positions)]
        for start in range(0, len(keys), _TURNS_KEPT):
            wanted = keys[start : start + _TURNS_KEPT]
            known = {key: rolls for key in wanted if (rolls := self._turns.get(key)) is not None}
            new = [*{key: i for i, key in enumerate(wanted, start) if key not in known}.values()]
            for block in (new[at : at + LANES] for at in range(0, len(new), LANES)):
                values = turn.allocate(len(block))
                turn.backup(banked[block], busted[block], values)
                if len(self._turns) + len(block) > _TURNS_KEPT:
                    self._turns.clear()
                for lane, i in enumerate(block):
                    known[keys[i]] = self._turns[keys[i]] = values[2 * nodes + 1, lane]
            yield from (known[key] for key in wanted)

    def _payoffs(self, states: np.ndarray, brains: np.ndarray) -> np.ndarray:
        """`[states, k]`: the actor's optimal chance of winning after banking each of k `brains`."""
        # The last two values, at -2 and -1, are the terminal states: seat 0 has won, or seat 1.
        after, values = after_banking(states, brains), best_play(self._options.goal)["values"]
        found = np.where(after["ending"] == RUNNING, standings(after), after["won"][:, 1] - 2)
        first_seat = values[found].reshape(len(states), -1)
        return np.where(states["actor"][:, None] == 0, first_seat, 1 - first_seat)

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> Strategy:
        strategy = Strategy(self._setup, self._board, probabilities, rarest)
        visits = self._greedy_visits
        strategy.learn(np.flatnonzero(visits > rarest), visits, progress)
        return strategy

    def win_rates(self, strategy: Strategy, other: Strategy) -> WinRates:
        games = [self._evaluate(strategy, other, seat) for seat in range(2)]
        first, second = (visits[len(self._board) + seat] for seat, (visits, _) in enumerate(games))
        return WinRates((float(first), float(second)), sum(error for _, error in games) / 2)

    def _evaluate(self, strategy: Strategy, other: Strategy, seat: int) -> tuple[np.ndarray, float]:
        """Visits `[situations + 2]` with `strategy` in `seat`, and a bound on their error."""
        own = self._board.actors == seat
        while True:
            bank_probs = np.where(own[:, None], strategy.bank_probs, other.bank_probs)
            visits, unfinished = self._board.play(bank_probs, self._options.max_turns)
            if not self._requery(strategy, visits, own) | self._requery(other, visits, ~own):
                truncation_probs = np.where(own, strategy.truncation_probs, other.truncation_probs)
                return visits, self._error(visits, truncation_probs) + unfinished

    def _requery(self, strategy: Strategy, visits: np.ndarray, own: np.ndarray) -> bool:
        """Query the agent again in its `own` situations that prove common. True if any were."""
        visits = visits[:-2]
        matters = own & (visits * strategy.truncation_probs > 10 * strategy.rarest)
        underrated = np.flatnonzero(matters & (visits > _REQUERY_RATIO * strategy.weights))
        strategy.learn(underrated, visits, no_progress)
        return len(underrated) > 0

    def _error(self, visits: np.ndarray, truncation_probs: np.ndarray) -> float:
        """A bound on the chance that a game reaches a state that the solver truncates."""
        levels = self._board.situations["score"][:, 1] - self._options.goal
        return float(visits[:-2] @ np.where(levels >= asking.TIE_LEVELS, 1, truncation_probs))

    def best_reply(self, strategy: Strategy, progress: Progress) -> Reply:
        seats = (self._reply_in(seat, strategy, part(progress, seat, 2)) for seat in range(2))
        rates, errors, payoffs = zip(*seats, strict=True)
        own_payoffs = np.choose(self._board.actors[:, None], payoffs)
        return Reply(WinRates(rates, sum(errors) / 2), _Replier(self._board, own_payoffs))

    def _reply_in(
        self, seat: int, strategy: Strategy, progress: Progress
    ) -> tuple[float, float, np.ndarray]:
        """The best response in one seat: its win rate, error bound and `Scoreboard.payoffs`.

        It may steer into situations that were assumed rare, so this repeats until none is found.
        """
        board, own = self._board, self._board.actors == seat
        bank_probs = np.where(own[:, None], scoreboard.greedy_bank_probs(), 0)
        weights = self._greedy_visits
        while True:
            bank_probs[~own] = strategy.bank_probs[~own]
            values = board.improve(bank_probs, weights * own, seat, progress)
            visits, unfinished = board.play(bank_probs, self._options.max_turns)
            underrated = own & (visits[:-2] > _REQUERY_RATIO * np.maximum(weights, NEGLIGIBLE))
            if not (self._requery(strategy, visits, ~own) or underrated.any()):
                break
            weights = np.maximum(weights, visits[:-2])
        forced_stops = bank_probs[:, FORCED_STOP:].sum(axis=1)
        error = self._error(visits, np.where(own, forced_stops, strategy.truncation_probs))
        return float(visits[len(board) + seat]), error + unfinished, board.payoffs(values, seat)

    def decisions(
        self, strategy: Strategy, other: Strategy, progress: Progress
    ) -> Iterator[Decisions]:
        """Query the agent again in each situation that arises, beside the optimal Q-values."""
        board, turn = self._board, the_turn()
        by_seat = [self._evaluate(strategy, other, seat)[0][:-2] for seat in range(2)]
        visits = np.choose(board.actors, by_seat) / 2
        for block in asking.blocks(np.flatnonzero(visits > strategy.rarest), progress):
            banked = self._payoffs(board.situations[block], BANKED)
            turn.backup(banked, banked[:, 0], values := turn.allocate(len(block)))
            for batch, nodes, lanes, policy, turn_visits in strategy.ask(block, visits[block]):
                chances = np.empty((len(batch), 2))
                chances[:, STOP] = banked[lanes, batch.states["turn_brains"]]
                chances[:, ROLL] = values[2 * nodes + 1, lanes]
                frequencies = turn_visits[nodes, lanes] * visits[block[lanes]]
                yield Decisions(batch, frequencies, policy, chances)


class _Replier:
    """The best response as a policy: it plays each turn optimally for that situation's payoffs."""

    def __init__(self, board: Scoreboard, payoffs: np.ndarray) -> None:
        self._board = board
        self._payoffs, self._row_of = scoreboard.distinct(payoffs)

    @functools.cached_property
    def _bits(self) -> np.ndarray:
        return the_turn().best_bits(self._payoffs)

    def __call__(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        states = batch.states.take(rows)
        brains = np.minimum(states["turn_brains"], FORCED_STOP)
        nodes = the_turn().node_of[dice_codes(states), brains]
        situations = np.minimum(self._board.find(states), len(self._board) - 1)
        rolls = self._bits[self._row_of[situations], nodes // 8] >> nodes % 8 & 1
        return np.where(rolls & (brains < FORCED_STOP), ROLL, STOP)
