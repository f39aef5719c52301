"""Zombie Dice's implementation of `engine.solver.Solver`.

A *situation* is the scoreboard as a turn begins, and a *node* is a state of the dice and brains
within a turn. Arrays over `[situations + 2]` end with the terminal states: seat 0 has won, or 1.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple, cast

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
from zenv.games.zombie_dice.solver.scoreboard import (
    BANKED,
    MOST_TURNS,
    NEGLIGIBLE,
    Scoreboard,
    best_play,
)
from zenv.games.zombie_dice.solver.turn import LANES, after_banking, dice_codes, standings, the_turn
from zenv.support.progress import Progress, no_progress, part

_REQUERY_RATIO = 20  # revisit a situation that arises this many times more often than assumed
_REQUERY_TRUNCATION = 10  # but only if its truncated visits are this many times `rarest`
_TURNS_KEPT = 1024  # solved turns in the cache, of 86 kB each


class _Evaluation(NamedTuple):
    """The course of a game between two strategies."""

    visits: np.ndarray  # [situations + 2], expected
    error: float  # a bound on the probability that the solver's truncations misplace
    unfinished: float  # the chance that it is cut off


class _SeatReply(NamedTuple):
    """The best response from one seat."""

    win_rate: float
    error: float
    unfinished: float
    payoffs: np.ndarray  # [situations, TURN_SCORES]: the actor's value after each bank


def _brain_dice(states: np.ndarray) -> np.ndarray:
    """`[states]`: the brain dice that show. After a refill, more brains than that are at stake."""
    return states["showing"][:, BRAIN].sum(axis=1)


def _place_on_chart(batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each position's shotguns (the panel), the actor's lead (x) and brains at stake (y)."""
    states = batch.states
    shotguns = states["showing"][:, SHOTGUN].sum(axis=1)
    first_seats_lead = states["score"][:, 0] - states["score"][:, 1]
    lead = np.where(states["actor"] == 0, first_seats_lead, -first_seats_lead)
    return shotguns, lead, states["turn_brains"]


