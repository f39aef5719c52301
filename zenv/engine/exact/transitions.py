"""Everything that one move can lead to, as views and rewards: `zenv.transitions`."""

from typing import NamedTuple

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import derive
from zenv.engine.endings import RUNNING
from zenv.engine.exact.identity import field_mask, identities
from zenv.engine.exact.interface import FEWEST_TURNS
from zenv.engine.exact.outcomes import fields_of_outcomes, looks, outcomes_of
from zenv.engine.view import View
from zenv.errors import NoSolverError, ZenvError
from zenv.support.checking import choice
from zenv.support.entry_points import entry_point
from zenv.support.wording import brief

MOST_PAIRS = 200
"""Two outcomes are kept apart if proving them alike takes more pairs of records than this."""
MOST_WORK = 2_000_000
"""So are all that remain, once the proofs for one move have listed so many outcomes."""
_WORK_PER_MOVE = 200  # listing a move costs as much as so many outcomes


class Transition(NamedTuple):
    """One outcome of a move."""

    probability: float
    view: View | None
    """That of the next player to act, or None if the game is over."""
    rewards: tuple[float, ...]
    """For each seat."""
    actor: int | None
    """The seat of that player."""


class _Outcomes(NamedTuple):
    games: Batch
    chances: np.ndarray  # [games]
    rewards: np.ndarray  # [games, players]
    looks: np.ndarray  # [games]


@entry_point
def transitions(view: View, action: int | str, reward: str = "win") -> list[Transition]:
    """List every position that an action can lead to, the likeliest first.

    The probabilities are exact. Where chance can go on without end, less than 1e-12 is left out.
    Outcomes that look alike are listed apart if they may go on differently.

    Args:
        action: A legal action's number or name.
        reward: `win` or `shaped`.

    Raises:
        NoSolverError: If cards are hidden, or the move has more than a million paths of chance.
    """
    if not isinstance(view, View):
        raise ZenvError(f"{brief(view)} is not a View; zenv.position makes one from fields")
    root = view.world()
    shaped = choice("reward", reward, ("win", "shaped")) == "shaped"
    number = root.setup.check_action(action)
    if not len(root.running()):
        raise ZenvError("the game is over")
    root.require_legal(root.rows, np.array([number]))
    root.collect_rewards(root.rows, shaped)  # discard what was earned before this move

    outcomes = _list(root, number, shaped)
    if root.setup.game.view_is_complete:
        return _as_transitions(outcomes, _group_by_view(outcomes))
    return _as_transitions(outcomes, _Prover(outcomes, shaped).group())


def _list(root: Batch, action: int, shaped: bool) -> _Outcomes:
    games, chances = outcomes_of(root, action)
    rewards = games.collect_rewards(games.rows, shaped)
    return _Outcomes(games, chances, rewards, looks(games, rewards))


def _group_by_view(outcomes: _Outcomes) -> np.ndarray:
    """`[games]`: the first row that looks like each, and near the limit has as many turns left."""
    states = outcomes.games.states
    turns_left = np.clip(states["max_turns"] - states["turns"], 0, FEWEST_TURNS)
    turns_left[states["ending"] != RUNNING] = 0
    groups = np.unique_all(derive(outcomes.looks, turns_left))
    return groups.indices[groups.inverse_indices]


class _Prover:
    """Groups the outcomes that look alike, and are proved to go on alike for ever."""

    def __init__(self, outcomes: _Outcomes, shaped: bool) -> None:
        self._outcomes = outcomes
        self._shaped = shaped
        setup = outcomes.games.setup
        self._mask = field_mask(setup.dtype, fields_of_outcomes(setup))
        self._work = 0

    def group(self) -> np.ndarray:
        """`[games]`: the first row of each one's group."""
        games = self._outcomes.games
        groups = games.rows.copy()
        firsts_by_look: dict[int, list[int]] = {}
        for row, look in enumerate(self._outcomes.looks.tolist()):
            firsts = firsts_by_look.setdefault(look, [])
            twin = next((first for first in firsts if self._are_alike(first, row)), None)
            if twin is None:
                firsts.append(row)
            else:
                groups[row] = twin
        return groups

    def _are_alike(self, first: int, second: int) -> bool:
        """Whether the outcomes in two rows, which look alike, can be listed as one."""
        games = self._outcomes.games
        if games.states["ending"][first] != RUNNING:
            return True
        return self._work < MOST_WORK and self._go_on_alike(games.take(np.array([first, second])))

    def _go_on_alike(self, pair: Batch) -> bool:
        """Whether all play looks the same from both of two games: a search for a bisimulation."""
        unvisited = [pair]
        seen = {tuple(identities(pair, self._mask).tolist())}
        while unvisited:
            pair = unvisited.pop()
            for action in np.flatnonzero(pair.masks(pair.rows)[0]).tolist():
                successors = self._step(pair, action)
                if successors is None:
                    return False
                unvisited += [each for keys, each in successors.items() if keys not in seen]
                seen.update(successors)
            if len(seen) > MOST_PAIRS:
                return False
        return True

    def _step(self, pair: Batch, action: int) -> dict[tuple[int, ...], Batch] | None:
        """The pairs that still differ after an action, by identities; None if that is visible."""
        try:
            first = _list(pair.take(pair.rows[:1]), action, self._shaped)
            second = _list(pair.take(pair.rows[1:]), action, self._shaped)
        except NoSolverError:
            return None
        self._work += 2 * (_WORK_PER_MOVE + len(first.games))
        if not np.array_equal(first.looks, second.looks):
            return None
        if not np.array_equal(first.chances, second.chances):
            return None
        keys = np.column_stack([identities(each.games, self._mask) for each in (first, second)])
        differing = first.games.running(np.flatnonzero(keys[:, 0] != keys[:, 1]))
        if len(differing) > MOST_PAIRS:
            return None
        setup = pair.setup
        states = np.stack([first.games.states, second.games.states], axis=1, dtype=setup.dtype)
        return {tuple(keys[row].tolist()): Batch(setup, states[row]) for row in differing}


def _as_transitions(outcomes: _Outcomes, groups: np.ndarray) -> list[Transition]:
    """A transition for each group, the likeliest first. `groups [games]` are their first rows."""
    games = outcomes.games
    group_chances = np.bincount(groups, outcomes.chances)
    first_rows = np.unique(groups)
    rows = first_rows[np.argsort(-group_chances[first_rows], kind="stable")]

    probabilities = group_chances[rows].tolist()
    views = games.views(rows)
    payments = outcomes.rewards[rows].tolist()
    actors = games.states["actor"][rows].tolist()
    is_running = (games.states["ending"][rows] == RUNNING).tolist()
    return [
        Transition(
            probability=probabilities[i],
            view=views[i] if is_running[i] else None,
            rewards=tuple(payments[i]),
            actor=actors[i] if is_running[i] else None,
        )
        for i in range(len(rows))
    ]
