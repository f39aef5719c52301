"""What a Zombie Dice player may know, and the shaped reward."""

from zenv.engine import PLAYERS, Field, Record, compiled, inlined, is_over, payoff, seat_after
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.rules import BRAIN, COLOUR_COUNT, COLOURS, FOOTPRINT, SHOTGUN

TURN_VIEW = (
    Field("cup", "dice in the cup", (3,), high=6, labels=COLOURS),
    Field("footprints", "dice that will be rolled again", (3,), high=3, labels=COLOURS),
    Field("brains", "brain dice set aside since the cup was filled", (3,), high=6, labels=COLOURS),
    Field("shotguns", "shotgun dice set aside", (3,), high=5, labels=COLOURS),
    Field("turn_brains", "brains that stopping would bank", high=30, saturates=True),
)
VIEW = (
    *TURN_VIEW,
    Field("goal", "the score that starts the last round", low=1, high=rules.MAX_GOAL),
    Field("seat", "the observer's seat; seat 0 opens each round", high=rules.MAX_PLAYERS - 1),
    Field("actor", "whose turn it is, in seats to the left", high=rules.MAX_PLAYERS - 1),
    Field("tie_break", "1 in a tie-break"),
    Field("scores", "banked brains", (PLAYERS,), high=99, saturates=True),
    Field("yet_to_play", "1 for those who have a turn to come this round", (PLAYERS,)),
    Field("in_game", "0 for those left out of a tie-break", (PLAYERS,)),
)


@inlined
def observe_turn(s: Record, seat: int, view: Record) -> None:
    """Fill in `TURN_VIEW`, which is the same for every seat."""
    for colour in range(COLOUR_COUNT):
        view.cup[colour] = s.cup[colour]
        view.footprints[colour] = s.showing[FOOTPRINT, colour]
        view.brains[colour] = s.showing[BRAIN, colour]
        view.shotguns[colour] = s.showing[SHOTGUN, colour]
    view.turn_brains = s.turn_brains


@compiled
def observe(s: Record, seat: int, view: Record) -> None:
    """Fill in `VIEW` for the observer `seat`. Per-seat fields start at the observer."""
    observe_turn(s, seat, view)
    view.goal = s.goal
    view.seat = seat
    view.actor = seat_after(s, s.actor, s.players - seat)
    view.tie_break = s.tie_break
    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        view.scores[steps] = s.score[other]
        view.yet_to_play[steps] = rules.is_yet_to_play(s, other)
        view.in_game[steps] = not s.out[other]


@compiled
def shaped(s: Record, seat: int) -> float:
    """The lead over the best other score, divided by the goal; once the game ends, its payoff."""
    if is_over(s):
        return payoff(s, seat)
    return (s.score[seat] - rules.top_score(s, seat)) / s.goal
