"""Dice of the Undead's implementation of `engine.solver.Solver`.

A game is a chain of rounds, which `rounds.py` solves one at a time. Scores are (ours, theirs). A
*position* is the two boards as a turn begins, and its six rotations form a *family*.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, cast

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.solver import Chart, Decisions, Figure, Probabilities, Reply, WinRates
from zenv.errors import NoSolverError
from zenv.games.undead_dice.numbering import BOARD_COUNT
from zenv.games.undead_dice.options import UndeadDiceOptions
from zenv.games.undead_dice.ring import SIDES
from zenv.games.undead_dice.solver import positions, rounds
from zenv.games.undead_dice.solver.positions import FAMILIES, FAMILY_OF, POSITION_COUNT, TWINS, WON
from zenv.games.undead_dice.solver.rounds import Side, best_play
from zenv.games.undead_dice.solver.turn_limit import THEY_OPEN, WE_OPEN, Scores, TurnLimit
from zenv.games.undead_dice.solver.turns import holdings
from zenv.games.undead_dice.state import ASK_DICE, HANDS, ROLLING
from zenv.support.progress import Progress

FAMILIES_AT_ONCE = 1024
DECISION_CHUNKS = 64  # for each score
NEGLIGIBLE = 1e-9
LARGEST_ERROR = 1e-3
"""A match whose result `max_turns` may move by more than this is refused."""

Pick = Callable[..., np.ndarray] | None
"""`np.fmax.reduce` or `np.fmin.reduce`, to take the best or the worst of a policy's variants."""


class RoundProbs(NamedTuple):
    """Each side's chance of winning a round. Each pair is indexed by WE_OPEN and THEY_OPEN."""

    ours: tuple[float, float]
    theirs: tuple[float, float]


class HandPolicy:
    """An agent's choice of hands at one score: `chances [families, rotations, hands]`.

    The only other choice is between a board's last two spaces, when they are equivalent. The solver
    does not track which one is left, so it bounds the effect on an agent whose policy depends on
    it.
    """

    def __init__(self, chances: np.ndarray) -> None:
        self.chances = chances
        self.longest_round: rounds.Round | None = None
        """Its `TurnLimit.length_of_round` against any opponent, once that is known."""

    def side(self, pick: Pick = None) -> Side:
        """The policy as a `Side`. With `pick`, it adds the variants for the `TWINS` boards."""
        if pick is None:
            return Side([self.chances])
        by_position = np.zeros((POSITION_COUNT, len(HANDS)), self.chances.dtype)
        by_position[FAMILIES] = self.chances
        own, other = positions.boards_of(FAMILIES)
        policies = [self.chances]
        for first, second in ((TWINS[own], other), (own, TWINS[other]), (TWINS[own], TWINS[other])):
            variant = by_position[first * BOARD_COUNT + second]
            if (variant != self.chances).any():
                policies.append(variant)
        return Side(policies, pick)

    @functools.cached_property
    def depends_on_twins(self) -> bool:
        """Whether the policy depends on which of two equivalent last spaces is left."""
        return len(self.side(np.fmax.reduce).policies) > 1

    def worst_case(self) -> Side:
        """The policy as a `Side` that takes whichever of its variants has the highest value."""
        return self.side(np.fmax.reduce if self.depends_on_twins else None)


Strategy = Mapping[Scores, HandPolicy]


