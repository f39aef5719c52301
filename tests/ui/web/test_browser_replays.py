"""Replays in Chromium: whose hand they show, their counter and log, and their addresses."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from examples.kuhn_poker import KUHN_POKER
from tests.ui.positions import kuhn_folds, played_until, positions
from tests.ui.web.pages import open_game, open_replay, press, seek
from zenv import evaluate, load_agent
from zenv.arena.replay import Replay
from zenv.ui.live import LOG_LENGTH, LiveGame


def test_a_replay_and_its_review_show_only_your_own_card(visit):
    page = visit()
    _, king = kuhn_folds()
    agents = [load_agent("honest", KUHN_POKER), None]  # the person has the king, and folds
    open_game(page, LiveGame(replace(king, names=["mine", "Bo"]), agents))
    press(page, "Watch replay")
    for at in (1, 2):
        seek(page, at)
        expect(page.locator("pre")).to_contain_text("Bo: card king")
        expect(page.locator("body")).not_to_contain_text("jack")
    page.get_by_role("button", name="How did I play?").press("Enter")
    expect(page.locator(".review .summary")).to_contain_text("Bo played worse than honest")
    expect(page.locator(".chart")).to_have_count(0)
    page.keyboard.press("Escape")

    page.get_by_label("Whose hand to show").select_option("all")
    expect(page.locator("pre")).to_contain_text("mine: card jack")
    expect(page.locator(".log")).to_contain_text("mine is dealt a jack")


def test_after_two_people_have_played_no_hand_is_shown_unasked(visit):
    page = visit()
    open_game(page, LiveGame(kuhn_folds()[1], [None, None]))
    press(page, "Watch replay")
    page.get_by_role("button", name="How did I play?").press("Enter")
    expect(page.locator(".review")).to_contain_text("Choose whose play to review")
    expect(page.locator("body")).not_to_contain_text(re.compile("jack|king"))


def test_the_routes_answer_alike_whatever_the_other_card_was(client):
    files = [replay.to_json() for replay in kuhn_folds()]
    for route in ("replay?start=0", "replay?start=2", "review?wait=true"):
        queen, king = (client.post(f"/api/{route}", content=file).json() for file in files)
        assert queen == king
        queen, king = (client.post(f"/api/{route}&seat=all", content=file).json() for file in files)
        assert queen != king
    assert client.post("/api/replay?seat=2", content=files[0]).status_code == 400


def test_notes_are_shown_as_text_in_the_log_and_the_review(visit, tmp_path):
    note = "<img src=x> I feel lucky.\n" + "And so on. " * 900
    evaluate("zombie-dice", lambda view: ("roll", note), 2, record=tmp_path)
    replay = Replay.read(tmp_path / "game-00000.json")
    assert len(replay.to_json()) > 100_000
    page = visit()
    open_replay(page, replay)
    seek(page, 1)
    expect(page.locator(".log [data-kind=note]")).to_contain_text("<img src=x> I feel lucky.")
    page.get_by_role("button", name="How did I play?").press("Enter")
    expect(page.locator(".review .note").first).to_contain_text("<img src=x> I feel lucky.")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_the_counter_and_the_caption_tell_of_one_move_and_the_log_is_whole(visit):
    page = visit()
    *_, finished = positions("undead-dice", 0)
    live = LiveGame(replace(finished.replay(), actions=()))
    lines = list(live.log)
    for action in finished.actions[:-1]:
        last_steps = live.play(action)
        lines += last_steps
    assert len(lines) > LOG_LENGTH

    open_replay(page, finished.replay())
    seek(page, len(live.actions) - 1)
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator(".counter")).to_have_text(
        f"Move {len(live.actions)} of {len(finished.actions)}"
    )
    last = [step.text for step in last_steps if step.kind != "turn"][-1]
    expect(page.locator(".caption")).to_have_text(last)
    assert page.locator(".log li > span").all_inner_texts() == [step.text for step in lines][::-1]
    expect(page.locator(".log small").first).to_have_text(f"Move {len(live.actions)}")
    expect(page.get_by_text("Earlier moves are left out")).to_be_hidden()


def test_back_returns_to_the_earlier_of_two_replays(visit):
    page = visit()
    for game, at in (("zombie-dice", 3), ("village", 5)):
        open_replay(page, played_until(game, lambda live: len(live.actions) == 9).replay())
        seek(page, at)
    page.reload()
    page.go_back()
    page.wait_for_selector(".home")
    page.go_back()
    expect(page.locator("h1")).to_contain_text("Zombie Dice")
    expect(page.locator(".counter")).to_have_text("Move 3 of 9")
