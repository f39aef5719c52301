"""What a player of Dice of the Undead may know, and the shaped reward."""

from zenv.engine import PLAYERS, Field, Record, compiled, inlined, is_over, seat_after
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.piles import step_of
from zenv.games.undead_dice.ring import COLOUR_COUNT, COLOURS, SPACES, VALUE_OF, open_spaces
from zenv.games.undead_dice.state import GREEN_DECK, HAND, RED_DECK


def _numbered(names: tuple[str, ...], first: int = 0) -> str:
    """A legend such as `0 dice, 1 straight`."""
    return ", ".join(f"{number} {name}" for number, name in enumerate(names, first))


_LAST_SEAT = state.MAX_PLAYERS - 1

VIEW = (
    Field(
        "question",
        f"what is asked: {_numbered((*state.QUESTIONS, 'nothing'))}",
        high=len(state.QUESTIONS),
    ),
    Field("actor", "who must answer, in seats to the left", high=_LAST_SEAT),
    Field("turn", "whose turn it is, in seats to the left", high=_LAST_SEAT),
    Field("target", "whose board a space is chosen on, in seats to the left", high=_LAST_SEAT),
    Field("die", "the die being placed or passed: 1 to 3 in the hand, or 0", high=HAND),
    Field(
        "repeats", "dice still to gain or remove in this step, with this one", high=cards.MAX_AMOUNT
    ),
    Field("boards", "the value of the die on each space, or 0", (PLAYERS, SPACES), high=6),
    Field("open", "1 for each open space", (PLAYERS, SPACES)),
    Field("cogwheels", "the value of segment 0, or 0 for an empty board", (PLAYERS,), high=6),
    Field("scores", "brains won", (PLAYERS,), high=state.MAX_BRAINS),
    Field("brains", "brains that win the game", low=1, high=state.MAX_BRAINS),
    Field("supply", "dice in the supply", (3,), high=4 * state.MAX_PLAYERS, labels=COLOURS),
    Field("hand_colours", f"in placing order: 0 no die, {_numbered(COLOURS, 1)}", (HAND,), high=3),
    Field("hand_values", "the values of those dice, or 0", (HAND,), high=6),
    Field("rolls_left", "rolls not yet made this turn", high=cards.MAX_ROLLS),
    Field("has_placed", "1 once the player whose turn it is has placed a die of theirs"),
    Field("rolls", "green card: rolls a turn", low=1, high=cards.MAX_ROLLS),
    Field("passing", "green card: 1 if dice are passed"),
    Field("pair", "green card: the starting pair's colours are 0 any, 1 same, 2 mixed", high=2),
    Field("one_way", "green card: 1 if boards grow only upwards"),
    Field("wild", "green card: the wild value, or 0", high=6),
    Field("straight", "green card: a straight 0 may, 1 must, 2 may not draw", high=2),
    Field("rot", "green card: 1 if a turn that places nothing costs a die"),
    Field("rainbow", "green card: 1 if hands hold one die of each colour"),
    Field(
        "steps",
        f"the step being carried out, then those to come: 0 none, {_numbered(cards.STEPS, 1)}",
        (cards.MAX_STEPS,),
        high=len(cards.STEPS),
    ),
    Field("amounts", "the numbers of those steps", (cards.MAX_STEPS,), high=cards.MAX_AMOUNT),
    Field(
        "green_unseen",
        "green cards that the next draw comes from",
        high=cards.MAX_CARDS,
        shows=("green_deck",),
    ),
    Field(
        "green_traits",
        "how many of them have each setting",
        (len(state.GREEN_TRAITS),),
        high=12,
        labels=state.GREEN_TRAITS,
        saturates=True,
    ),
    Field(
        "red_unseen",
        "red cards that the next draw comes from",
        high=cards.MAX_CARDS,
        shows=("red_deck",),
    ),
    Field(
        "red_steps",
        "how often each step is on them",
        (len(cards.STEPS),),
        high=20,
        labels=cards.STEPS,
        saturates=True,
    ),
    Field(
        "red_amounts",
        "the sum of those steps' numbers",
        (len(cards.COUNTED_STEPS),),
        high=40,
        labels=cards.COUNTED_STEPS,
        saturates=True,
    ),
)

