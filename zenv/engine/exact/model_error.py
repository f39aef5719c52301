"""How far a model's two simplifications, its frontier and its lack of a limit, can mislead."""

import numpy as np

from zenv.engine.exact.best_play import BestPlay
from zenv.engine.exact.exploring import GameGraph
from zenv.engine.exact.iteration import Iteration, Objective, Side
from zenv.engine.exact.proofs import UNLIKELY, Doubt, Prover
from zenv.support.progress import Progress

ROUNDS_OF_REPLIES = 3


def doubt_of_model(graph: GameGraph, progress: Progress) -> Doubt:
    """A bound on the error in the values of best play, for the graph's own reward."""
    if not len(graph.frontier) and not len(graph.turns_left):
        return Doubt()
    prover = Prover(Iteration(graph, progress))
    setup = graph.setup
    if graph.plan.reward == "shaped" and setup.game.shaped:
        return _doubt_of_shaped(prover)
    if setup.is_team or setup.players == 2:
        return BestPlay(prover).doubt
    return _doubt_of_replies(prover)


def _at_random(iteration: Iteration) -> np.ndarray:
    """The policy that makes any legal move."""
    legal = iteration.graph.legal
    return legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)


def _doubt_of_replies(prover: Prover) -> Doubt:
    """Three or more rivals have no one best play. So they take turns to reply to each other."""
    iteration = prover.iteration
    policy = _at_random(iteration)
    for side in iteration.sides() * (ROUNDS_OF_REPLIES - 1):
        iteration.guess([side], policy)
    doubts = []
    for side in iteration.sides():
        values = iteration.best_play([side], policy)
        doubts.append(prover.prove([side], policy, values).doubt)
    return Doubt.worst(*doubts)


def _doubt_of_shaped(prover: Prover) -> Doubt:
    """A shaped reward has no bounds, so no play at all may be likely to reach the frontier.

    The limit does no harm if no play meets it, or if more turns would add to nobody's best return.
    """
    graph, iteration = prover.graph, prover.iteration
    policy = _at_random(iteration)
    everybody = Side(Objective.nothing(), graph.actors >= 0)
    frontier = prover.chance_of_frontier(everybody, policy)
    overrun = prover.chance_of_limit(everybody, policy)
    if overrun <= UNLIKELY:
        return Doubt(frontier, overrun)

    seats = [iteration.seat(seat) for seat in range(graph.setup.players)]
    for seat, side in list(enumerate(seats)) * ROUNDS_OF_REPLIES:
        iteration.guess([side], policy, graph.moves.rewards[:, :, seat])
    limit = 0.0
    for seat, side in enumerate(seats):
        countdown = prover.limit.count_down(side, policy, paid_seat=seat)
        # No later turn changes a value by more than the last one did.
        change = countdown.last_change * graph.turns_left[0] if countdown else 1.0
        limit = max(limit, float(change))
    return Doubt(frontier, limit)
