import numpy as np
import pytest

import zenv
from tests.games.undead_dice.tabletop import HOUSE, Tabletop
from tests.suite import positions
from zenv.engine.chance import game_keys
from zenv.games.undead_dice.state import ASK_DICE, HANDS
from zenv.support.locations import shipped

ALL = set(range(12))


@pytest.mark.parametrize(
    ("players", "bot", "other", "at_least"),
    [
        (2, "greedy", "random", 0.84),
        (2, "heuristic", "random", 0.89),
        (2, "heuristic", "greedy", 0.58),
        (4, "greedy", "random", 0.5),
        (4, "heuristic", "greedy", 0.28),
        (2, f"{shipped('agents') / 'undead_dice_bot.py'}:act", "random", 0.7),
    ],
)
def test_each_bot_is_clearly_stronger_than_the_one_before(players, bot, other, at_least):
    games = 200 if ":" in bot else 10_000
    line_up = [bot, *[other] * (players - 1)]
    assert zenv.evaluate("undead-dice", line_up, games, players=players).agents[0].ci_low > at_least


def dice_placed(batch, row, hand, turns=1000):
    """By simulation, the mean number of dice that a hand adds to the roller's board."""
    copies = batch.take(np.full(turns, row))
    copies.resample(copies.rows, game_keys(row, copies.rows))
    copies.states["max_turns"] = copies.states["turns"] + 1
    copies.play(copies.rows, np.full(turns, hand))
    rows = copies.running()
    while len(rows):
        copies.play(rows, copies.masks(rows).argmax(axis=1))
        rows = copies.running()
    s = batch.states[row]
    filled = np.bitwise_count(copies.states["boards"][:, s.roller]).mean()
    return filled - np.bitwise_count(s.boards[s.roller])


def test_greedy_places_about_as_many_dice_as_the_best_hand_would():
    cards = [card.model_dump() for card in HOUSE.green_cards if not card.settings.rot]
    batch, _ = positions("undead-dice", {"green_deck": cards, "red_deck": "none"}, keep=100)
    rows = np.flatnonzero(batch.states["stage"] == ASK_DICE)
    chosen = zenv.load_agent("greedy", "undead-dice").choose(batch, rows)
    shortfalls = []
    for row, mask, hand in zip(rows, batch.masks(rows), chosen, strict=True):
        placed = [mask[each] and dice_placed(batch, row, each) for each in range(len(HANDS))]
        shortfalls.append(max(placed) - placed[hand])
    # The hands share their dice, but a difference still has a standard error of up to 0.03.
    assert max(shortfalls) < 0.12
    assert np.mean(shortfalls) < 0.015


def test_heuristic_avoids_the_colour_that_would_be_passed():
    def hand(bot, other_board):
        return Tabletop([2, 3], other_board, cogwheels=(1, 4)).advice(bot)

    assert hand("greedy", [0, 1]) == hand("greedy", [4, 5])
    assert hand("heuristic", [0, 1]) == "choose-yyy"
    assert hand("heuristic", [4, 5]) == "choose-rrr"


def test_heuristic_passes_to_whoever_is_furthest_behind():
    for boards, advice in ([(range(4), [2, 3]), "player-2"], [([2, 3], range(4)), "player-1"]):
        tabletop = Tabletop([0, 1], *boards).play("choose-yyy", (3, 1, 1))
        assert tabletop.advice("heuristic") == advice


def test_heuristic_strikes_the_leader_where_it_leaves_no_easy_gap():
    tabletop = Tabletop([], [0, 1], range(3, 11), red="Sabotage").draw_card()
    assert tabletop.advice("heuristic") == "player-2"
    assert tabletop.play("player-2").advice("heuristic") in ("space-3", "space-10")


@pytest.mark.parametrize(
    ("boards", "steps", "advice"),
    [
        (([0, 1], [0, 1]), ["gain 1"], "draw"),
        (([0, 1], [0, 1]), ["lose 1"], "play-on"),
        (([0, 1], range(9)), ["swap"], "draw"),
        (([8, 9, 10, 11, 0, 1], [0]), ["swap"], "play-on"),
        ((ALL - {5}, [0, 1]), ["strike 2", "gain 1"], "play-on"),
    ],
)
def test_heuristic_judges_a_straight_by_the_steps_of_the_unseen_cards(boards, steps, advice):
    tabletop = Tabletop(*boards, red=steps).play("choose-yyy", (3, 4, 5))
    assert (tabletop.advice("heuristic"), tabletop.advice("greedy")) == (advice, "play-on")
