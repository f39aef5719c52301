"""What the page tells a player: dead ends, endings, and help that fits the game."""

import re

from playwright.sync_api import expect

from examples.kuhn_poker import KUHN_POKER
from tests.ui.endings import CHOOSE, ended_by
from tests.ui.positions import at_a_dead_end, legal_names, played_on, played_until
from tests.ui.web.pages import open_game, play_move, press, set_up
from zenv import catalogue
from zenv.ui.live import LiveGame


def test_a_dead_end_is_told_at_once_and_the_game_can_be_ended(visit):
    page, dead = visit(), at_a_dead_end()
    *earlier, last = dead.actions
    before = played_until("village", lambda live: live.actions == earlier, [dead.replay().seed])
    open_game(page, before)
    expect(page.locator(".dead-end")).to_be_hidden()
    move = dead.setup.action_names[last]
    play_move(page, page.wait_for_selector(f".dock [data-move={move}]", state="attached"))
    expect(page.locator(".dead-end")).to_contain_text(dead.dead_end.reason)
    press(page, "End the game")
    expect(page.locator(".verdict")).to_have_text("Lost: there was no way left to win")
    page.reload()
    expect(page.locator(".verdict")).to_be_visible()


def test_the_review_of_a_game_that_was_played_on_links_to_its_dead_end(visit, quick_reviews):
    page, dead = visit(), at_a_dead_end()
    finished, move = played_on(dead), len(dead.actions)
    open_game(page, finished)
    expect(page.locator(".dead-end")).to_contain_text(f"After move {move} the game could no longer")
    press(page, "How did I play?")
    expect(page.locator(".chart .lost")).to_be_visible()
    page.get_by_role("link", name=f"After move {move}").press("Enter")
    expect(page.locator(".counter")).to_have_text(f"Move {move} of {len(finished.actions)}")
    expect(page.locator(".dead-end")).to_contain_text(dead.dead_end.reason)


def test_a_draw_is_neither_won_nor_lost(visit, monkeypatch):
    monkeypatch.setitem(catalogue._entries, CHOOSE.name, catalogue._Entry("Choose-v0", CHOOSE))
    page = visit()
    open_game(page, LiveGame(ended_by(None, 3)))
    for move, mark in (("draw", "draws the game"), ("share", "shares the win")):
        expect(page.locator(f"[data-move={move}] .final")).to_have_text(mark)
    play_move(page, page.wait_for_selector("[data-move=draw]"))
    expect(page.locator(".verdict.level")).to_have_text("A draw")


def test_the_help_fits_the_game(visit):
    page = visit()

    def cannot_bank(live):
        return "discard" in legal_names(live) and "bank" not in legal_names(live)

    open_game(page, played_until("village", cannot_bank, players=2, overflow="discard"))
    expect(page.locator(".caption")).to_contain_text("The Reserve has no room to bank it.")
    expect(page.locator(".log")).to_contain_text(re.compile(r"Turned up: (red|black) \w"))
    expect(page.locator(".aim")).to_contain_text(
        "You lose if zombies fill the Village, or the piles"
    )
    page.get_by_role("switch", name="Coach").check()
    expect(page.locator(".advice")).to_contain_text("since some cards are hidden")
    expect(page.locator(".advice")).not_to_contain_text("reward")
    press(page, "Rules")
    expect(page.locator(".rules")).to_contain_text("If nobody has, it is thrown away.")

    open_game(page, played_until(KUHN_POKER, lambda _: True, bot="random"))
    page.get_by_role("button", name="Rules", exact=True).press("Enter")
    expect(page.locator(".rules")).to_contain_text("To pass after a bet is to fold.")


def test_a_reviews_row_says_what_a_move_made_room_for(visit):
    page = visit()
    situation = "import('./static/tables/village.js').then((table) => table.situation(scene))"
    scene = {"hand": {"colour": "red", "rank": "5"}, "phase": "room"}
    assert page.evaluate(f"scene => {situation}", scene) == "To make room for the red 5."


def test_a_paused_game_stays_paused_after_a_reload(visit):
    page = visit(speed="Slow")
    set_up(page, "zombie-dice", ["random", "random"])
    press(page, "Start the game")
    page.get_by_role("button", name="Pause").press("Enter")
    expect(page.locator(".caption")).to_contain_text("Paused")
    lines = page.locator(".log li").count()
    page.reload()
    expect(page.locator(".caption")).to_contain_text("Paused")
    assert page.locator(".log li").count() == lines
    page.get_by_role("button", name="Go on").press("Enter")
    page.reload()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
