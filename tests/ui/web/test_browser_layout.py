"""On small screens, what a decision is about is in view when it is asked."""

from dataclasses import replace

import pytest

from tests.ui.positions import at_a_dead_end, legal_names, played_on, played_until
from tests.ui.web.pages import open_game
from zenv.ui.live import LiveGame

sizes = pytest.mark.parametrize(("width", "height"), [(390, 720), (375, 553), (1366, 630)])

OUT_OF_VIEW = """selectors => selectors.flatMap((selector) => {
  const isSeen = (element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const frames = [element.closest(".felt"), element.closest("[data-scrolls]")].filter(Boolean);
    const boxes = frames.map((frame) => frame.getBoundingClientRect());
    const holdsIt = (box) =>
      Math.max(box.left - left, right - box.right, box.top - top, bottom - box.bottom) <= 1;
    return right > left && [new DOMRect(0, 0, innerWidth, innerHeight), ...boxes].every(holdsIt);
  };
  const found = [...document.querySelectorAll(selector)];
  return found.length && found.every(isSeen) ? [] : [selector];
})"""
TOO_SMALL = """() => [...document.querySelectorAll(".game-screen *")]
  .filter((element) => [...element.childNodes].some((node) => node.data?.trim()))
  .filter((element) => element.checkVisibility())
  .filter((element) => parseFloat(getComputedStyle(element).fontSize) < 10)
  .map((element) => element.outerHTML)"""
DOCK_COVERS_TABLE = """() => {
  const box = (selector) => document.querySelector(selector).getBoundingClientRect();
  return box(".felt").bottom > box(".dock").top;
}"""

RING = [".ud-hand", ".ud-card", "[data-subject] .ud-ring", "[data-subject] .ud-ring > small"]
CARDS = [".v-places", ".v-hand", "[data-subject] .v-slot", "[data-subject] .v-space"]
DICE = [".zd-seat", ".zd-tray", ".zd-shelf", ".zd-cup"]


def last_seat_is_offered(move):
    def reached(live):
        is_due = len(live.actions) > 12 and live.actor == live.setup.players - 1
        return is_due and any(name.startswith(move) for name in legal_names(live))

    return reached


@sizes
def test_the_subject_of_a_decision_is_in_view(visit, width, height):
    page = visit(viewport={"width": width, "height": height})
    for game, players, move, subjects in [
        ("zombie-dice", 8, "roll", DICE),
        ("undead-dice", 2, "space", RING),
        ("undead-dice", 4, "choose", RING),
        ("village", 1, "spend", CARDS),
        ("village", 4, "cure-teammate", CARDS),
    ]:
        open_game(page, played_until(game, last_seat_is_offered(move), players=players))
        assert page.evaluate(OUT_OF_VIEW, [*subjects, ".controls > *"]) == [], (game, players)
        assert not page.evaluate(DOCK_COVERS_TABLE)
        assert page.evaluate(TOO_SMALL) == []


@sizes
def test_a_newcomers_first_screen_gives_the_aim(visit, width, height):
    page = visit(viewport={"width": width, "height": height})
    aim = ".aim-banner" if width < 900 else ".aim"
    for game, subjects in {"zombie-dice": DICE, "undead-dice": RING, "village": CARDS}.items():
        open_game(page, played_until(game, lambda _: True))
        assert page.evaluate(OUT_OF_VIEW, [aim, *subjects]) == [], game
        assert "win" in page.locator(aim).inner_text()
    assert "You lose if" in page.locator(aim).inner_text()


OVERLAPS = """() => {
  const boxOf = (element) => {
    const text = document.createRange();
    text.selectNodeContents(element);
    return (element.matches(".caption") ? text : element).getBoundingClientRect();
  };
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const parts = [...document.querySelectorAll(".aim-banner, .dead-end, .caption, .controls > *")];
  return parts
    .filter((part, n) => parts.slice(0, n).some((other) => overlap(boxOf(part), boxOf(other))))
    .map((part) => part.textContent);
}"""


@pytest.mark.parametrize(("width", "height"), [(667, 375), (844, 390)])
def test_nothing_is_covered_on_a_phone_held_sideways(visit, width, height):
    page = visit(viewport={"width": width, "height": height})
    games = ("zombie-dice", "undead-dice", "village")
    starts = [played_until(game, lambda _: True) for game in games]
    dead = at_a_dead_end()
    for live in [*starts, dead, *map(played_on, [*starts, dead])]:
        open_game(page, live)
        assert page.evaluate(OVERLAPS) == [], live.text()
        assert page.evaluate(OUT_OF_VIEW, [".caption", ".controls > *"]) == [], live.text()


def test_a_long_name_takes_no_room_from_its_ring(visit):
    page = visit(viewport={"width": 375, "height": 553})
    replay = played_until("undead-dice", lambda live: live.actions, players=4).replay()
    widths = []
    for names in (["Al", "Bo", "Cy", "Di"], [f"{n} Featherstonehaugh " * 3 for n in range(4)]):
        open_game(page, LiveGame(replace(replay, names=names)))
        widths.append(page.locator(".ud-ring").first.bounding_box()["width"])
    assert widths[1] > 0.9 * widths[0]
