"""Whole games, the challenge and replays, in Chromium."""

import datetime
import random
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from examples.kuhn_poker import KUHN_POKER
from examples.pig import PIG
from tests.ui.days import day_that_is, moves_of
from tests.ui.positions import played_until
from tests.ui.web.conftest import LONG_SOLVE
from tests.ui.web.pages import DECISION, allow_status, open_game, play_move, press, set_up
from zenv.arena.replay import Replay
from zenv.ui.live import LOG_LENGTH
from zenv.ui.web.games import IDLE_SECONDS

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v1.json"
PHONE = {"width": 360, "height": 740}
SHORT_GAMES = {"zombie-dice": {"Goal": 4}, "undead-dice": {"Brains": 1}, "village": {"Reserve": 2}}


def click_to_the_end(page):
    choose = random.Random(0).choice
    while page.wait_for_selector(DECISION, state="attached") and not page.query_selector(
        ".verdict"
    ):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        play_move(page, choose(page.query_selector_all("[data-move]")))


@pytest.mark.parametrize(("game", "options"), SHORT_GAMES.items())
def test_a_game_is_clicked_to_its_end_at_phone_width(visit, game, options):
    page = visit(viewport=PHONE)
    set_up(page, game, [None, "heuristic"], **options)
    press(page, "Start the game")
    click_to_the_end(page)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save replay").click()
    assert not len(Replay.read(saved.value.path()).position().running())


@pytest.mark.parametrize(("game", "options"), SHORT_GAMES.items())
def test_every_step_of_a_watched_game_can_be_drawn(visit, game, options):
    page = visit(speed="Fast", viewport=PHONE)
    page.evaluate("() => { window.setTimeout = (then) => queueMicrotask(then) }")
    set_up(page, game, ["greedy", "random"], **options)
    press(page, "Start the game")
    expect(page.locator(".verdict")).to_be_visible()
    assert page.locator(".log li").count() > 10


def test_two_people_play_by_keyboard_with_a_coach(visit):
    page = visit()
    set_up(page, "zombie-dice", [None, None], Goal=3)
    page.get_by_label("Name in seat 1").fill("<b>Al</b>")
    press(page, "Start the game")
    expect(page.locator(".caption")).to_contain_text("<b>Al</b>: ")
    page.get_by_role("switch", name="Coach").check()
    expect(page.locator(".advised")).to_have_count(1)
    expect(page.locator(".advice")).to_contain_text("Win chance")
    page.keyboard.press("s")
    expect(page.locator(".log")).to_contain_text("<b>Al</b> banks")
    press(page, "Rules")
    expect(page.get_by_role("dialog")).to_contain_text("6 green dice")


def test_the_challenge_survives_a_reload_and_shows_the_streak(visit, calendar):
    calendar.today = day_that_is("won")
    page = visit()
    press(page, "Today's Challenge")
    first, *middle, last = moves_of(calendar.today)
    play_move(page, page.wait_for_selector(f".dock [data-move={first}]"))
    for at, action in enumerate(middle, 1):  # as if in another tab
        page.request.post(
            page.url.replace("#", "api") + "/moves", data={"at": at, "action": action}
        )
    page.reload()
    play_move(page, page.wait_for_selector(f".dock [data-move={last}]", state="attached"))
    expect(page.locator(".verdict")).to_contain_text("Won")
    expect(page.locator(".streaks dd")).to_have_text(["1", "1", "1"])
    expect(page.locator(".challenge tr", has_text="heuristic")).to_contain_text("Won")
    expect(page.get_by_role("switch", name="Coach")).to_have_count(0)
    expect(page.locator(".challenge tr", has_text="random")).to_contain_text("Lost: no room for")


def test_a_replay_with_a_huge_seed_is_stepped_through(visit):
    page, total = visit(), len(Replay.read(SAMPLE).actions)
    page.locator("input[type=file]").set_input_files(SAMPLE)
    for button, at in (("Next", 1), ("Next", 2), ("Back", 1), ("Play", total)):
        press(page.locator(".dock"), button)
        expect(page.locator(".counter")).to_have_text(f"Move {at} of {total}")
        if at == 2:
            page.reload()
            expect(page.locator(".counter")).to_have_text(f"Move 2 of {total}")
    expect(page.locator(".caption")).to_contain_text("Won by")


def test_refusals_are_shown_where_they_happen(visit):
    page = visit(viewport={"width": 375, "height": 553})
    foreign = {"name": "a.json", "mimeType": "application/json", "buffer": b"{}"}
    page.locator("input[type=file]").set_input_files(foreign)
    expect(page.locator("#notice")).to_contain_text("not a zenv replay")
    set_up(page, "undead-dice", [None] * 4, Brains=7)
    press(page, "Start the game")
    expect(page.locator("form .problem")).to_contain_text("from 1 to 4")
    expect(page.locator("form .problem")).to_be_in_viewport(ratio=1)
    allow_status(page, 400)


