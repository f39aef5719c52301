"""On small screens, what a decision is about is in view when it is asked."""

import pytest

from tests.ui.positions import legal_names, played_until
from tests.ui.web.pages import open_game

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
