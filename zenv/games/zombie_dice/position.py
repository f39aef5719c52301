"""`arrange` for Zombie Dice: build a record from a view's fields, and check that it can arise."""

import math

import numpy as np

from zenv.engine import Record
from zenv.engine.phrases import counted
from zenv.engine.position import Fields, seat_in
from zenv.errors import ZenvError
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.rules import BRAIN, COLOURS, FOOTPRINT, HAND, SHOTGUN, ZombieDiceOptions

_FIELD_OF_FACE = {BRAIN: "brains", FOOTPRINT: "footprints", SHOTGUN: "shotguns"}
_DICE = sum(rules.FULL_CUP)


def arrange(s: Record, fields: Fields, options: ZombieDiceOptions) -> int:
    _lay_out_dice(s, fields)
    s.turn_brains = fields.get("turn_brains", s.showing[BRAIN].sum())
    _check_turn_brains(s)
    return _fill_in_scoreboard(s, fields, options.players)


def _lay_out_dice(s: Record, fields: Fields) -> None:
    """Set the dice that show, the cup, and a last roll that is consistent with them."""
    for face, name in _FIELD_OF_FACE.items():
        s.showing[face] = fields.get(name, 0)
    s.cup[:] = rules.FULL_CUP - s.showing.sum(axis=0)
    named = ", ".join(name for name in _FIELD_OF_FACE.values() if name in fields)
    for colour in np.flatnonzero(s.cup < 0):
        raise ZenvError(
            f"{named}: {s.showing[:, colour].sum()} {COLOURS[colour]} dice are out, "
            f"and there are only {rules.FULL_CUP[colour]}"
        )
    if s.showing[SHOTGUN].sum() >= rules.FATAL_SHOTGUNS:
        raise ZenvError(f"shotguns: with {rules.FATAL_SHOTGUNS} or more, the turn is already bust")
    if s.showing[FOOTPRINT].sum() > HAND:
        raise ZenvError(f"footprints: a roll leaves at most {HAND}")
    if 0 < s.showing.sum() < HAND:
        raise ZenvError(
            f"{named}: a roll leaves at least {HAND} dice out of the cup, not {s.showing.sum()}"
        )

    # A view omits the last roll, so make one up. It must include every footprint.
    dice = [
        (face, colour)
        for face in (FOOTPRINT, BRAIN, SHOTGUN)
        for colour in np.repeat(range(len(COLOURS)), s.showing[face])
    ]
    s.rolled_faces[:] = FOOTPRINT  # the default, for a turn that has not rolled yet
    for die, (face, colour) in enumerate(dice[:HAND]):
        s.rolled_faces[die], s.rolled_colours[die] = face, colour


def _check_turn_brains(s: Record) -> None:
    """Raise unless `turn_brains` is the brain dice showing plus what cup refills could return."""
    on_the_table, out = int(s.showing[BRAIN].sum()), int(s.showing.sum())
    put_back = int(s.turn_brains) - on_the_table
    # The cup is refilled once it cannot make up a hand, and then takes back every brain.
    earlier_shotguns = min(int(s.showing[SHOTGUN].sum()), out - HAND)
    fewest = _DICE - HAND + 1 - earlier_shotguns
    refills = math.ceil(put_back / _DICE)
    if put_back < 0 or (put_back and not out):
        reason = ""
    elif put_back < refills * fewest:
        reason = f", and each refill of the cup would add {fewest} to {_DICE}"
    else:
        return
    raise ZenvError(
        f"turn_brains: this cannot be {s.turn_brains}, since `brains` has "
        f"{counted(on_the_table, 'die', 'dice')}{reason}"
    )


def _fill_in_scoreboard(s: Record, fields: Fields, players: int) -> int:
    """Set the scores, the actor and the tie-break. Returns the observer's seat."""
    actor = seat_in(fields, "actor", players)
    scores = fields.get("scores", np.zeros(players, int))
    s.tie_break = fields.get("tie_break", scores[actor] >= s.goal)
    in_game = fields.get("in_game", scores >= scores[actor] * s.tie_break).astype(bool)

    def yet_to_play(seat: int) -> np.ndarray:
        seats = (seat + np.arange(players)) % players
        return in_game & (seats > seats[actor])

    seat = seat_in(fields, "seat", players)
    if "seat" not in fields and "yet_to_play" in fields:
        fitting = (at for at in range(players) if (yet_to_play(at) == fields["yet_to_play"]).all())
        seat = next(fitting, seat)
    s.actor = (seat + actor) % players
    s.score[:players], s.out[:players] = np.roll(scores, seat), np.roll(~in_game, seat)
    if s.tie_break:
        _check_tie_break(s, scores[actor], scores, in_game, yet_to_play(seat))
    elif not in_game.all():
        raise ZenvError("in_game: nobody is left out, except in a tie-break")
    elif s.score[s.actor :].max() >= s.goal:
        raise ZenvError(
            f"scores: with `seat` {seat} the game is over, since a player who is yet to bank in "
            f"this round has {s.score[s.actor :].max()}, and the goal is {s.goal}"
        )
    return seat


def _check_tie_break(
    s: Record, tied: int, scores: np.ndarray, in_game: np.ndarray, yet_to_play: np.ndarray
) -> None:
    """Raise if the tie-break is impossible. `tied` is the actor's score, at which it began."""
    if tied < s.goal:
        raise ZenvError(f"tie_break: those in one have reached the goal, and the actor has {tied}")
    if (in_game != (scores >= tied)).any():
        raise ZenvError(f"in_game: a tie-break at {tied} leaves out just those who have less")
    if in_game.sum() < 2 or (scores[yet_to_play] > tied).any():
        raise ZenvError(
            f"scores: the game is over, since the actor began this round with {tied}, enough for "
            "the goal, and was not tied for the lead"
        )