_NOTHING_ASKED = len(state.QUESTIONS)


@compiled
def observe(s: Record, seat: int, view: Record) -> None:
    """Fill in `VIEW` for the observer `seat`. Per-seat fields start at the observer."""
    view.question = _NOTHING_ASKED
    if not is_over(s):
        observe_turn(s, seat, view)
    for steps in range(s.players):
        observe_board(s, seat_after(s, seat, steps), steps, view)
    view.brains = s.brains
    for colour in range(COLOUR_COUNT):
        view.supply[colour] = s.supply[colour]
    observe_cards(s, view)


@inlined
def observe_board(s: Record, seat: int, steps: int, view: Record) -> None:
    """Write the board and the score of `seat`, which is `steps` left of the observer."""
    filled = int(s.boards[seat])
    is_open = open_spaces(filled, s.one_way)
    for space in range(SPACES):
        is_filled = (filled >> space) & 1
        view.boards[steps, space] = is_filled * VALUE_OF[s.cogwheels[seat], space]
        view.open[steps, space] = (is_open >> space) & 1
    view.cogwheels[steps] = s.cogwheels[seat]
    view.scores[steps] = s.scores[seat]


@inlined
def observe_cards(s: Record, view: Record) -> None:
    """Write the green card's settings, and the tallies of both decks' unseen cards."""
    view.rolls = s.rolls
    view.passing = s.passing
    view.pair = s.pair
    view.one_way = s.one_way
    view.wild = s.wild
    view.straight = s.straight
    view.rot = s.rot
    view.rainbow = s.rainbow
    view.green_unseen = s.unseen[GREEN_DECK]
    view.red_unseen = s.unseen[RED_DECK]
    for trait in range(len(s.green_traits)):
        view.green_traits[trait] = s.green_traits[trait]
    for kind in range(len(s.red_steps)):
        view.red_steps[kind] = s.red_steps[kind]
    for kind in range(len(s.red_amounts)):
        view.red_amounts[kind] = s.red_amounts[kind]


@compiled
def observe_turn(s: Record, seat: int, view: Record) -> None:
    """Write the fields about the current question, with seats counted from the observer."""
    back = s.players - seat  # going so many seats left turns a seat into its steps from `seat`
    view.question = s.stage
    view.actor = seat_after(s, s.actor, back)
    view.turn = seat_after(s, s.roller, back)
    if is_about_a_space(s):
        view.target = seat_after(s, s.target, back)
    view.die = 1 + s.die if is_about_a_die(s) else 0
    view.repeats = repeats_left(s)
    view.rolls_left = s.rolls_left
    view.has_placed = s.has_placed
    for die in range(s.held):
        view.hand_colours[die] = 1 + s.colours[die]
        view.hand_values[die] = s.values[die]
    for place in range(cards.MAX_STEPS):
        kind, amount = step_of(s.script, s.step + place)
        view.steps[place] = kind - cards.NO_STEP
        view.amounts[place] = amount


@compiled
def is_about_a_space(s: Record) -> bool:
    """Whether the pending question asks for a space on some board."""
    return state.ASK_PLACE <= s.stage <= state.ASK_STRIKE


@compiled
def is_about_a_die(s: Record) -> bool:
    """Whether the pending question concerns the die `s.die` of the hand."""
    return s.stage in (state.ASK_PLACE, state.ASK_RECEIVE, state.ASK_RECEIVER)


@compiled
def repeats_left(s: Record) -> int:
    """The dice that a red card's step has still to move, or 0 if no such step is being asked."""
    is_repeated = state.ASK_GAIN <= s.stage <= state.ASK_STRIKE or s.stage == state.ASK_VICTIM
    return s.repeats if is_repeated else 0


@compiled
def shaped(s: Record, seat: int) -> float:
    """Each round pays as a whole game would: +1 to its winner, and -1 shared by the others."""
    others_brains = 0
    for other in range(s.players):
        if other != seat:
            others_brains += int(s.scores[other])
    return s.scores[seat] - others_brains / (s.players - 1)


@compiled
def round_number(s: Record) -> int:
    return s.round_number
