"""Driving the pages that the `visit` fixture opens."""

import re

DECISION = ".dock [data-move], .verdict"


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def set_up(page, game, seats, **options):
    press(page.locator(f"[data-game={game}]"), "Seats and options")
    page.get_by_label("Players").select_option(str(len(seats)))
    for number, agent in enumerate(seats, 1):
        page.get_by_label(re.compile(f"^Seat {number}")).select_option(agent or "")
    for option, value in options.items():
        page.get_by_label(option, exact=True).fill(str(value))


def open_game(page, live):
    """Put a game on the page's server, go to it, and return its address."""
    name = page.hosted.add(live, [{"name": name} for name in live.names])
    page.evaluate("document.querySelector('.dock')?.remove()")
    page.goto(f"{page.url.partition('#')[0]}#/game/{name}")
    page.wait_for_selector(DECISION, state="attached")
    return page.url


def play_move(page, button):
    """As with Enter, since after a pointer's click the page waits out a double click."""
    if menu := button.evaluate("button => button.closest('dialog')?.id"):
        page.locator(f"button:has(+ #{menu})").press("Enter")
    with page.expect_response(re.compile("/moves$")) as sent:
        button.press("Enter")
    assert sent.value.ok
    page.wait_for_function("button => !button.isConnected", arg=button)


def allow_status(page, status):
    """Chromium reports every refused request as an error."""
    page.problems[:] = [line for line in page.problems if f"status of {status}" not in line]


def open_replay(page, replay):
    """Pick a replay's file on the home page."""
    if not page.query_selector(".home") and "#/" in page.url:
        page.get_by_role("link", name="zenv: all games").press("Enter")
    file = {"name": "a.json", "mimeType": "application/json", "buffer": replay.to_json().encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.wait_for_selector(".counter")


def seek(page, at):
    page.get_by_label("Move", exact=True).fill(str(at))
    page.wait_for_selector(f".counter:text('Move {at} of')")
