"""Today's Challenge in Chromium: links to it, and the change of date."""

import datetime
import time

import pytest
from playwright.sync_api import expect

from tests.ui.web.pages import DECISION, play_move, press


def test_a_friends_link_offers_to_begin_the_challenge(visit, calendar):
    page = visit()
    link = f"{page.url.partition('#')[0]}#/daily/village/"
    page.goto(f"{link}{calendar.today - datetime.timedelta(1)}")
    expect(page.locator(".invitation")).to_contain_text("That challenge is over")
    page.goto(f"{link}{calendar.today}")
    press(page, "Begin the challenge")
    expect(page.locator("h1")).to_contain_text(f"Challenge of {calendar.today}")
    expect(page.locator(".dock [data-move]")).to_have_count(2)


@pytest.fixture
def pass_midnight(monkeypatch):
    """Sets the machine's time zone to one where it is noon. Calling it moves on by 24 hours."""
    hours_behind = (datetime.datetime.now(datetime.UTC).hour - 12) % 24

    def set_zone(behind):
        monkeypatch.setenv("TZ", f"ZZZ{behind:+}")
        time.tzset()

    set_zone(hours_behind)
    yield lambda: set_zone(hours_behind - 24)
    monkeypatch.undo()
    time.tzset()


@pytest.mark.unix
def test_the_machines_date_changes_under_a_running_server(visit, pass_midnight):
    page = visit(today=datetime.date.today)
    first_day = datetime.date.today()
    press(page, "Today's Challenge")
    play_move(page, page.wait_for_selector(".dock [data-move]"))

    pass_midnight()
    second_day = datetime.date.today()
    assert second_day - first_day == datetime.timedelta(1)
    page.get_by_role("link", name="zenv: all games").press("Enter")
    expect(page.locator(".status")).to_contain_text("Yesterday: Unfinished")
    page.get_by_role("button", name="Today's Challenge").press("Enter")
    expect(page.locator("h1")).to_contain_text(f"Challenge of {first_day}")
    while page.wait_for_selector(DECISION, state="attached") and not page.query_selector(
        ".verdict"
    ):
        play_move(page, page.query_selector_all(".dock [data-move]")[-1])

    page.get_by_role("button", name="Today's Challenge").press("Enter")
    expect(page.locator("h1")).to_contain_text(f"Challenge of {second_day}")
    expect(page.locator(".v-green")).to_contain_text("The Village sleeps")