def test_a_users_own_game_brings_its_rules_and_its_table(visit):
    page = visit()
    press(page.locator(f"[data-game={PIG.name}]"), "Play")
    expect(page.locator(".pig-seat").first).to_contain_text("100 to go")
    expect(page.locator(".pig")).to_have_css("display", "grid")
    press(page, "Roll")
    expect(page.locator(".log")).to_contain_text("Player plays roll.")
    press(page, "Rules")
    expect(page.locator(".rules")).to_contain_text("Banked points are safe.")


def test_a_users_own_game_is_played_as_text(visit, monkeypatch):
    monkeypatch.setitem(vars(PIG), "browser_table", None)
    page = visit()
    press(page.locator(f"[data-game={PIG.name}]"), "Play")
    expect(page.locator("pre")).to_contain_text("at_stake")
    press(page, "Roll")
    expect(page.locator(".log")).to_contain_text("Player plays roll.")


def test_the_form_disables_agents_that_cannot_play_and_keeps_its_choices(visit):
    page, family = visit(), "Al \U0001f468\u200d\U0001f469\u200d\U0001f467"
    set_up(page, "zombie-dice", [None, "greedy", "random"], Goal=5)
    page.get_by_label("Name in seat 1").fill(family)
    optimal = page.locator("option[value=optimal]").first
    expect(optimal).to_have_text("optimal (it needs 2 players)")
    assert optimal.evaluate("option => option.disabled")
    press(page, "Start the game")
    expect(page.locator(".name-tag").first).to_have_text(family)

    page.get_by_role("switch", name="Coach").check()
    expect(page.locator(".coach option[value=optimal]")).to_have_text(
        "optimal (it needs 2 players)"
    )
    page.go_back()
    page.reload()
    press(page.locator("[data-game=zombie-dice]"), "Seats and options")
    expect(page.get_by_label("Goal")).to_have_value("5")
    expect(page.locator(".for-seat select").nth(1)).to_have_value("greedy")


def test_the_coach_shows_the_win_chance_of_every_move(visit):
    page = visit()
    live = played_until("undead-dice", lambda _: True, green_deck="none", red_deck="none")
    open_game(page, live)
    page.get_by_role("switch", name="Coach").check()
    expect(page.locator(".advice td:nth-child(3)")).to_have_count(len(live.legal))


def test_the_coach_says_that_it_is_solving_and_play_goes_on(visit):
    page = visit()
    open_game(page, played_until("zombie-dice", lambda _: True, goal=LONG_SOLVE))
    page.get_by_role("switch", name="Coach").check()
    expect(page.locator(".advice")).to_contain_text("Working out perfect play")
    page.keyboard.press("s")
    expect(page.locator(".log")).to_contain_text("banks")


def test_the_home_page_lists_unfinished_games_and_takes_unknown_addresses(visit):
    page = visit()
    open_game(page, played_until("village", lambda live: live.over))
    unfinished = open_game(page, played_until("zombie-dice", lambda live: live.actions))
    for address in ("#/game/", "#/daily/village", "#/daily", "#/what/ever", "no/such/page"):
        page.goto(unfinished.partition("#")[0] + address)
        expect(page.locator(".unfinished a")).to_have_count(1)
        expect(page.locator("#notice")).to_be_empty()
    page.locator(".unfinished a").click()
    expect(page).to_have_url(unfinished)


def test_a_finished_game_that_the_server_has_lost_is_still_saved_and_watched(visit):
    page, live = visit(), played_until("village", lambda live: live.over)
    with page.expect_response("**/replay"):
        open_game(page, live)
    page.server_clock.now += IDLE_SECONDS + 1
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save replay").click()
    assert Replay.read(saved.value.path()).actions == live.actions
    press(page, "Watch replay")
    expect(page.locator(".counter")).to_have_text(f"Start, with {len(live.actions)} moves to come")


def test_a_game_that_the_server_has_lost_offers_another(visit):
    page = visit()
    lost = open_game(page, played_until("village", lambda _: True, reserve=5))
    page.server_clock.now += IDLE_SECONDS + 1
    page.keyboard.press("a")
    expect(page.locator(".caption")).to_contain_text("the server was restarted")
    press(page, "Start a new game like it")
    expect(page).not_to_have_url(lost)
    expect(page.locator(".dock [data-move]")).to_have_count(2)
    expect(page.locator(".v-space")).to_have_count(5)
    allow_status(page, 404)


