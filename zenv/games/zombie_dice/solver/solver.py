"""The solver, as the engine's protocol has it."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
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
from zenv.engine.state import RUNNING
from zenv.games.zombie_dice.numbering import FORCED_STOP, TURN_SCORES
from zenv.games.zombie_dice.rules import BRAIN, ROLL, SHOTGUN, STOP
from zenv.games.zombie_dice.solver import asking
from zenv.games.zombie_dice.solver.asking import Strategy
from zenv.games.zombie_dice.solver.best import best_play, greedy_bank_probs
from zenv.games.zombie_dice.solver.calls import after_banking, dice_codes, standings
from zenv.games.zombie_dice.solver.scoreboard import NEGLIGIBLE, Scoreboard, distinct
from zenv.games.zombie_dice.solver.turn import LANES, the_turn
from zenv.support.progress import Progress, no_progress, part

_BANKED = np.arange(TURN_SCORES)
_SURPRISE = 20  # a situation that is so much commoner than expected gets a closer look
_TURNS_KEPT = 1024  # of 86 kB each


def _brains_on_table(states: np.ndarray) -> np.ndarray:
    return states["showing"][:, BRAIN].sum(axis=1)


def _place_on_chart(batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
        self._options: Any = setup.options
        self._turns: dict[bytes, np.ndarray] = {}

    @functools.cached_property
    def _board(self) -> Scoreboard:
        return Scoreboard(self._options.goal, asking.scoreboard_keys)

    @functools.cached_property
    def _usual_visits(self) -> np.ndarray:
        """Greedy play says how often each situation arises, until a match says otherwise."""
        bank_probs = np.tile(greedy_bank_probs(), (len(self._board), 1))
        return self._board.play(bank_probs, FEWEST_TURNS)[0][:-2]

    def first_seat_win_rate(self) -> float:
        return float(best_play(self._options.goal)["values"][0])

    def figures(self, strategy: Strategy | None = None) -> list[Figure]:
        if strategy is not None:
            brains = strategy.bank_probs[self._board.start] @ _BANKED
            return [Figure("opening_brains", "brains in the opening turn", brains, False)]
        turn = the_turn()
        flow = turn.slots(1)
        banks = turn.begin(flow)
        turn.follow(0, np.zeros((len(turn.nodes), 1), np.float32), flow, banks)
        return [
            Figure("first_roll_bust", "a turn's first roll busts", 1 - flow[::2].sum()),
            Figure(
                "most_brains", "most brains a turn (greedy)", greedy_bank_probs() @ _BANKED, False
            ),
        ]

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """Brains whose dice went back in the cup are added to the payoffs, to avoid the cut-off."""
        states, turn, chances = batch.states.take(rows), the_turn(), np.empty((len(rows), 2))
        if not len(rows):
            return chances
        on_table = _brains_on_table(states)
        carried = states["turn_brains"] - on_table
        positions = turn.nodes["position"][turn.node_of[dice_codes(states), on_table]]
        turns = np.stack([states["actor"], *states["score"][:, :2].T, carried])
        _, first, same, counts = np.unique_all(np.ravel_multi_index(turns, turns.max(axis=1) + 1))
        banked = self._payoffs(states[first], carried[first, None] + _BANKED)
        rolling = self._worth_of_rolling(banked, self._payoffs(states[first], _BANKED[:1])[:, 0])
        chances[:, STOP] = banked[same, on_table]
        by_turn = np.split(np.argsort(same), counts.cumsum()[:-1])
        for worth, here in zip(rolling, by_turn, strict=True):
            chances[here, ROLL] = worth[positions[here]]
        return chances

    def _worth_of_rolling(self, banked: np.ndarray, busted: np.ndarray) -> Iterator[np.ndarray]:
        """For each turn's payoffs, by position. A match meets the same turns again and again."""
        turn, keys = the_turn(), [row.tobytes() for row in np.column_stack([busted, banked])]
        nodes = turn.node_of[dice_codes(turn.positions), _brains_on_table(turn.positions)]
        for start in range(0, len(keys), _TURNS_KEPT):
            wanted = keys[start : start + _TURNS_KEPT]
            known = {key: self._turns.get(key) for key in wanted}
            new = list(
                {key: i for i, key in enumerate(wanted, start) if known[key] is None}.values()
            )
            for block in (new[at : at + LANES] for at in range(0, len(new), LANES)):
                worth = turn.slots(len(block))
                turn.weigh(banked[block], busted[block], worth)
                if len(self._turns) + len(block) > _TURNS_KEPT:
                    self._turns.clear()
                for lane, i in enumerate(block):
                    known[keys[i]] = self._turns[keys[i]] = worth[2 * nodes + 1, lane]
            yield from (known[key] for key in wanted)  # type: ignore[misc]

    def _payoffs(self, states: np.ndarray, brains: np.ndarray) -> np.ndarray:
        """The actor's chance of winning under best play, after banking each number of brains."""
        after, values = after_banking(states, brains), best_play(self._options.goal)["values"]
        found = np.where(after["ending"] == RUNNING, standings(after), after["won"][:, 1] - 2)
        first_seat = values[found].reshape(len(states), -1)
        return np.where(states["actor"][:, None] == 0, first_seat, 1 - first_seat)

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> Strategy:
        strategy = Strategy(self._setup, self._board, probabilities, rarest)
        visits = self._usual_visits
        strategy.learn(np.flatnonzero(visits > rarest), visits, progress)
        return strategy

    def win_rates(self, strategy: Strategy, other: Strategy) -> WinRates:
        games = [self._meet(strategy, other, seat) for seat in range(2)]
        first, second = (visits[len(self._board) + seat] for seat, (visits, _) in enumerate(games))
        return WinRates((float(first), float(second)), sum(error for _, error in games) / 2)

    def _meet(self, strategy: Strategy, other: Strategy, seat: int) -> tuple[np.ndarray, float]:
        """A game's visits to each situation and end, and its chance of meeting a cut-off."""
        own = self._board.actors == seat
        while True:
            bank_probs = np.where(own[:, None], strategy.bank_probs, other.bank_probs)
            visits, unfinished = self._board.play(bank_probs, self._options.max_turns)
            if not self._catch_up(strategy, visits, own) | self._catch_up(other, visits, ~own):
                doubts = np.where(own, strategy.doubts, other.doubts)
                return visits, self._error(visits, doubts) + unfinished

    def _catch_up(self, strategy: Strategy, visits: np.ndarray, own: np.ndarray) -> bool:
        """Ask again, in more depth, where a situation is much commoner than was expected."""
        visits = visits[:-2]
        matters = own & (visits * strategy.doubts > 10 * strategy.rarest)
        underrated = np.flatnonzero(matters & (visits > _SURPRISE * strategy.weights))
        strategy.learn(underrated, visits, no_progress)
        return len(underrated) > 0

    def _error(self, visits: np.ndarray, doubts: np.ndarray) -> float:
        levels = self._board.situations["score"][:, 1] - self._options.goal
        return float(visits[:-2] @ np.where(levels >= asking.TIE_LEVELS, 1, doubts))

    def best_reply(self, strategy: Strategy, progress: Progress) -> Reply:
        seats = (self._reply_in(seat, strategy, part(progress, seat, 2)) for seat in range(2))
        rates, errors, payoffs = zip(*seats, strict=True)
        own_payoffs = np.choose(self._board.actors[:, None], payoffs)
        return Reply(WinRates(rates, sum(errors) / 2), _Replier(self._board, own_payoffs))

    def _reply_in(
        self, seat: int, strategy: Strategy, progress: Progress
    ) -> tuple[float, float, np.ndarray]:
        """The best reply's win rate in a seat, the error of that, and its turns' payoffs."""
        board, own = self._board, self._board.actors == seat
        bank_probs, weights = np.where(own[:, None], greedy_bank_probs(), 0), self._usual_visits
        while True:
            bank_probs[~own] = strategy.bank_probs[~own]
            values = board.improve(bank_probs, weights * own, seat, progress)
            visits, unfinished = board.play(bank_probs, self._options.max_turns)
            underrated = own & (visits[:-2] > _SURPRISE * np.maximum(weights, NEGLIGIBLE))
            if not (self._catch_up(strategy, visits, ~own) or underrated.any()):
                break
            weights = np.maximum(weights, visits[:-2])
        doubts = np.where(own, bank_probs[:, FORCED_STOP:].sum(axis=1), strategy.doubts)
        error = self._error(visits, doubts) + unfinished
        return float(visits[len(board) + seat]), error, board.payoffs(values, seat)

    def decisions(
        self, strategy: Strategy, other: Strategy, progress: Progress
    ) -> Iterator[Decisions]:
        board, turn = self._board, the_turn()
        by_seat = [self._meet(strategy, other, seat)[0][:-2] for seat in range(2)]
        visits = np.choose(board.actors, by_seat) / 2
        for block in asking.blocks(np.flatnonzero(visits > strategy.rarest), progress):
            banked, worth = self._payoffs(board.situations[block], _BANKED), turn.slots(len(block))
            turn.weigh(banked, banked[:, 0], worth)
            for batch, nodes, lanes, probabilities, met in strategy.ask(block, visits[block]):
                chances = np.empty((len(batch), 2))
                chances[:, STOP] = banked[lanes, batch.states["turn_brains"]]
                chances[:, ROLL] = worth[2 * nodes + 1, lanes]
                frequencies = met[nodes, lanes] * visits[block[lanes]]
                yield Decisions(batch, frequencies, probabilities, chances)


class _Replier:
    """Plays each turn for its payoffs."""

    def __init__(self, board: Scoreboard, payoffs: np.ndarray) -> None:
        self._board = board
        self._payoffs, self._row_of = distinct(payoffs)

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
