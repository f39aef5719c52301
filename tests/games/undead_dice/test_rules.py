import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import zenv
from tests.games.undead_dice.tabletop import Tabletop
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.games.undead_dice.ring import OF_COLOUR
from zenv.games.undead_dice.state import (
    ASK_DICE,
    ASK_RECEIVER,
    ASK_STRAIGHT,
    QUESTIONS,
    RAINBOW,
    EventKind,
)

ALL = set(range(12))
ONE_ROLL = {"rolls": 1}


def random_play(games, **options):
    """Yields the batch and its running rows before each move."""
    batch = Batch.dealt(Setup("undead-dice", options), game_keys(3, np.arange(games)))
    rng = np.random.default_rng(3)
    while len(rows := batch.running()):
        yield batch, rows
        masks = batch.masks(rows)
        batch.play(rows, (rng.random(masks.shape, np.float32) + masks).argmax(axis=1))


def test_the_rulebooks_example_turn_plays_out_as_printed():
    tabletop = Tabletop([], [], green=ONE_ROLL).play("choose-ryb", (1, 4, 4))
    assert tabletop.boards[0] == {6, 7}
    spaces = enumerate(tabletop.scene.boards[0].spaces)
    wanted = {number: (space.colour, space.value) for number, space in spaces if space.open}
    assert wanted == {5: ("yellow", 3), 8: ("blue", 5)}

    tabletop.play("choose-rrr", (1, 2, 4)).play("choose-ryb", (1, 3, 5))
    assert tabletop.boards[0] == {5, 6, 7, 8}


def test_one_die_opens_the_space_for_another_of_the_same_roll():
    assert Tabletop([4, 5], []).play("choose-rry", (1, 2, 2)).boards[0] == {1, 2, 3, 4, 5}


def test_the_owner_chooses_between_spaces():
    tabletop = Tabletop([11, 2], [], green=ONE_ROLL).play("choose-rrr", (1, 3, 3))
    assert (tabletop.asked, tabletop.legal) == ((0, "place"), ["space-0", "space-1"])
    assert tabletop.play("space-1").boards[0] == {11, 1, 2}


def test_dice_are_rolled_again_only_if_that_could_help():
    assert Tabletop([0, 1], []).play("choose-yyy", (1, 1, 2)).count("ROLL") == 1
    assert Tabletop([], []).play("choose-yyy", (1, 2, 4), (1, 2, 4), (1, 2, 4)).count("ROLL") == 3


def test_one_passed_die_opens_the_space_for_the_next():
    tabletop = Tabletop([0, 1], [2, 3]).play("choose-yyy", (4, 3, 3))
    assert tabletop.boards == [{0, 1}, {2, 3, 4, 5, 6}]


def test_nothing_is_passed_while_any_board_is_empty():
    assert Tabletop([0, 1], [2, 3], []).play("choose-yyy", (4, 3, 3)).boards[1] == {2, 3}


def test_the_passer_picks_the_player_and_the_receiver_the_space():
    tabletop = Tabletop([0, 1], [2, 3], [3, 6]).play("choose-yyy", (3, 1, 1))
    assert (tabletop.asked, tabletop.legal) == ((0, "receiver"), ["player-1", "player-2"])
    tabletop.play("player-2")
    assert (tabletop.asked, tabletop.scene.turn) == ((2, "receive"), 0)
    assert tabletop.play("space-5").boards == [{0, 1}, {2, 3}, {3, 5, 6}]
    assert tabletop.asked == (1, "dice")


def test_a_passed_die_can_win_the_round_and_the_next_seat_opens():
    tabletop = Tabletop([0, 1], ALL - {5}, [0, 1]).play("choose-yyy", (3, 1, 1))
    assert [board.brains for board in tabletop.scene.boards] == [0, 1, 0]
    assert (tabletop.boards, tabletop.asked) == ([set()] * 3, (2, "dice"))
    assert tabletop.batch.collect_rewards(tabletop.batch.rows, shaped=True).tolist() == [
        [-0.5, 1, -0.5]
    ]


