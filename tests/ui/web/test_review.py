"""How did I play? The route, and the dialog in Chromium."""

import dataclasses

import pytest
from playwright.sync_api import expect

import zenv
from tests.ui.days import day_that_is, moves_of
from tests.ui.positions import played_until, positions
from tests.ui.web.conftest import LONG_SOLVE
from tests.ui.web.pages import open_game, press
from zenv.engine.setup import Setup
from zenv.ui.challenge import deal_of

ASK = "How did I play?"


def badly_played(game, **options):
    *_, live = positions(game, 3, "random", **options)
    return live


@pytest.mark.parametrize("size", [(1366, 630), (375, 553)])
def test_a_mistake_links_into_the_replay(visit, size):
    page = visit(viewport=dict(zip(("width", "height"), size, strict=True)))
    live = badly_played("zombie-dice", goal=3)
    review = zenv.review_replay(live.replay())
    seat = next(seat for seat in reversed(review.seats) if seat.mistakes)
    open_game(page, live)
    press(page, ASK)
    press(page, seat.name)
    expect(page.locator(".split .luck")).to_contain_text(f"{abs(seat.luck):.1%}")
    expect(page.locator(".chart .rank")).to_have_count(len(seat.mistakes))
    assert page.locator("dialog[open]").evaluate("it => it.scrollWidth <= it.clientWidth")

    for place in (0, -1):  # from the finished game, and then from within the replay
        link = page.locator(".mistakes a").nth(place)
        if place == 0:
            link.click()
        else:  # a second click so soon, on the same spot, would be taken for a double click
            link.press("Enter")
        number = seat.mistakes[place].number
        for _ in range(2):
            expect(page.locator(".counter")).to_have_text(f"Before move {number} of {review.moves}")
            expect(page.locator(".caption")).to_contain_text(f"move {number}, {seat.name} chose")
            page.reload()
        page.get_by_role("button", name=ASK).press("Enter")
        page.get_by_role("button", name=seat.name).press("Enter")


def test_the_challenge_is_reviewed_once_it_is_over_and_by_estimate(visit, calendar, quick_reviews):
    day = calendar.today = day_that_is("lost")
    page = visit()
    api, preview = f"{page.url.partition('#')[0]}api", deal_of(Setup("village"), day).to_json()
    page.request.post(f"{api}/daily/village")
    page.goto(f"{page.url.partition('#')[0]}#/daily/village/{day}")
    page.wait_for_selector("[data-move]")
    expect(page.get_by_role("button", name=ASK)).to_have_count(0)
    assert page.request.post(f"{api}/review", data=preview.encode()).status == 403

    for at, action in enumerate(moves_of(day)):
        page.request.post(f"{api}/daily/village/{day}/moves", data={"at": at, "action": action})
    page.reload()
    press(page, ASK)
    expect(page.locator(".review")).to_contain_text("This is an estimate")
    expect(page.locator("figcaption")).to_contain_text("Estimated win chance")
    expect(page.locator(".chart polyline")).to_have_count(1)


def test_dice_of_the_undead_without_cards_is_reviewed_exactly(visit):
    page = visit()
    live = badly_played("undead-dice", green_deck="none", red_deck="none", brains=1)
    seat = zenv.review_replay(live.replay()).seats[0]
    open_game(page, live)
    press(page, ASK)
    expect(page.locator(".split .skill")).to_contain_text(f"{abs(seat.skill):.1%}")
    expect(page.locator(".mistakes a")).to_have_count(len(seat.mistakes))
    expect(page.locator(".chart polyline")).to_have_count(2)


def test_a_replays_review_opens_on_the_person(visit, quick_reviews):
    page = visit()
    replay = dataclasses.replace(badly_played("village", players=2).replay(), names=["ppo", "Al"])
    file = {"name": "a.json", "mimeType": "application/json", "buffer": replay.to_json().encode()}
    page.locator("input[type=file]").set_input_files(file)
    press(page, ASK)
    expect(page.locator(".review-seats [aria-pressed=true]")).to_have_text("Al")


def test_the_dialog_says_that_it_is_solving(visit):
    page = visit()
    open_game(page, played_until("zombie-dice", lambda live: live.over, goal=LONG_SOLVE))
    with page.expect_response("**/review?*wait=false") as answer:
        press(page, ASK)
    assert answer.value.status == 202
    expect(page.locator(".review")).to_contain_text("Working out perfect play")


def test_the_route_refuses_what_is_no_replay(client):
    replay = badly_played("zombie-dice", goal=3).replay().to_json()
    assert client.post("/api/review", content=replay).json()["exact"]
    assert client.post("/api/review?wait=soon", content=replay).status_code == 400
    assert "not a zenv replay" in client.post("/api/review", content="{}").json()["error"]


def test_the_page_and_the_command_give_one_verdict(visit, cli, tmp_path):
    page, live = visit(), badly_played("zombie-dice", players=3, goal=6)
    live.replay().save(tmp_path / "game.json")
    printed = cli("review", "--replay", tmp_path / "game.json")[1]
    open_game(page, live)
    press(page, ASK)
    for name in live.names:
        page.get_by_role("button", name=name).press("Enter")
        expect(page.locator(".review .summary")).to_contain_text(f"{name} played worse than ppo-v2")
        assert page.locator(".review .summary").inner_text() in " ".join(printed.split())
