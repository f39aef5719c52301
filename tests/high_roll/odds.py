"""The true odds of High Roll, in plain Python that shares nothing with zenv."""

import itertools
import math
from collections import Counter
from typing import NamedTuple

from tests.high_roll.flawed import Flaw

FORFEITS = "forfeits"


class Ending(NamedTuple):
    """One way in which a game can end. `outcomes` and `scores` go by seat."""

    name: str
    outcomes: tuple[str, ...]
    scores: tuple[float, ...]


def faces_of(agent):
    """The chance of each face that `keep-N` takes, or that such a bot with a `Flaw` forfeits."""
    if isinstance(agent, Flaw):
        sound = faces_of(agent.agent)
        return {face: (1 - agent.chance) * sound[face] for face in sound} | {FORFEITS: agent.chance}
    least = int(agent.removeprefix("keep-"))
    return {face: (face >= least) / 6 + (least - 1) / 36 for face in range(1, 7)}


def endings(seating, is_team, ties="again", mark=4, max_turns=1000):
    """The chance of each `Ending`, with these agents in the seats."""
    seats = len(seating)
    in_a_round = Counter()
    for taken in itertools.product(*(faces_of(agent).items() for agent in seating)):
        faces, chances = zip(*taken, strict=True)
        if FORFEITS in faces:
            ending = _forfeit(faces.index(FORFEITS), seats, is_team)
        elif is_team:
            ending = _of_team(sum(faces) - mark * seats, seats, ties)
        else:
            ending = _of_rivals(faces, ties)
        in_a_round[ending] += math.prod(chances)

    again = in_a_round.pop(None, 0)
    rounds = (1 - again**max_turns) / (1 - again)
    cut_off = _alike("truncated", "cut-off", 0 if is_team else 1 / seats, seats)
    return {each: rounds * in_a_round[each] for each in in_a_round} | {cut_off: again**max_turns}


def _alike(name, outcome, score, seats):
    return Ending(name, (outcome,) * seats, (score,) * seats)


def _forfeit(offender, seats, is_team):
    others = "loss" if is_team else "win" if seats == 2 else "unplayed"
    outcomes = tuple("forfeit" if seat == offender else others for seat in range(seats))
    return Ending("forfeit", outcomes, tuple(float(each == "win") for each in outcomes))


def _of_team(surplus, seats, ties):
    if surplus > 0:
        return _alike("won", "win", 1, seats)
    if surplus < 0:
        return _alike("lost", "loss", 0, seats)
    return {
        "share": _alike("tied", "win", 1, seats),
        "draw": _alike("draw", "draw", 1 / 2, seats),
        "nobody": _alike("tied", "loss", 0, seats),
        "again": None,
    }[ties]


def _of_rivals(faces, ties):
    seats = len(faces)
    leads = [face == max(faces) for face in faces]
    name, best = ("won", "win") if sum(leads) == 1 else ("tied", "shared-win")
    if name == "won" or ties == "share":
        outcomes = tuple(best if each else "loss" for each in leads)
        return Ending(name, outcomes, tuple(each / sum(leads) for each in leads))
    if ties == "again":
        return None
    return _alike("draw" if ties == "draw" else "tied", "draw", 1 / seats, seats)


class Rates(NamedTuple):
    """Shares of the games that count for an agent; and in `counted`, their share of all."""

    wins: float
    shared_wins: float
    draws: float
    score: float
    counted: float


def rates(agents, entrant, seatings, is_team, **options):
    """Those of `agents[entrant]`, over `seatings` of indices that are played equally often."""
    outcomes = Counter()
    score = 0
    for seating in seatings:
        found = endings([agents[each] for each in seating], is_team, **options)
        for seat in (seat for seat, each in enumerate(seating) if each == entrant):
            for ending, chance in found.items():
                outcomes[ending.outcomes[seat]] += chance
                score += chance * ending.scores[seat]
    games = outcomes.total() - outcomes["unplayed"]
    return Rates(
        wins=(outcomes["win"] + outcomes["shared-win"]) / games,
        shared_wins=outcomes["shared-win"] / games,
        draws=outcomes["draw"] / games,
        score=score / games,
        counted=games / outcomes.total(),
    )


def rotations(order):
    return [[*order[shift:], *order[:shift]] for shift in range(len(order))]