def test_a_supply_of_two_is_taken_without_a_decision():
    tabletop = Tabletop(ALL - {3, 4}, ALL - {8}, green=ONE_ROLL).play(
        "choose-yyb", (2, 1, 1), (1, 5)
    )
    taken = [(event.seat, event.values) for event in tabletop.events if event.kind.name == "TAKE"]
    assert taken == [(0, (0, 2, 1)), (1, (0, 1, 1))]
    assert [board.brains for board in tabletop.scene.boards] == [0, 1]


def test_without_a_red_deck_a_triple_ends_the_turn_and_a_straight_is_ordinary():
    tabletop = Tabletop([0, 1], [0, 1]).play("choose-rrr", (2, 2, 2))
    assert (tabletop.boards, tabletop.asked) == ([{0, 1}, {0, 1}], (1, "dice"))
    assert Tabletop([0, 1], [], green=ONE_ROLL).play("choose-rrr", (2, 3, 4)).boards[0] == {0, 1, 2}


def test_a_win_on_the_last_turn_is_not_a_truncation():
    def winners(roll):
        tabletop = Tabletop(ALL - {5}, [], green=ONE_ROLL, brains=1, max_turns=1)
        scene = tabletop.play("choose-yyy", roll).scene
        assert scene.actor is None
        return scene.winners

    assert (winners((3, 1, 1)), winners((2, 1, 1))) == ([0], [])


@pytest.mark.parametrize(("players", "default", "most"), [(2, 3, 7), (3, 2, 5), (4, 2, 4)])
def test_brains_follow_the_number_of_players(players, default, most):
    assert Setup("undead-dice", {"players": players}).stored_options["brains"] == default
    assert Setup("undead-dice", {"brains": most, "players": players}).options.brains == most
    with pytest.raises(ZenvError, match=f"brains: {most + 1} is not .* from 1 to {most}$"):
        Setup("undead-dice", {"players": players, "brains": most + 1})


@pytest.mark.parametrize("players", [2, 3, 4])
def test_dice_of_each_colour_are_conserved(players):
    for batch, rows in random_play(300, players=players):
        s = batch.states[rows]
        held = np.arange(3) < s["held"][:, None]
        assert (s["supply"] >= 0).all()
        for colour in range(3):
            on_boards = np.bitwise_count(s["boards"] & OF_COLOUR[colour]).sum(axis=1)
            in_hand = (held & (s["colours"] == colour)).sum(axis=1)
            assert (s["supply"][:, colour] + on_boards + in_hand == 4 * players).all()


@pytest.mark.parametrize(
    ("players", "mean", "deviation", "by_kind"),
    [(2, 117.4, 29.7, [84.18, 16.79, 16.45, 0]), (3, 114.9, 36.9, [78.62, 15.62, 16.39, 4.26])],
)
def test_random_play_matches_the_expected_statistics(players, mean, deviation, by_kind):
    games, their_games = 20_000, 100_000
    asked = np.zeros((games, len(QUESTIONS)))
    for batch, rows in random_play(games, players=players):
        asked[rows, batch.states["stage"][rows]] += 1
    kinds = np.add.reduceat(asked, [ASK_DICE, ASK_STRAIGHT, ASK_STRAIGHT + 1, ASK_RECEIVER], 1)
    four_errors = 4 * np.sqrt(1 / games + 1 / their_games)
    assert (abs(kinds.mean(axis=0) - by_kind) <= four_errors * kinds.std(axis=0) + 0.005).all()
    assert kinds.sum(axis=1).mean() == pytest.approx(mean, abs=four_errors * deviation + 0.05)
    assert kinds.sum(axis=1).std() == pytest.approx(deviation, abs=four_errors * deviation + 0.05)


