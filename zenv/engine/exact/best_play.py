"""Best play for all seats of a small game: finding it, proving it, and looking it up."""

import functools

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.endings import Outcome
from zenv.engine.exact.exploring import Plan
from zenv.engine.exact.identity import field_mask, find_keys, find_views, identities, viewer_for
from zenv.engine.exact.iteration import Objective
from zenv.engine.exact.proofs import Doubt, Play, Prover
from zenv.engine.exact.turn_limit import TOLERANCE
from zenv.engine.setup import Setup
from zenv.engine.solution_cache import Arrays

ODD_OUTCOMES = (Outcome.DRAW, Outcome.SHARED_WIN, Outcome.CUT_OFF)
"""Those that make a score differ from a win rate."""
ROUNDING = 1e-9  # a smaller chance is no chance at all


class BestPlay:
    """Best play on one graph, of a team or of two rivals."""

    def __init__(self, prover: Prover) -> None:
        self.prover = prover
        self.graph = prover.graph
        iteration = prover.iteration
        self.policy = iteration.blank_policy()
        self.values = iteration.best_play(iteration.sides(), self.policy)
        """`[nodes]`: seat 0's."""
        self.proof = prover.prove(iteration.sides(), self.policy, self.values)

    @property
    def doubt(self) -> Doubt:
        return self.proof.doubt

    def chances(self) -> np.ndarray:
        """`[nodes, actions]`: the actor's expected score after each action; NaN if illegal."""
        graph = self.graph
        first_seats = graph.expected(self.values) + Objective.score(graph.setup, 0).if_cut_off
        is_first_side = graph.setup.is_team | (graph.actors == 0)
        chances = np.where(is_first_side[:, None], first_seats, 1 - first_seats).clip(0, 1)
        chances[~graph.legal] = np.nan
        return chances

    @functools.cached_property
    def action_gaps(self) -> np.ndarray:
        """`[nodes]`: the largest error of its `chances`, while the limit is far."""
        return self.graph.expected(self.proof.gaps).max(axis=1)

    @functools.cached_property
    def turns_needed(self) -> np.ndarray:
        """`[nodes]`: how many turns must be left for its `chances` to hold."""
        graph = self.graph
        needed = np.zeros(len(graph.nodes), np.float32)
        if len(graph.turns_left):
            edges = self.prover.iteration.edges
            by_edge = self.proof.turns_needed.astype(np.float32)[edges.targets]
            by_edge += graph.moves.turns
            first_edges = edges.starts[: -1 : graph.legal.shape[1]][graph.has_moves]
            needed[graph.has_moves] = np.maximum.reduceat(by_edge, first_edges)
        return needed

    def arrays(self) -> Arrays:
        """What a `Lookup` needs."""
        graph = self.graph
        positions = graph.positions
        by_identity = positions[np.argsort(graph.identities[positions])]
        by_view = positions[np.argsort(graph.views[positions])]
        return {
            "plan": np.array([graph.plan.margin, graph.plan.counts_turns]),
            "mask": field_mask(graph.setup.dtype, graph.fields),
            "identities": graph.identities[by_identity],
            "chances": self.chances()[by_identity],
            "is_proved": (self.action_gaps <= TOLERANCE)[by_identity],
            "turns_needed": self.turns_needed[by_identity],
            "views": graph.views[by_view],
            "best": self.policy.argmax(axis=1).astype(np.int32)[by_view],
        }

    def summary(self) -> Arrays:
        """Seat 0's `rates` (wins, losses and their error), and its chances of `ODD_OUTCOMES`."""
        play = Play(self.prover, self.policy, self.proof)
        rates = play.win_rates(0, self.values)
        odd_outcomes = np.zeros(len(ODD_OUTCOMES))
        if abs(rates.score - rates.mean) > ROUNDING:
            odd_outcomes[:] = [play.mean(self._chance_of(outcome)) for outcome in ODD_OUTCOMES]
        losses = 1 + rates.mean - 2 * rates.score
        return {
            "rates": np.array([rates.mean, losses, play.doubt.total]),
            "odd_outcomes": odd_outcomes,
        }

    def _chance_of(self, outcome: Outcome) -> Objective:
        return Objective.of(self.graph.setup, lambda results: results.outcomes[:, 0] == outcome)


class BestPlayFromRoots(BestPlay):
    """Best play from some given positions, in each of which every action's value is wanted."""

    @property
    def doubt(self) -> Doubt:
        graph = self.graph
        frontier = float(self.action_gaps[graph.roots].max())
        if frontier > TOLERANCE and len(graph.frontier):
            return Doubt(frontier)
        is_late = (
            len(graph.turns_left) and (self.turns_needed[graph.roots] > graph.turns_left).any()
        )
        return Doubt(frontier, limit=float(is_late))


class Lookup:
    """The `arrays` of best play, by position."""

    def __init__(self, setup: Setup, arrays: Arrays) -> None:
        self.arrays = arrays
        margin, counts_turns = arrays["plan"].tolist()
        self.plan = Plan(margin, bool(counts_turns))
        in_mask = [name for name in setup.dtype.names or () if self._holds(setup, name)]
        self.fields = frozenset(in_mask)
        """Those that tell its records apart."""
        self._viewer = viewer_for(setup, sees_turn=self.plan.counts_turns)

    def _holds(self, setup: Setup, name: str) -> bool:
        return bool((field_mask(setup.dtype, [name]) & self.arrays["mask"]).any())

    def best_actions(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """`[rows]`: best play, which goes by the view alone; or -1 for an unknown view."""
        places = find_views(self.arrays["views"], batch, rows, self._viewer)
        return _take(self.arrays["best"], places, -1).astype(np.int64)

    def chances(
        self, games: Batch, only_proved: bool = True, minds_limit: bool = False
    ) -> np.ndarray:
        """`[games, actions]`: as for `BestPlay`; but all NaN for a record that is unknown.

        With `minds_limit`, so is one that has too few turns left.
        """
        arrays = self.arrays
        places = find_keys(arrays["identities"], identities(games, arrays["mask"]))
        if only_proved:
            places[~_take(arrays["is_proved"], places, False)] = -1
        if minds_limit and games.setup.blank[0].max_turns:
            turns_left = games.states["max_turns"] - games.states["turns"]
            places[_take(arrays["turns_needed"], places, 0) > turns_left] = -1
        return _take(arrays["chances"], places, np.nan)


def _take(array: np.ndarray, places: np.ndarray, missing: float) -> np.ndarray:
    """`array[places]`, with `missing` where a place is -1."""
    found = np.full((len(places), *array.shape[1:]), missing, array.dtype)
    found[places >= 0] = array[places[places >= 0]]
    return found