class ZombieDiceSolver:
    chart: Chart | None = Chart(
        action=ROLL,
        panels=("no shotgun", "one shotgun", "two shotguns"),
        x_label="lead as the turn began",
        x_range=range(-12, 13),
        y_label="brains at stake",
        y_range=range(13),
        place=_place_on_chart,
    )

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._options = cast(ZombieDiceOptions, setup.options)
        self._solved_turns: dict[bytes, np.ndarray] = {}  # Q(roll), by the bytes of the payoffs

    @functools.cached_property
    def _board(self) -> Scoreboard:
        return Scoreboard(self._options.goal, asking.scoreboard_keys)

    @functools.cached_property
    def _greedy_visits(self) -> np.ndarray:
        """`[situations]`: visits per game under greedy play, the first guess for any agent."""
        bank_probs = np.tile(scoreboard.greedy_bank_probs(), (len(self._board), 1))
        visits, _ = self._board.play(bank_probs, FEWEST_TURNS)
        return visits[:-2]

    def first_seat_win_rate(self) -> float:
        return float(best_play(self._options.goal)["values"][0])

    def figures(self, strategy: Strategy | None = None) -> list[Figure]:
        """A strategy's mean brains in the first turn; or without one, two facts about a turn."""
        if strategy is not None:
            brains = strategy.bank_probs[self._board.start] @ BANKED
            return [Figure("opening_brains", "brains in the opening turn", brains, is_chance=False)]
        most_brains = scoreboard.greedy_bank_probs() @ BANKED
        return [
            Figure("first_roll_bust", "a turn's first roll busts", _first_roll_bust_chance()),
            Figure("most_brains", "most brains a turn (greedy)", most_brains, is_chance=False),
        ]

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows, 2]`: Q(stop) and Q(roll) under optimal play.

        Brains whose dice went back in the cup are *carried*: they are moved from the node into the
        turn's payoffs, so that a long turn stays below `FORCED_STOP`.
        """
        chances = np.empty((len(rows), 2))
        if not len(rows):
            return chances
        states = batch.states.take(rows)
        turn = the_turn()
        brain_dice = _brain_dice(states)
        carried = states["turn_brains"] - brain_dice
        dice_positions = turn.nodes["position"][turn.node_of[dice_codes(states), brain_dice]]

        # Rows with the same actor, scores and carried brains share one solved turn.
        traits = np.stack([states["actor"], states["score"][:, 0], states["score"][:, 1], carried])
        turns = np.unique_all(np.ravel_multi_index(traits, traits.max(axis=1) + 1))
        examples = states[turns.indices]
        banked = self._payoffs(examples, carried[turns.indices, None] + BANKED)
        busted = self._payoffs(examples, np.array([0]))[:, 0]

        chances[:, STOP] = banked[turns.inverse_indices, brain_dice]
        rows_by_turn = np.split(np.argsort(turns.inverse_indices), turns.counts.cumsum()[:-1])
        for values, own_rows in zip(self._roll_values(banked, busted), rows_by_turn, strict=True):
            chances[own_rows, ROLL] = values[dice_positions[own_rows]]
        return chances

    def _roll_values(self, banked: np.ndarray, busted: np.ndarray) -> Iterator[np.ndarray]:
        """Yield Q(roll) `[dice positions]` for each turn, in order.

        A turn is given by its payoffs: `banked [turns, TURN_SCORES]` and `busted [turns]`.
        """
        for start in range(0, len(banked), _TURNS_KEPT):
            chunk = slice(start, start + _TURNS_KEPT)
            yield from self._cached_roll_values(banked[chunk], busted[chunk])

    def _cached_roll_values(self, banked: np.ndarray, busted: np.ndarray) -> list[np.ndarray]:
        """`_roll_values` for a few turns. Turns recur, so it solves only those not in the cache."""
        keys = [payoffs.tobytes() for payoffs in np.column_stack([busted, banked])]
        found = {}
        row_to_solve = {}
        for row, key in enumerate(keys):
            cached = self._solved_turns.get(key)
            if cached is None:
                row_to_solve[key] = row
            else:
                found[key] = cached

        turn = the_turn()
        nodes = turn.node_of[dice_codes(turn.positions), _brain_dice(turn.positions)]
        unsolved_rows = list(row_to_solve.values())
        for start in range(0, len(unsolved_rows), LANES):
            block = unsolved_rows[start : start + LANES]
            values = turn.allocate(len(block))
            turn.backup(banked[block], busted[block], values)
            if len(self._solved_turns) + len(block) > _TURNS_KEPT:
                self._solved_turns.clear()
            for lane, row in enumerate(block):
                roll_values = values[2 * nodes + 1, lane]  # row 2n + 1 is node n's roll
                found[keys[row]] = roll_values
                self._solved_turns[keys[row]] = roll_values
        return [found[key] for key in keys]

    def _payoffs(self, states: np.ndarray, brains: np.ndarray) -> np.ndarray:
        """`[states, amounts]`: the actor's optimal chance of winning after banking each amount.

        `brains` is `[amounts]`, or `[states, amounts]`.
        """
        after = after_banking(states, brains)
        terminal_state = np.where(after["won"][:, 1], -1, -2)  # these are the last two values
        outcome = np.where(after["ending"] == RUNNING, standings(after), terminal_state)
        first_seat_wins = best_play(self._options.goal)["values"][outcome].reshape(len(states), -1)
        return np.where(states["actor"][:, None] == 0, first_seat_wins, 1 - first_seat_wins)

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> Strategy:
        """Tabulate a policy in the situations that greedy play reaches often enough."""
        strategy = Strategy(self._setup, self._board, probabilities, rarest)
        visits = self._greedy_visits
        strategy.learn(np.flatnonzero(visits > rarest), visits, progress)
        return strategy

    def win_rates(self, strategy: Strategy, other: Strategy) -> WinRates:
        """How often `strategy` beats `other`, from each seat."""
        as_first = self._evaluate(strategy, other, seat=0)
        as_second = self._evaluate(strategy, other, seat=1)
        by_seat = (float(as_first.visits[-2]), float(as_second.visits[-1]))
        return _win_rates(by_seat, as_first, as_second)

    def _evaluate(self, strategy: Strategy, other: Strategy, seat: int) -> _Evaluation:
        """Play `strategy` in `seat` against `other`, until neither needs to be queried again."""
        is_own = self._board.actors == seat
        while True:
            bank_probs = np.where(is_own[:, None], strategy.bank_probs, other.bank_probs)
            visits, unfinished = self._board.play(bank_probs, self._options.max_turns)
            has_changed = self._requery(strategy, visits, is_own)
            other_has_changed = self._requery(other, visits, ~is_own)
            if not (has_changed or other_has_changed):
                break
        truncation_probs = np.where(is_own, strategy.truncation_probs, other.truncation_probs)
        return _Evaluation(visits, self._error(visits, truncation_probs, unfinished), unfinished)

    def _requery(self, strategy: Strategy, visits: np.ndarray, is_own: np.ndarray) -> bool:
        """Query the agent again in those of its own situations that prove common.

        `visits` is `[situations + 2]`, and `is_own` is `[situations]`. Returns whether any did.
        """
        visits = visits[:-2]
        matters = visits * strategy.truncation_probs > _REQUERY_TRUNCATION * strategy.rarest
        is_underrated = visits > _REQUERY_RATIO * strategy.weights
        situations = np.flatnonzero(is_own & matters & is_underrated)
        strategy.learn(situations, visits, no_progress)
        return len(situations) > 0

    def _error(self, visits: np.ndarray, truncation_probs: np.ndarray, unfinished: float) -> float:
        """A bound on the chance that a game reaches a state that the solver truncates."""
        above_goal = self._board.situations["score"][:, 1] - self._options.goal
        is_capped_tie_break = above_goal >= asking.TIE_LEVELS
        error = float(visits[:-2] @ np.where(is_capped_tie_break, 1, truncation_probs))
        return error + (unfinished if self._options.max_turns > MOST_TURNS else 0)

    def best_reply(self, strategy: Strategy, progress: Progress) -> Reply:
        """The best response to `strategy`, found for each seat in turn."""
        as_first = self._reply_in(0, strategy, part(progress, 0, 2))
        as_second = self._reply_in(1, strategy, part(progress, 1, 2))
        win_rates = _win_rates((as_first.win_rate, as_second.win_rate), as_first, as_second)
        payoffs = np.where(self._board.actors[:, None] == 0, as_first.payoffs, as_second.payoffs)
        return Reply(win_rates, _Replier(self._board, payoffs))

    def _reply_in(self, seat: int, strategy: Strategy, progress: Progress) -> _SeatReply:
        """The best response in one seat, by policy iteration from greedy play.

        It may steer into situations that were assumed rare, so this repeats until none is found.
        """
        board = self._board
        is_own = board.actors == seat
        bank_probs = np.where(is_own[:, None], scoreboard.greedy_bank_probs(), 0)
        assumed_visits = self._greedy_visits
        while True:
            bank_probs[~is_own] = strategy.bank_probs[~is_own]
            values = board.improve(bank_probs, np.where(is_own, assumed_visits, 0), seat, progress)
            visits, unfinished = board.play(bank_probs, self._options.max_turns)
            is_underrated = visits[:-2] > _REQUERY_RATIO * np.maximum(assumed_visits, NEGLIGIBLE)
            strategy_has_changed = self._requery(strategy, visits, ~is_own)
            if not strategy_has_changed and not (is_own & is_underrated).any():
                break
            assumed_visits = np.maximum(assumed_visits, visits[:-2])

        forced_stops = bank_probs[:, FORCED_STOP:].sum(axis=1)
        truncation_probs = np.where(is_own, forced_stops, strategy.truncation_probs)
        win_rate = float(visits[len(board) + seat])
        # The reply ignores `max_turns`. One that played for a cut-off could gain this much on it.
        dragging = board.chance_of_dragging(bank_probs, seat, self._options.max_turns)
        gain_by_limit = max(min(dragging, 1 - win_rate), 0)
        return _SeatReply(
            win_rate=win_rate,
            error=self._error(visits, truncation_probs, unfinished) + gain_by_limit,
            unfinished=unfinished,
            payoffs=board.payoffs(values, seat),
        )

    def decisions(
        self, strategy: Strategy, other: Strategy, progress: Progress
    ) -> Iterator[Decisions]:
        """The positions in which `strategy` decides against `other`, in chunks.

        It queries the agent again in each situation that arises, and solves that turn beside it.
        """
        board = self._board
        turn = the_turn()
        by_seat = [self._evaluate(strategy, other, seat).visits[:-2] for seat in range(2)]
        own_visits = np.choose(board.actors, by_seat) / 2  # it has each seat in half of its games
        for block in asking.blocks(np.flatnonzero(own_visits > strategy.rarest), progress):
            banked = self._payoffs(board.situations[block], BANKED)
            values = turn.allocate(len(block))
            turn.backup(banked, busted=banked[:, 0], values=values)
            for answers in strategy.ask(block, own_visits[block]):
                nodes, lanes = answers.nodes, answers.lanes
                chances = np.empty((len(answers.batch), 2))
                chances[:, STOP] = banked[lanes, answers.batch.states["turn_brains"]]
                chances[:, ROLL] = values[2 * nodes + 1, lanes]  # row 2n + 1 is node n's roll
                frequencies = answers.visits[nodes, lanes] * own_visits[block[lanes]]
                yield Decisions(answers.batch, frequencies, answers.probabilities, chances)


def _win_rates(by_seat: tuple[float, float], *seats: _Evaluation | _SeatReply) -> WinRates:
    """A player's rates, from how its games go in each seat."""
    error = sum(seat.error for seat in seats) / 2
    if max(seat.unfinished for seat in seats) < NEGLIGIBLE:
        return WinRates(by_seat, error)
    losses = (1 - wins - seat.unfinished for wins, seat in zip(by_seat, seats, strict=True))
    return WinRates(by_seat, error, tuple(losses))


def _first_roll_bust_chance() -> float:
    """The chance that a turn reaches no decision, found by playing a policy that always stops."""
    turn = the_turn()
    never_roll = np.zeros((len(turn.nodes), 1), np.float32)
    visits = turn.allocate(1)
    banks = turn.start_visits(visits)
    turn.propagate(0, never_roll, visits, banks)
    decision_visits = visits[::2]
    return 1 - decision_visits.sum()


class _Replier:
    """The best response as a policy: it plays each turn optimally for that situation's payoffs."""

    def __init__(self, board: Scoreboard, payoffs: np.ndarray) -> None:
        self._board = board
        self._payoffs, self._row_of_situation = scoreboard.distinct(payoffs)

    @functools.cached_property
    def _bits(self) -> np.ndarray:
        """`[distinct payoffs, bytes]`: a bit for each node, where 1 means roll."""
        return the_turn().best_bits(self._payoffs)

    def __call__(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows]`: ROLL or STOP in each game."""
        states = batch.states.take(rows)
        brains = np.minimum(states["turn_brains"], FORCED_STOP)
        nodes = the_turn().node_of[dice_codes(states), brains]
        situations = np.minimum(self._board.find(states), len(self._board) - 1)
        policy_bytes = self._bits[self._row_of_situation[situations], nodes // 8]
        is_roll = (policy_bytes >> (nodes % 8)) & 1 == 1
        return np.where(is_roll & (brains < FORCED_STOP), ROLL, STOP)
