"""Dice of the Undead's implementation of `engine.solver.Solver`. Scores are (ours, theirs)."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import cast

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.solver import Chart, Decisions, Figure, Probabilities, Reply, WinRates
from zenv.games.undead_dice.numbering import BOARD_COUNT
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.solver import positions, rounds
from zenv.games.undead_dice.solver.positions import FAMILIES, FAMILY_OF, POSITION_COUNT, TWINS, WON
from zenv.games.undead_dice.solver.rounds import Side, best_play
from zenv.games.undead_dice.solver.turns import holdings
from zenv.games.undead_dice.state import ASK_DICE, HANDS, ROLLING
from zenv.support.progress import Progress

FAMILIES_AT_ONCE = 1024

Scores = tuple[int, int]
Pick = Callable[..., np.ndarray] | None  # see `Side.pick`
RoundProbs = tuple[tuple[float, float], tuple[float, float]]
"""`[winner, opener]`: the chance that we (0) or they (1) win a round, by who moves first."""


class HandPolicy:
    """An agent's choice of hands at one score: `chances [families, rotations, hands]`.

    The only other choice is between a board's last two spaces, when they are equivalent. The solver
    does not track which one is left, so it bounds the effect on an agent whose policy depends on
    it.
    """

    def __init__(self, chances: np.ndarray) -> None:
        self.chances = chances

    def side(self, pick: Pick = None) -> Side:
        """The policy as a `Side`. With `pick`, it adds the variants for the `TWINS` boards."""
        if pick is None:
            return Side([self.chances])
        by_position = np.zeros((POSITION_COUNT, len(HANDS)), self.chances.dtype)
        by_position[FAMILIES] = self.chances
        own, other = positions.boards_of(FAMILIES)
        pairs = (TWINS[own], other), (own, TWINS[other]), (TWINS[own], TWINS[other])
        variants = (by_position[first * BOARD_COUNT + second] for first, second in pairs)
        return Side([self.chances, *(v for v in variants if (v != self.chances).any())], pick)

    @functools.cached_property
    def depends_on_twins(self) -> bool:
        """Whether the policy depends on which of two equivalent last spaces is left."""
        return len(self.side(np.fmax.reduce).policies) > 1


Strategy = Mapping[Scores, HandPolicy]


class UndeadDiceSolver:
    chart: Chart | None = None

    def __init__(self, setup: Setup) -> None:
        options = cast(UndeadDiceOptions, setup.options)
        self._setup, self._brains = setup, options.brains
        self._scores: list[Scores] = [(x, y) for x, y in np.ndindex(self._brains, self._brains)]

    def _chain(self, round_probs: Callable[[Scores], RoundProbs]) -> np.ndarray:
        """`[our score, their score, opener]`: our chance of winning. A loser opens next."""
        chances = np.zeros((self._brains + 1, self._brains + 1, 2))
        chances[self._brains] = 1
        for x, y in reversed(self._scores):
            won, lost = np.array(round_probs((x, y)))
            chances[x, y] = won * chances[x + 1, y, 1] + lost * chances[x, y + 1, 0]
        return chances

    @functools.cached_property
    def _best(self) -> np.ndarray:
        opener = _opener_wins()
        return self._chain(lambda scores: _zero_sum((opener, 1 - opener)))

    def first_seat_win_rate(self) -> float:
        return float(self._best[0, 0, 0])

    def figures(self, strategy: Strategy | None = None) -> list[Figure]:
        meaning = "the opener wins a round under best play"
        return [] if strategy else [Figure("opener_wins_round", meaning, _opener_wins())]

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows, actions]`: V(round lost) + P(round won | action) * (V(won) - V(lost))."""
        states, masks = batch.states.take(rows), batch.masks(rows)
        of_round = np.full(masks.shape, np.nan)
        of_round[:, : len(HANDS)] = best_play()["chances"][FAMILY_OF[positions.locate(states)]]
        midway = np.flatnonzero(states["stage"] != ASK_DICE)
        rollers = _rest_of_turn(states.take(midway))
        is_roller = states["actor"][midway] == states["roller"][midway]
        of_round[midway] = np.where(is_roller, rollers, 1 - rollers)[:, None]
        each = np.arange(len(states))
        x, y = states["scores"][each, states["actor"]], states["scores"][each, 1 - states["actor"]]
        won, lost = self._best[x + 1, y, 1, None], self._best[x, y + 1, 0, None]
        return np.where(masks, lost + of_round * (won - lost), np.nan)

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> Strategy:
        """Query the agent on every position at every score. Equal policies are stored once."""
        strategy: dict[Scores, HandPolicy] = {}
        asked = np.flatnonzero(holdings()[:, 0] < len(HANDS))
        pieces = np.array_split(asked, -(-len(asked) // FAMILIES_AT_ONCE))
        done = itertools.count(1)
        for scores in self._scores:
            chances = np.zeros((*FAMILIES.shape, len(HANDS)), np.float32)
            chances[:, :, 0] = 1
            for piece in pieces:
                batch = positions.set_up(self._setup, FAMILIES[piece].ravel(), scores)
                answers = probabilities(batch, batch.rows)[:, : len(HANDS)]
                chances[piece] = answers.reshape(len(piece), -1, len(HANDS))
                progress(next(done), len(pieces) * len(self._scores))
            compact = chances > 0 if (chances.max(axis=2) == 1).all() else chances
            known = (h for h in strategy.values() if np.array_equal(h.chances, compact))
            strategy[scores] = next(known, None) or HandPolicy(compact)
        return strategy

    def win_rates(self, strategy: Strategy, other: Strategy) -> WinRates:
        def rates(pick: Pick) -> np.ndarray:
            evaluate = functools.cache(functools.partial(_evaluate_round, pick=pick))
            return self._chain(lambda scores: evaluate(strategy[scores], other[scores[::-1]]))[0, 0]

        return _with_error_bound(rates, strategy, other)

    def best_reply(self, strategy: Strategy, progress: Progress) -> Reply:
        """The best response. It never stalls, so it maximises the chance of each round."""

        @functools.cache
        def answer(policy: HandPolicy, pick: Pick) -> rounds.Round:
            return rounds.play(Side(), policy.side(pick))

        def rates(pick: Pick) -> np.ndarray:
            def round_probs(scores: Scores) -> RoundProbs:
                progress(
                    next(done), len(self._scores) * (3 if _any_depends_on_twins(strategy) else 1)
                )
                return _zero_sum(answer(strategy[scores[::-1]], pick).opening)

            return self._chain(round_probs)[0, 0]

        def choose(batch: Batch, rows: np.ndarray) -> np.ndarray:
            states = batch.states.take(rows)
            x, y = np.take_along_axis(states["scores"], states["actor"][:, None] ^ [0, 1], 1).T
            chosen = hands[x, y, positions.locate(states)]
            return np.where(states["stage"] == ASK_DICE, chosen, batch.masks(rows).argmax(axis=1))

        done = itertools.count(1)
        win_rates = _with_error_bound(rates, strategy)
        hands = np.zeros((self._brains, self._brains, POSITION_COUNT), np.uint8)
        for x, y in self._scores:
            hands[x, y, FAMILIES] = answer(strategy[y, x], None).choices
        return Reply(win_rates, choose)

    def decisions(
        self, strategy: Strategy, other: Strategy, progress: Progress
    ) -> Iterator[Decisions]:
        """Rotations of a position on which the policy agrees are merged into one decision."""
        evaluate = functools.cache(_evaluate_round)
        openings = np.zeros((self._brains + 1, self._brains + 1, 2))
        openings[0, 0] = 0.5
        for done, (x, y) in enumerate(self._scores, 1):
            ours, theirs = strategy[x, y], other[y, x]
            won, lost = np.array(evaluate(ours, theirs)) @ openings[x, y]
            openings[x + 1, y, 1] += won
            openings[x, y + 1, 0] += lost
            visits = rounds.visits(ours.chances, theirs.chances, openings[x, y])
            yield from self._list_decisions(visits, ours.chances, (x, y))
            progress(done, len(self._scores))

    def _list_decisions(
        self, visits: np.ndarray, policy: np.ndarray, scores: Scores
    ) -> Iterator[Decisions]:
        """Yield the positions with `visits [families, rotations]` above 0, in 64 chunks."""
        alike = (policy == policy[:, :1]).all(axis=2)
        visits, merged = np.where(alike, 0, visits), visits.sum(axis=1, where=alike)
        visits[:, 0] = merged
        visits[holdings()[:, 0] >= len(HANDS)] = 0
        for piece in np.array_split(np.argwhere(visits > 0), 64):
            at = tuple(piece.T)
            batch = positions.set_up(self._setup, FAMILIES[at], scores)
            probabilities = np.zeros((len(batch), len(self._setup.action_names)))
            probabilities[:, : len(HANDS)] = policy[at]
            yield Decisions(batch, visits[at], probabilities, self.win_chances(batch, batch.rows))


def _opener_wins() -> float:
    return float(np.nanmax(best_play()["chances"][0]))


def _zero_sum(ours: tuple[float, float]) -> RoundProbs:
    """Complete our chances of a round that somebody always wins."""
    return ours, (1 - ours[0], 1 - ours[1])


def _evaluate_round(ours: HandPolicy, theirs: HandPolicy, pick: Pick = None) -> RoundProbs:
    """Evaluate one round. If it can stall, their chance is not 1 - ours, and is solved too."""
    played = rounds.play(ours.side(pick), theirs.side(pick))
    if not played.can_stall:
        return _zero_sum(played.opening)
    they_open, we_open = rounds.play(theirs.side(pick), ours.side(pick)).opening
    return played.opening, (
        min(we_open, 1 - played.opening[0]),
        min(they_open, 1 - played.opening[1]),
    )


def _any_depends_on_twins(*strategies: Strategy) -> bool:
    return any(policy.depends_on_twins for strategy in strategies for policy in strategy.values())


def _with_error_bound(rates: Callable[[Pick], np.ndarray], *strategies: Strategy) -> WinRates:
    """`rates(None)`, with the most that the choice between equivalent spaces could change it."""
    first, second = rates(None).tolist()
    picks = (np.fmax.reduce, np.fmin.reduce) if _any_depends_on_twins(*strategies) else ()
    errors = (abs(float(rates(pick).mean()) - (first + second) / 2) for pick in picks)
    return WinRates((first, second), max(errors, default=0.0))


def _rest_of_turn(states: np.ndarray, rolls: np.ndarray | None = None) -> np.ndarray:
    """`[states]`: the roller's optimal chance of the round, averaging over the rolls to come."""
    following = np.empty(len(states), np.int64)
    positions.kernels().play_on(states, following * 0 if rolls is None else rolls, following)
    other, own = positions.boards_of(following)
    onward = 1 - np.nanmax(best_play()["chances"][FAMILY_OF[following]], axis=1)
    chances = np.where(own == WON, 1, np.where(other == WON, 0, onward))
    for i in np.flatnonzero(states["stage"] == ROLLING):
        every = np.arange(6 ** int(states["held"][i]))
        chances[i] = _rest_of_turn(states.take(np.full(len(every), i)), every).mean()
    return chances