def test_of_216_rolls_6_are_triples_24_straights_and_90_pairs():
    tabletops = [
        Tabletop([], [], green=ONE_ROLL, red="Body Swap").play("choose-ryb", (a + 1, b + 1, c + 1))
        for a, b, c in np.ndindex(6, 6, 6)
    ]
    assert sum(tabletop.count("CARD") for tabletop in tabletops) == 6
    assert sum(tabletop.asked == (0, "straight") for tabletop in tabletops) == 24
    assert sum(tabletop.count("PAIR") for tabletop in tabletops) == 90


def test_the_ring_has_its_colours_and_the_actions_their_numbers():
    tabletop = Tabletop([], [])
    assert "".join(space.colour[0] for space in tabletop.scene.boards[0].spaces) == "rrryyyybbbbr"
    hands = ["rrr", "rry", "rrb", "ryy", "ryb", "rbb", "yyy", "yyb", "ybb", "bbb"]
    assert list(tabletop.batch.setup.action_names) == [
        *(f"choose-{hand}" for hand in hands),
        *("draw", "play-on"),
        *(f"space-{space}" for space in range(12)),
        *("player-1", "player-2", "player-3"),
    ]


def test_seat_0_opens_the_first_round():
    games = zenv.Simulator("undead-dice", 50, seed=0, players=4)
    assert not games.actors().any()


def drawn_cards(seed, **options):
    """The numbers of the green cards, and of the red ones, in the order of one game's draws."""
    batch = Batch.blank(Setup("undead-dice", options), 1)
    agent = zenv.load_agent("random", "undead-dice", **options)
    events = batch.deal_logged(0, seed)
    while len(rows := batch.running()):
        events += batch.play_logged(0, agent.choose(batch, rows)[0])
    return [
        [event.values[0] for event in events if event.kind == kind]
        for kind in (EventKind.ROUND, EventKind.CARD)
    ]


def test_both_decks_last_from_round_to_round_and_are_reshuffled_whole_when_they_run_out():
    green_deck = [{"name": number} for number in range(3)]
    red_deck = [{"name": number, "steps": ["gain 1"]} for number in range(3)]
    games = [
        drawn_cards(seed, brains=7, green_deck=green_deck, red_deck=red_deck) for seed in range(20)
    ]
    for draws_of_deck in zip(*games, strict=True):
        first_passes = [tuple(draws[:3]) for draws in draws_of_deck]
        second_passes = [tuple(draws[3:6]) for draws in draws_of_deck]
        assert set(first_passes + second_passes) == set(itertools.permutations(range(3)))
        assert first_passes != second_passes


def test_the_view_shows_the_steps_that_are_left_of_a_red_card():
    tabletop = Tabletop([4, 5], [0, 1], red=["lose 1", "strike 2", "gain 3"]).draw_card()
    view = tabletop.play("space-4").batch.view(0)
    assert (view.steps, view.amounts) == ((3, 1, 0, 0), (2, 3, 0, 0))
    assert (view.target, view.repeats) == (1, 2)


def test_all_216_rolls_of_a_hand_are_equally_likely():
    batch = Batch.dealt(Setup("undead-dice"), game_keys(0, 0))
    rolls = Counter()
    for stream in game_keys(1, np.arange(216 * 40)):
        game = batch.take(batch.rows)
        game.states["dice_stream"] = stream
        s = next(e.state for e in game.play_logged(0, RAINBOW) if e.kind == EventKind.ROLL)
        rolls[tuple(s.values[np.argsort(s.colours)])] += 1
    assert set(rolls) == set(itertools.product(range(1, 7), repeat=3))
    assert chisquare(list(rolls.values())).pvalue > 1e-4


def test_the_six_values_of_a_cards_die_are_equally_likely():
    tabletop = Tabletop(
        [], [], red="Spare Part"
    ).draw_card()  # which rolls the value of a starting pair
    batch = tabletop.batch.take(np.zeros(6000, np.int64))
    batch.resample(batch.rows, game_keys(0, batch.rows))
    batch.play(batch.rows, np.full(6000, batch.setup.check_action("space-0")))
    values = Counter(batch.states["cogwheels"][:, 0].tolist())
    assert set(values) == set(range(1, 7))
    assert chisquare(list(values.values())).pvalue > 1e-4