class UndeadDiceSolver:
    chart: Chart | None = None

    def __init__(self, setup: Setup) -> None:
        options = cast(UndeadDiceOptions, setup.options)
        self._setup = setup
        self._brains = options.brains
        self._limit = TurnLimit(options.brains, options.max_turns)
        # The scores of an unfinished game. Each comes before those that it leads to.
        self._scores = list(itertools.product(range(self._brains), range(self._brains)))

    def _chain(self, round_probs: Callable[[Scores], RoundProbs], lost: float = 0) -> np.ndarray:
        """`[our score, their score, opener]`: our chance of the game, given that of each round.

        The loser of a round opens the next. With `lost=1`, it is the chance that anybody wins.
        """
        chances = np.full((self._brains + 1, self._brains + 1, 2), float(lost))
        chances[self._brains] = 1
        for ours, theirs in reversed(self._scores):
            we_win, they_win = np.array(round_probs((ours, theirs)))
            after_winning = chances[ours + 1, theirs, THEY_OPEN]
            after_losing = chances[ours, theirs + 1, WE_OPEN]
            chances[ours, theirs] = we_win * after_winning + they_win * after_losing
        return chances

    @functools.cached_property
    def _best_play_chances(self) -> np.ndarray:
        """`[our score, their score, opener]`: our chance of the game when both play optimally."""
        opener_wins = _opener_wins()
        return self._chain(lambda scores: _zero_sum((opener_wins, 1 - opener_wins)))

    def first_seat_win_rate(self) -> float:
        return float(self._best_play_chances[0, 0, WE_OPEN])

    def figures(self, strategy: Strategy | None = None) -> list[Figure]:
        """The opener's chance of a round. There are no figures for a strategy."""
        if strategy:
            return []
        meaning = "the opener wins a round under best play"
        return [Figure("opener_wins_round", meaning, _opener_wins())]

    def win_chances(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows, actions]`: V(round lost) + P(round won | action) * (V(won) - V(lost))."""
        states = batch.states.take(rows)
        masks = batch.masks(rows)
        round_chances = np.full(masks.shape, np.nan)
        round_chances[:, : len(HANDS)] = best_play()["chances"][FAMILY_OF[positions.locate(states)]]
        # In the middle of a turn, all legal actions are equivalent.
        midway = np.flatnonzero(states["stage"] != ASK_DICE)
        roller_wins = _rest_of_turn(states.take(midway))
        is_roller = states["actor"][midway] == states["roller"][midway]
        round_chances[midway] = np.where(is_roller, roller_wins, 1 - roller_wins)[:, None]

        ours, theirs = _scores_of_actor(states)
        if_won = self._best_play_chances[ours + 1, theirs, THEY_OPEN, None]
        if_lost = self._best_play_chances[ours, theirs + 1, WE_OPEN, None]
        return np.where(masks, if_lost + round_chances * (if_won - if_lost), np.nan)

    def study(self, probabilities: Probabilities, rarest: float, progress: Progress) -> Strategy:
        """Query the agent on every position at every score. Equal policies are stored once."""
        asked_families = np.flatnonzero(_has_a_choice())
        chunks = np.array_split(asked_families, math.ceil(len(asked_families) / FAMILIES_AT_ONCE))
        chunks_done = 0
        strategy: dict[Scores, HandPolicy] = {}
        for scores in self._scores:
            chances = np.zeros((*FAMILIES.shape, len(HANDS)), np.float32)
            chances[:, :, 0] = 1  # where there is no choice, hand 0 takes all that is left
            for families in chunks:
                batch = positions.set_up(self._setup, FAMILIES[families].ravel(), scores)
                answers = probabilities(batch, batch.rows)[:, : len(HANDS)]
                chances[families] = answers.reshape(len(families), -1, len(HANDS))
                chunks_done += 1
                progress(chunks_done, len(chunks) * len(self._scores))
            strategy[scores] = _policy_of(chances, known=strategy)
        return strategy

    def win_rates(self, strategy: Strategy, other: Strategy) -> WinRates:
        """How often `strategy` beats `other`, from each seat."""
        evaluate = functools.cache(_evaluate_round)

        def rates(pick: Pick, lost: float = 0) -> np.ndarray:
            def round_probs(scores: Scores) -> RoundProbs:
                ours, theirs = scores
                return evaluate(strategy[ours, theirs], other[theirs, ours], pick)

            return self._chain(round_probs, lost)[0, 0]

        wins = _with_error_bound(rates, strategy, other)
        error = wins.error + self._chance_of_limit(strategy, other)
        finished = rates(None, lost=1)
        if finished.min() > 1 - NEGLIGIBLE:
            return WinRates(wins.by_seat, error)
        return WinRates(wins.by_seat, error, losses=tuple((finished - wins.by_seat).tolist()))

    def best_reply(self, strategy: Strategy, progress: Progress) -> Reply:
        """The best response. It never stalls, so it maximises the chance of each round."""
        # `_with_error_bound` goes through the scores once, or three times if it needs the bounds.
        round_count = len(self._scores) * (3 if _any_depends_on_twins(strategy) else 1)
        round_numbers = itertools.count(1)

        @functools.cache
        def reply_to(policy: HandPolicy, pick: Pick) -> rounds.Round:
            return rounds.play(Side(), policy.side(pick))

        def rates(pick: Pick) -> np.ndarray:
            def round_probs(scores: Scores) -> RoundProbs:
                progress(next(round_numbers), round_count)
                ours, theirs = scores
                return _zero_sum(reply_to(strategy[theirs, ours], pick).opening)

            return self._chain(round_probs)[0, 0]

        win_rates = _with_error_bound(rates, strategy)
        hands = np.zeros((self._brains, self._brains, POSITION_COUNT), np.uint8)
        for ours, theirs in self._scores:
            hands[ours, theirs, FAMILIES] = reply_to(strategy[theirs, ours], None).choices
        error = win_rates.error + self._gain_by_limit(strategy, win_rates.mean)
        return Reply(win_rates._replace(error=error), functools.partial(_choose_by_lookup, hands))

    def _longest_rounds(self, strategy: Strategy) -> list[rounds.Round]:
        """The `length_of_round` at each score, against an opponent who drags it out."""
        lengths = []
        for policy in strategy.values():
            if policy.longest_round is None:
                policy.longest_round = self._limit.length_of_round(Side(), policy.worst_case())
            lengths.append(policy.longest_round)
        return lengths

    def _gain_by_limit(self, strategy: Strategy, win_rate: float) -> float:
        """How far the best score against `strategy` can be from the unlimited `win_rate`."""
        lengths = self._longest_rounds(strategy)
        gain = self._limit.chance_of_long_game(lengths)
        if any(length.can_be_slow for length in lengths):
            most = self._limit.most_by_stalling(
                lambda scores: (Side(), strategy[scores[1], scores[0]].worst_case())
            )
            gain += max(most - win_rate, 0)
        return min(gain, 1)

    def _chance_of_limit(self, strategy: Strategy, other: Strategy) -> float:
        """A bound on the chance that a game meets `max_turns`, other than by stalling for ever."""
        for each in (other, strategy):  # it is enough that one of them keeps any game short
            lengths = self._longest_rounds(each)
            chance = self._limit.chance_of_long_game(lengths)
            if chance < NEGLIGIBLE and not any(length.can_be_slow for length in lengths):
                return chance

        def sides(scores: Scores) -> tuple[Side, Side]:
            return strategy[scores].worst_case(), other[scores[1], scores[0]].worst_case()

        lengths = [self._limit.length_of_round(*sides(scores)) for scores in self._scores]
        chance = self._limit.chance_of_long_game(lengths)
        if any(length.can_be_slow for length in lengths):
            chance += self._limit.chance_of_slow_game(sides)
        if chance > LARGEST_ERROR:
            raise NoSolverError(
                "these agents play so slowly that max_turns may decide their games, and the solver "
                "leaves that limit out. Raise max_turns, or play the games with `zenv eval`"
            )
        return chance

    def decisions(
        self, strategy: Strategy, other: Strategy, progress: Progress
    ) -> Iterator[Decisions]:
        """The positions in which `strategy` chooses a hand against `other`, score by score."""
        self._chance_of_limit(strategy, other)  # refuses games that the limit may decide
        evaluate = functools.cache(_evaluate_round)
        # [our score, their score, opener]: the chance that a game has such a round
        openings = np.zeros((self._brains + 1, self._brains + 1, 2))
        openings[0, 0] = 0.5
        for done, (ours, theirs) in enumerate(self._scores, 1):
            our_policy, their_policy = strategy[ours, theirs], other[theirs, ours]
            won, lost = np.array(evaluate(our_policy, their_policy)) @ openings[ours, theirs]
            openings[ours + 1, theirs, THEY_OPEN] += won
            openings[ours, theirs + 1, WE_OPEN] += lost
            visits = rounds.visits(our_policy.chances, their_policy.chances, openings[ours, theirs])
            yield from self._list_decisions(visits, our_policy.chances, (ours, theirs))
            progress(done, len(self._scores))

    def _list_decisions(
        self, visits: np.ndarray, policy: np.ndarray, scores: Scores
    ) -> Iterator[Decisions]:
        """Yield the positions with a choice and `visits [families, rotations]` above 0, in chunks.

        The rotations in which the policy is as in a family's first are merged into that one.
        """
        is_like_first = (policy == policy[:, :1]).all(axis=2)
        merged = np.where(is_like_first, 0, visits)
        merged[:, 0] = visits.sum(axis=1, where=is_like_first)
        merged[~_has_a_choice()] = 0
        for chunk in np.array_split(np.argwhere(merged > 0), DECISION_CHUNKS):
            families, rotations = chunk.T
            batch = positions.set_up(self._setup, FAMILIES[families, rotations], scores)
            probabilities = np.zeros((len(batch), len(self._setup.action_names)))
            probabilities[:, : len(HANDS)] = policy[families, rotations]
            yield Decisions(
                batch,
                frequencies=merged[families, rotations],
                probabilities=probabilities,
                win_chances=self.win_chances(batch, batch.rows),
            )


def _has_a_choice() -> np.ndarray:
    """`[families]`: whether the supply holds a full hand, so that the mover is asked."""
    return holdings()[:, 0] < len(HANDS)


def _policy_of(chances: np.ndarray, known: Strategy) -> HandPolicy:
    """A policy with these chances: an equal one of `known`, or else a new one."""
    is_deterministic = (chances.max(axis=2) == 1).all()
    if is_deterministic:
        chances = chances > 0  # a quarter of the memory
    for policy in known.values():
        if np.array_equal(policy.chances, chances):
            return policy
    return HandPolicy(chances)


def _scores_of_actor(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The actor's score and its opponent's, each `[states]`."""
    rows = np.arange(len(states))
    actors = states["actor"]
    return states["scores"][rows, actors], states["scores"][rows, 1 - actors]


def _choose_by_lookup(hands: np.ndarray, batch: Batch, rows: np.ndarray) -> np.ndarray:
    """`[rows]`: the hand in `hands [our score, their score, positions]`, or else any answer."""
    states = batch.states.take(rows)
    ours, theirs = _scores_of_actor(states)
    chosen_hands = hands[ours, theirs, positions.locate(states)]
    first_legal = batch.masks(rows).argmax(axis=1)
    return np.where(states["stage"] == ASK_DICE, chosen_hands, first_legal)


def _opener_wins() -> float:
    """The chance that the player who moves first wins a round, when both play optimally."""
    return float(np.nanmax(best_play()["chances"][0]))


def _zero_sum(ours: tuple[float, float]) -> RoundProbs:
    """Both sides' chances of a round that somebody always wins, from ours."""
    return RoundProbs(ours, theirs=(1 - ours[WE_OPEN], 1 - ours[THEY_OPEN]))


def _evaluate_round(ours: HandPolicy, theirs: HandPolicy, pick: Pick = None) -> RoundProbs:
    """Evaluate one round. If it can stall, their chance is not 1 - ours, and is solved too."""
    played = rounds.play(ours.side(pick), theirs.side(pick))
    our_chances = played.opening
    if not played.can_stall:
        return _zero_sum(our_chances)
    if_they_open, if_we_open = rounds.play(theirs.side(pick), ours.side(pick)).opening
    their_chances = (
        min(if_we_open, 1 - our_chances[WE_OPEN]),
        min(if_they_open, 1 - our_chances[THEY_OPEN]),
    )
    return RoundProbs(our_chances, their_chances)


def _any_depends_on_twins(*strategies: Strategy) -> bool:
    return any(policy.depends_on_twins for strategy in strategies for policy in strategy.values())


def _with_error_bound(rates: Callable[[Pick], np.ndarray], *strategies: Strategy) -> WinRates:
    """`rates(None)`, with the most that the choice between equivalent spaces could change it.

    `rates` gives our chance of the game from each seat.
    """
    first, second = rates(None).tolist()
    error = 0.0
    if _any_depends_on_twins(*strategies):
        mean = (first + second) / 2
        best_case = float(rates(np.fmax.reduce).mean())
        worst_case = float(rates(np.fmin.reduce).mean())
        error = max(abs(best_case - mean), abs(worst_case - mean))
    return WinRates((first, second), error)


def _rest_of_turn(states: np.ndarray, rolls: np.ndarray | None = None) -> np.ndarray:
    """`[states]`: the roller's optimal chance of the round, from the middle of its turn.

    States that wait for a roll take `rolls [states]`. Later rolls are averaged over, by recursion.
    `states` is played on in place.
    """
    if rolls is None:
        rolls = np.zeros(len(states), np.int64)
    next_positions = np.empty(len(states), np.int64)
    positions.kernels().play_on(states, rolls, next_positions)

    opponents_board, rollers_board = positions.boards_of(next_positions)
    opponent_wins = np.nanmax(best_play()["chances"][FAMILY_OF[next_positions]], axis=1)
    chances = 1 - opponent_wins
    chances[opponents_board == WON] = 0
    chances[rollers_board == WON] = 1
    for row in np.flatnonzero(states["stage"] == ROLLING):
        every_roll = np.arange(SIDES ** int(states["held"][row]))
        copies = states.take(np.full(len(every_roll), row))
        chances[row] = _rest_of_turn(copies, every_roll).mean()
    return chances