def test_a_challenge_that_is_left_too_long_closes(visit, calendar):
    page = visit()
    press(page, "Today's Challenge")
    page.wait_for_selector(DECISION)
    calendar.today += datetime.timedelta(2)
    page.keyboard.press("a")
    expect(page.locator(".caption")).to_contain_text("This attempt is closed")
    expect(page.locator("[data-move]")).to_have_count(0)
    allow_status(page, 410)


def test_skip_goes_to_your_turn_past_all_of_a_policys_moves(visit):
    page = visit(speed="Slow")
    set_up(page, "zombie-dice", ["ppo-v2", "ppo-v2", "ppo-v2", None])
    # Without Skip, no wait for a step would ever end.
    page.evaluate("""() => {
      const real = setTimeout;
      window.setTimeout = (then, milliseconds) => milliseconds < 400 && real(then, milliseconds);
    }""")
    press(page, "Start the game")
    page.wait_for_selector(".log li")
    page.keyboard.press("Escape")
    expect(page.locator(".dock [data-move]")).to_have_count(2)
    expect(page.locator(".log")).to_contain_text("ppo-v2 #3")


def test_a_tie_break_is_played_to_its_winner(visit):
    page = visit()
    live = played_until("zombie-dice", is_in_a_tie_break, range(500), goal=3)
    open_game(page, live)
    expect(page.locator(".felt")).to_contain_text(re.compile("tie-?break", re.IGNORECASE))
    click_to_the_end(page)
    (winner,) = live.result()["winners"]
    expect(page.locator(".verdict")).to_contain_text(live.names[winner])


def is_in_a_tie_break(live):
    return not live.over and re.search("tie-?break", live.text(), re.IGNORECASE)


def test_a_streak_goes_on_when_a_challenge_is_finished_after_midnight(visit, calendar):
    page, calendar.today = visit(), day_that_is("won", "won")
    for streak in (1, 2):
        page.goto(page.url.partition("#")[0])
        press(page, "Today's Challenge")
        page.wait_for_selector(DECISION)
        *moves, last = moves_of(calendar.today)
        for at, action in enumerate(moves):
            page.request.post(
                page.url.replace("#", "api") + "/moves", data={"at": at, "action": action}
            )
        calendar.today += datetime.timedelta(1)
        page.reload()
        play_move(page, page.wait_for_selector(f".dock [data-move={last}]", state="attached"))
        expect(page.locator(".streaks dd").first).to_have_text(str(streak))


def test_two_people_with_private_hands_pass_the_screen(visit):
    page = visit()
    set_up(page, KUHN_POKER.name, [None, None])
    press(page, "Start the game")
    for seat, move in enumerate(("bet", "pass")):
        expect(page.locator(".caption")).to_contain_text(f"Pass the screen to Player #{seat + 1}")
        assert page.locator("pre").inner_text().count("card ?") == 2
        page.get_by_role("button", name="Show my hand").press("Enter")
        expect(page.locator("pre")).to_contain_text(re.compile(f"#{seat + 1}: card [jqk]"))
        assert page.locator("pre").inner_text().count("card ?") == 1
        play_move(page, page.wait_for_selector(f"[data-move={move}]"))
    expect(page.locator(".verdict")).to_contain_text("Player #1")


def test_an_unfinished_game_shows_its_last_move_below_the_start_buttons_and_is_dismissed(visit):
    page, live = visit(), played_until("zombie-dice", lambda live: live.actions)
    page.goto(open_game(page, live).partition("#")[0])
    expect(page.locator(".unfinished a")).to_contain_text(live.log[-1].text)
    assert (
        page.locator(".unfinished").bounding_box()["y"] > page.locator(".boxes").bounding_box()["y"]
    )
    press(page, "Dismiss this game")
    page.reload()
    expect(page.locator(".box").first).to_be_visible()
    expect(page.locator(".unfinished")).to_have_count(0)


def test_a_phone_has_cues_for_the_coach_and_the_unseen_cards(visit):
    page = visit(viewport=PHONE)
    open_game(page, played_until("village", lambda live: live.text().count("Make room")))
    expect(page.locator(".caption")).to_contain_text(re.compile("Make room for .*: .*banked black"))
    page.get_by_role("switch", name="Coach").check()
    expect(page.locator(".coach-cue")).to_be_in_viewport(ratio=1)
    expect(page.locator(".advice")).to_contain_text("since some cards are hidden")
    press(page, "Unseen cards")
    expect(page.get_by_role("dialog").locator(".v-unseen")).to_be_in_viewport(ratio=1)


def test_a_long_games_log_says_that_it_is_cut(visit):
    page = visit()
    open_game(page, played_until("undead-dice", lambda live: len(live.log) == LOG_LENGTH))
    expect(page.locator(".story")).to_contain_text("Earlier moves are left out")
    expect(page.locator(".story > p")).to_be_visible()
