"""The `features` encoding: the view, the chances of the next roll, and the state of the race."""

from zenv.engine import PLAYERS, Field, Record, inlined, is_over, seat_after
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.next_roll import next_roll
from zenv.games.zombie_dice.rules import BRAIN, COLOUR_COUNT, COLOURS, FOOTPRINT, SHOTGUN

THIRD, SIXTH = 1 / 3, 1 / 6  # multiplying is faster than dividing

# "The total" is the observer's score, plus the turn's brains if the turn is theirs.
FEATURES = (
    Field("cup", "dice in the cup, / 3", (3,), high=2, labels=COLOURS),
    Field("footprints", "dice that will be rolled again, / 2", (3,), high=1.5, labels=COLOURS),
    Field("brains", "brain dice set aside, / 3", (3,), high=2, labels=COLOURS),
    Field("shotguns", "one-hot: 0, 1 or 2 shotguns held", (3,)),
    Field("turn_brains", "brains that stopping would bank, / 4", high=10, saturates=True),
    Field("bust_chance", "the exact chance that the next roll busts, × 3", high=3),
    Field("mean_gain", "brains that the next roll adds on average", high=1.5),
    Field("mean_loss", "brains that it loses on average", high=5, saturates=True),
    Field("to_goal", "the goal minus the total, / 6", low=-4, high=9, saturates=True),
    Field("near_goal", "flags: the total is at least goal, goal - 1, and goal - 2", (3,)),
    Field("lead", "the total minus the best other score, / 6", low=-9, high=9, saturates=True),
    Field("standing", "one-hot: the total is behind, level with or ahead of the best other", (3,)),
    Field("last_round", "1 once somebody has banked the goal"),
    Field("tie_break", "1 in a tie-break"),
    Field(
        "seats_to_goal",
        "the goal minus each score, / 6",
        (PLAYERS,),
        low=-4,
        high=9,
        saturates=True,
        shows=("goal",),
    ),
    Field("acting", "1 for the seat whose turn it is", (PLAYERS,)),
    Field("yet_to_play", "1 for those who have a turn to come this round", (PLAYERS,)),
    Field("left_out", "1 for those left out of a tie-break", (PLAYERS,)),
    Field("opens", "1 for seat 0, where a round starts", (PLAYERS,)),
)


@inlined
def featurize(s: Record, seat: int, features: Record) -> None:
    """Fill in `FEATURES` for the observer `seat`. Per-seat fields start at the observer."""
    describe_dice(s, features)
    describe_next_roll(s, features)
    describe_standing(s, seat, features)
    describe_race(s, seat, features)
    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        features.seats_to_goal[steps] = (s.goal - s.score[other]) * SIXTH
        describe_seat(s, other, steps, features)


@inlined
def describe_seat(s: Record, seat: int, steps: int, features: Record) -> None:
    """Write the part in the round of `seat`, which is `steps` left of the observer."""
    features.acting[steps] = seat == s.actor
    features.yet_to_play[steps] = rules.is_yet_to_play(s, seat)
    features.left_out[steps] = s.out[seat]
    features.opens[steps] = seat == 0


@inlined
def describe_dice(s: Record, features: Record) -> None:
    """Write the dice, and the brains at stake."""
    for colour in range(COLOUR_COUNT):
        features.cup[colour] = s.cup[colour] * THIRD
        features.footprints[colour] = s.showing[FOOTPRINT, colour] / 2
        features.brains[colour] = s.showing[BRAIN, colour] * THIRD
    features.shotguns[min(rules.dice_showing(s, SHOTGUN), 2)] = 1
    features.turn_brains = s.turn_brains / 4


@inlined
def describe_next_roll(s: Record, features: Record) -> None:
    bust_chance, mean_gain = next_roll(s)
    features.bust_chance = bust_chance * 3
    features.mean_gain = mean_gain
    features.mean_loss = bust_chance * s.turn_brains


@inlined
def total_of(s: Record, seat: int) -> int:
    """A seat's score, plus the turn's brains if the turn is its own."""
    is_own_turn = seat == s.actor and not is_over(s)
    return s.score[seat] + (s.turn_brains if is_own_turn else 0)


@inlined
def describe_standing(s: Record, seat: int, features: Record) -> None:
    """Write whether the observer's total beats the best other score, and the kind of round."""
    lead = total_of(s, seat) - rules.top_score(s, seat)
    standing = int(lead >= 0) + int(lead > 0)  # 0 behind, 1 level, 2 ahead
    features.standing[standing] = 1
    features.last_round = rules.top_score(s) >= s.goal
    features.tie_break = s.tie_break


@inlined
def describe_race(s: Record, seat: int, features: Record) -> None:
    """Write how far the observer's total is from the goal, and from the best other score."""
    total = total_of(s, seat)
    features.to_goal = (s.goal - total) * SIXTH
    for shortfall in range(len(features.near_goal)):
        features.near_goal[shortfall] = total + shortfall >= s.goal
    features.lead = (total - rules.top_score(s, seat)) * SIXTH
