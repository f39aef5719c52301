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
    Field("standing", "one-hot: the total is behind, level with or ahead of that score", (3,)),
    Field("last_round", "1 once somebody has banked the goal"),
    Field("tie_break", "1 in a tie-break"),
    Field(
        "seats_to_goal",
        "the goal minus each score, / 6",
        (PLAYERS,),
        low=-4,
        high=9,
        saturates=True,
    ),
    Field("acting", "1 for the seat whose turn it is", (PLAYERS,)),
    Field("yet_to_play", "1 for those who have a turn to come this round", (PLAYERS,)),
    Field("left_out", "1 for those left out of a tie-break", (PLAYERS,)),
    Field("opens", "1 for seat 0, where a round starts", (PLAYERS,)),
)


@inlined
def featurize(s: Record, seat: int, features: Record) -> None:
    """Fill in `FEATURES` for the observer `seat`. Per-seat fields start at the observer."""
    describe_turn(s, features)
    describe_race(s, seat, features)
    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        features.seats_to_goal[steps] = (s.goal - s.score[other]) * SIXTH
        features.acting[steps] = other == s.actor
        features.yet_to_play[steps] = rules.is_yet_to_play(s, other)
        features.left_out[steps] = s.out[other]
        features.opens[steps] = other == 0


@inlined
def describe_turn(s: Record, features: Record) -> None:
    """Write the dice, the brains at stake, and the chances of the next roll."""
    for colour in range(COLOUR_COUNT):
        features.cup[colour] = s.cup[colour] * THIRD
        features.footprints[colour] = s.showing[FOOTPRINT, colour] / 2
        features.brains[colour] = s.showing[BRAIN, colour] * THIRD
    features.shotguns[min(rules.dice_showing(s, SHOTGUN), 2)] = 1
    features.turn_brains = s.turn_brains / 4

    bust_chance, mean_gain = next_roll(s)
    features.bust_chance = bust_chance * 3
    features.mean_gain = mean_gain
    features.mean_loss = bust_chance * s.turn_brains


@inlined
def describe_race(s: Record, seat: int, features: Record) -> None:
    """Write how the observer's total compares with the goal, and with the best other score."""
    is_own_turn = seat == s.actor and not is_over(s)
    total = s.score[seat] + (s.turn_brains if is_own_turn else 0)
    lead = total - rules.top_score(s, seat)
    features.to_goal = (s.goal - total) * SIXTH
    for shortfall in range(len(features.near_goal)):
        features.near_goal[shortfall] = total + shortfall >= s.goal
    features.lead = lead * SIXTH
    standing = int(lead >= 0) + int(lead > 0)  # 0 behind, 1 level, 2 ahead
    features.standing[standing] = 1
    features.last_round = rules.top_score(s) >= s.goal
    features.tie_break = s.tie_break
