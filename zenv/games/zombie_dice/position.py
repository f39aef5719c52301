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
    """Write the position into `s`, and return the observer's seat."""
    _lay_out_dice(s, fields)
    _make_up_last_roll(s)
    s.turn_brains = fields.get("turn_brains", s.showing[BRAIN].sum())
    _check_turn_brains(s)
    return _fill_in_scoreboard(s, fields, options.players)


def _lay_out_dice(s: Record, fields: Fields) -> None:
    """Set the dice that show and the cup, and check that a roll can leave them so."""
    for face, name in _FIELD_OF_FACE.items():
        s.showing[face] = fields.get(name, 0)
    s.cup[:] = rules.FULL_CUP - s.showing.sum(axis=0)
    named = ", ".join(name for name in _FIELD_OF_FACE.values() if name in fields)
    for colour, colour_name in enumerate(COLOURS):
        if s.cup[colour] < 0:
            raise ZenvError(
                f"{named}: {s.showing[:, colour].sum()} {colour_name} dice are out, "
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


def _make_up_last_roll(s: Record) -> None:
    """Choose a last roll, which a view omits, from the dice that show. It has every footprint."""
    dice = [
        (face, colour)
        for face in (FOOTPRINT, BRAIN, SHOTGUN)
        for colour in np.repeat(range(len(COLOURS)), s.showing[face])
    ]
    s.rolled_faces[:] = FOOTPRINT  # the default, for a turn that has not rolled yet
    for die, (face, colour) in enumerate(dice[:HAND]):
        s.rolled_faces[die] = face
        s.rolled_colours[die] = colour


def _check_turn_brains(s: Record) -> None:
    """Raise unless `turn_brains` is the brain dice showing plus what cup refills could return."""
    brain_dice = int(s.showing[BRAIN].sum())
    dice_out = int(s.showing.sum())
    put_back = int(s.turn_brains) - brain_dice
    message = (
        f"turn_brains: this cannot be {s.turn_brains}, since `brains` has "
        f"{counted(brain_dice, 'die', 'dice')}"
    )
    if put_back < 0 or (put_back > 0 and dice_out == 0):
        raise ZenvError(message)

    # The cup is refilled once it cannot make up a hand, and then takes back every brain.
    earlier_shotguns = min(int(s.showing[SHOTGUN].sum()), dice_out - HAND)
    fewest_per_refill = _DICE - HAND + 1 - earlier_shotguns
    fewest_refills = math.ceil(put_back / _DICE)
    if put_back < fewest_refills * fewest_per_refill:
        raise ZenvError(
            f"{message}, and each refill of the cup would add {fewest_per_refill} to {_DICE}"
        )


def _fill_in_scoreboard(s: Record, fields: Fields, players: int) -> int:
    """Set the scores, the actor and the tie-break. Returns the observer's seat.

    In the fields, the actor and all per-seat arrays count from the observer.
    """
    actor = seat_in(fields, "actor", players)
    scores = fields.get("scores", np.zeros(players, int))
    s.tie_break = fields.get("tie_break", scores[actor] >= s.goal)
    score_to_stay_in = scores[actor] if s.tie_break else 0
    in_game = fields.get("in_game", scores >= score_to_stay_in).astype(bool)

    def yet_to_play(observer: int) -> np.ndarray:
        """What the field of that name would be, with the observer in this seat."""
        seats = (observer + np.arange(players)) % players
        return in_game & (seats > seats[actor])

    seat = seat_in(fields, "seat", players)
    if "seat" not in fields and "yet_to_play" in fields:
        for candidate in range(players):
            if (yet_to_play(candidate) == fields["yet_to_play"]).all():
                seat = candidate
                break
    s.actor = (seat + actor) % players
    s.score[:players] = np.roll(scores, seat)
    s.out[:players] = np.roll(~in_game, seat)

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
