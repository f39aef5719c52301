"""The pages, in the system's Chromium. `ZENV_CHROMIUM` names one that is not on the PATH."""

import os
import random
import re
import shutil
import warnings
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from examples.pig import PIG
from tests.playing.days import day_that_is, moves_of
from zenv.arena.replay import Replay

SAMPLE = Path(__file__).parents[1] / "samples" / "replay-v1.json"
PHONE = {"width": 360, "height": 740}
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SHORT_GAMES = {"zombie-dice": {"Goal": 7}, "undead-dice": {"Brains": 1}, "village": {"Reserve": 2}}
DECISION = ".dock [data-move], .verdict"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    names = os.environ.get("ZENV_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"
    path = next(filter(None, (shutil.which(name) for name in names if name)), None)
    if path is None:
        if os.environ.get("ZENV_REQUIRE_BROWSER"):
            pytest.fail("Chromium is required here, and was not found")
        warnings.warn("BROWSER TESTS SKIPPED: install Chromium to run them", stacklevel=1)
        pytest.skip("Chromium was not found")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def visit(browser, serve):
    """Opens the home page. Errors in the console, and requests to other hosts, fail the test."""
    problems, contexts = [], []

    def start(speed="Instant", **settings):
        url = str(serve().base_url)
        contexts.append(browser.new_context(**settings))
        contexts[-1].add_init_script(f"localStorage.setItem('zenv.speed', '\"{speed}\"')")
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)  # a first game may have to be compiled
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(url) or problems.append(sent.url))
        page.goto(url)
        page.problems = problems
        return page

    yield start
    for context in contexts:
        context.close()
    assert problems == []


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def set_up(page, game, seats, **options):
    press(page.locator(f"[data-game={game}]"), "Seats and options")
    page.get_by_label("Players").select_option(str(len(seats)))
    for number, agent in enumerate(seats, 1):
        page.get_by_label(re.compile(f"^Seat {number}")).select_option(agent or "")
    for option, value in options.items():
        page.get_by_label(option, exact=True).fill(str(value))


def click_move(page, button):
    if menu := button.evaluate("button => button.closest('[popover]')?.id"):
        page.click(f".dock [popovertarget={menu}]")
    with page.expect_response(re.compile("/moves$")) as sent:
        button.click(force=True)
    assert sent.value.ok
    button_is_gone = "button => !button.isConnected"
    page.wait_for_function(button_is_gone, arg=button)


def click_to_the_end(page):
    choose = random.Random(0).choice
    while page.wait_for_selector(DECISION, state="attached") and not page.query_selector(
        ".verdict"
    ):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        click_move(page, choose(page.query_selector_all("[data-move]")))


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
    page = visit(speed="Fast")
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
    click_move(page, page.wait_for_selector(f".dock [data-move={first}]"))
    for at, action in enumerate(middle, 1):  # as if in another tab
        page.request.post(
            page.url.replace("#", "api") + "/moves", data={"at": at, "action": action}
        )
    page.reload()
    click_move(page, page.wait_for_selector(f".dock [data-move={last}]", state="attached"))
    expect(page.locator(".verdict")).to_contain_text("Won")
    expect(page.locator(".streaks dd")).to_have_text(["1", "1", "1"])
    expect(page.locator(".challenge tr", has_text="heuristic")).to_contain_text("Won")
    expect(page.get_by_role("switch", name="Coach")).to_have_count(0)


def test_a_replay_with_a_huge_seed_is_stepped_through(visit):
    page, total = visit(), len(Replay.read(SAMPLE).actions)
    page.locator("input[type=file]").set_input_files(SAMPLE)
    for button, at in (("Next", 1), ("Next", 2), ("Back", 1), ("Play", total)):
        press(page.locator(".dock"), button)
        expect(page.locator(".counter")).to_have_text(f"Move {at} of {total}")
    expect(page.locator(".caption")).to_contain_text("Won by")


def test_refusals_are_shown_where_they_happen(visit):
    page = visit()
    foreign = {"name": "a.json", "mimeType": "application/json", "buffer": b"{}"}
    page.locator("input[type=file]").set_input_files(foreign)
    expect(page.locator("#notice")).to_contain_text("not a zenv replay")
    set_up(page, "undead-dice", [None] * 4, Brains=7)
    press(page, "Start the game")
    expect(page.locator("form .problem")).to_contain_text("from 1 to 4")
    page.problems[:] = [line for line in page.problems if "status of 400" not in line]


def test_a_users_own_game_is_played_as_text(visit):
    page = visit()
    press(page.locator(f"[data-game={PIG.name}]"), "Play")
    expect(page.locator("pre")).to_contain_text("at_stake")
    press(page, "Roll")
    expect(page.locator(".log")).to_contain_text("Player plays roll.")
