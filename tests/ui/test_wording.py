"""The rules, the log and the coach fit the game that is being played."""

import collections
import itertools
import re

import pytest

import zenv
from examples.kuhn_poker import KUHN_POKER
from tests.suite import every_game
from tests.ui.positions import legal_names, played_until, positions
from zenv.analysis.advice import advice_from, note_on_chances
from zenv.players.loading import resolve

NO_CARDS = {"green_deck": "none", "red_deck": "none"}


@pytest.mark.parametrize(
    ("game", "options", "said", "unsaid"),
    [
        ("village", {}, "if a red finds no room in your Reserve", "thrown away"),
        ("village", {"players": 2}, "no room in anybody's Reserve", "no room in your Reserve"),
        ("village", {"overflow": "discard"}, "it is thrown away", "finds no room"),
        ("village", {"refill_cured": False}, "A cured place stays empty", "place is refilled"),
        ("zombie-dice", {"goal": 5}, "banked 5 brains", "13"),
        ("undead-dice", {"brains": 1}, "have 1 brain wins", "3 brains"),
        ("undead-dice", NO_CARDS, "no red cards", "draws a red card"),
        (KUHN_POKER, {}, "**fold**", KUHN_POKER.summary),
    ],
)
def test_the_rules_fit_the_options(game, options, said, unsaid):
    rules = zenv.rules(game, options)
    assert said in rules
    assert unsaid not in rules


@every_game
def test_the_rules_have_no_gap(game):
    assert "$" not in zenv.rules(game)


def test_only_a_red_that_can_be_given_room_is_said_to():
    hints = set()
    for overflow in ("lose", "discard"):
        for seed in range(20):
            for live in positions("village", seed, "random", overflow=overflow, reserve=2):
                if live.actions and "can free a space" in live.log[-1].text:
                    assert live.batch.scene(0).phase == "room"
            told = [step.text for step in live.log if step.kind == "no-room"]
            hints |= {(overflow, "can free a space" in text) for text in told}
    assert hints == {("lose", True), ("lose", False), ("discard", False)}


def test_a_black_that_cannot_be_banked_says_why():
    seen = set()
    for live in positions("village", 0, "heuristic", reserve=2, overflow="discard"):
        if "discard" in legal_names(live):
            can_bank = "bank" in legal_names(live)
            assert ("no room to bank it" in live.text()) != can_bank
            seen.add(can_bank)
    assert seen == {True, False}


def test_the_log_names_every_card_that_an_attack_shows():
    """So the cards that it names are exactly those that leave the table of unseen cards."""
    for seed in range(5):
        live = played_until("village", lambda live: len(live.actions) == 25 or live.over, [seed])
        steps = list(live.log)
        for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
            if step.kind != "attack":
                continue
            named = re.findall(r"(red|black) (\w+)", step.details)
            revealed = before.event.state.unseen - step.event.state.unseen
            ranks = "A 2 3 4 5 6 7 8 9 10 J Q K".split()  # noqa: SIM905
            counts = collections.Counter(named)
            assert revealed.tolist() == [[counts["red", r], counts["black", r]] for r in ranks]
            if blacks := [rank for colour, rank in named if colour == "black"]:
                assert re.findall(r"black (\w+)", after.details) == blacks


def test_the_log_says_whose_boards_a_card_changed():
    seen = set()
    for seed in range(12):
        *_, live = positions("undead-dice", seed, players=3)
        steps = list(live.log)
        for before, step in itertools.pairwise(steps):
            if step.kind not in ("purge", "swap", "rotate"):
                continue
            old, new = (
                dict(zip(live.names, each.event.state.boards.tolist(), strict=False))
                for each in (before, step)
            )
            taken = re.findall(r"(Player #\d) gets the board of (Player #\d)", step.text)
            expected = old | {taker: old[giver] for taker, giver in taken}
            for name, dice in re.findall(r"(Player #\d) loses ([^.]*)", step.text):
                expected[name] -= sum(1 << int(space) for space in re.findall(r"space (\d+)", dice))
            assert new == expected
            seen |= {step.kind} if old != new else set()
    assert seen == {"purge", "swap", "rotate"}


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        (KUHN_POKER, {}, "some cards are hidden"),
        ("village", {}, "some cards are hidden"),
        ("undead-dice", {"players": 3, **NO_CARDS}, "more than two play"),
        ("zombie-dice", {"max_turns": 5}, "with these options"),
    ],
)
def test_the_coach_says_why_it_has_no_exact_chances(game, options, cause):
    start = next(positions(game, 0, "random", **options)).batch
    assert cause in note_on_chances(advice_from(resolve("random", start.setup), start), start)
