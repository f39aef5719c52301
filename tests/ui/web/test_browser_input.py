"""The pages play no move that nobody meant."""

import pytest
from playwright.sync_api import expect

from tests.ui.positions import before_the_winning_bomb, legal_names, played_until
from tests.ui.web.pages import DECISION, open_game, press, set_up

PAUSE = 500  # milliseconds: longer than a double click, and than the page's wait after one


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def double_click(page, element, gap):
    page.mouse.move(*centre(element))
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.wait_for_timeout(gap if count == 1 else PAUSE)


def offers(*starts):
    return lambda live: all(any(name.startswith(s) for name in legal_names(live)) for s in starts)


@pytest.mark.parametrize("gap", [100, 450])
def test_a_double_click_plays_one_move(visit, gap):
    page, live = visit(), played_until("undead-dice", lambda _: True, red_deck="none")
    open_game(page, live)
    double_click(page, page.locator(".dock [data-move]").first, gap)
    assert len(live.actions) == 1


def test_a_double_click_starts_one_game(visit):
    page, sent = visit(), []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    button = page.get_by_role("button", name="New Random Game")
    button.scroll_into_view_if_needed()
    double_click(page, button, 0)
    page.wait_for_selector(DECISION)
    assert len(sent) == 1


def test_no_move_appears_where_skip_was(visit):
    page = visit(speed="Slow", viewport={"width": 375, "height": 553})
    live = played_until("village", lambda live: live.actions and offers("discard")(live))
    open_game(page, live)
    page.keyboard.press("d")
    spot = centre(page.get_by_role("button", name="Skip"))
    page.mouse.click(*spot)
    page.wait_for_selector(DECISION)
    assert (
        page.evaluate("spot => document.elementFromPoint(...spot).closest('button')", spot) is None
    )


def test_the_menu_of_a_banked_black_is_left_without_a_move(visit):
    page = visit(has_touch=True, viewport={"width": 390, "height": 720})
    live = played_until("village", offers("draw-a", "drop"))
    open_game(page, live)
    moves, opener = len(live.actions), page.locator(".v-banked > button").first
    opener.press("Enter")
    press(page, "Cancel")
    opener.press("Enter")
    page.keyboard.press("a")
    page.touchscreen.tap(*centre(page.locator(".dock [data-move=draw-a]")))
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.wait_for_timeout(PAUSE)
    assert len(live.actions) == moves


def test_only_the_red_that_would_go_is_lit_and_a_black_that_can_cure_stands_out(visit):
    def two_equal_reds(live):
        state = live.batch.states[0]
        return offers("cure-village")(live) and state["showing"][state["hand"] // 2] > 1

    page = visit()
    open_game(page, played_until("village", two_equal_reds))
    expect(page.locator(".v-places [data-move]")).to_have_count(1)

    def ranks(live, verb):
        return {name.rpartition("-")[2] for name in legal_names(live) if name.startswith(verb)}

    live = played_until("village", lambda live: set() < ranks(live, "spend") < ranks(live, "drop"))
    open_game(page, live)
    curing = page.locator(".v-banked > [data-cures]").all_inner_texts()
    assert {rank.strip().lower() for rank in curing} == ranks(live, "spend")


def test_a_move_that_ends_the_game_says_so_and_a_losing_one_has_no_key(visit):
    page, live = visit(), before_the_winning_bomb()
    open_game(page, live)
    expect(page.locator(".controls > [data-move=detonate-5]")).to_contain_text("wins the game")
    expect(page.locator(".controls > [data-move]").last).to_contain_text("loses the game")
    page.keyboard.press("w")
    page.keyboard.press("y")  # the second bomb
    expect(page.locator(".verdict")).to_contain_text("Won")


def test_the_keys_play_moves_while_a_menu_has_the_focus(visit):
    page, live = visit(), played_until("zombie-dice", lambda _: True, players=3)
    open_game(page, live)
    page.get_by_role("switch", name="Coach").check()
    for moves, label in enumerate(("Speed", "Who coaches"), 1):
        page.wait_for_selector(".advised")
        menu = page.get_by_label(label)
        chosen = menu.input_value()
        menu.press("s")
        expect(page.locator(".log li", has_text="banks")).to_have_count(moves)
        expect(menu).to_have_value(chosen)


def test_curing_for_a_teammate_has_a_key(visit):
    page, live = visit(), played_until("village", offers("cure-teammate-1"), players=2)
    open_game(page, live)
    with page.expect_response("**/moves"):
        page.keyboard.press("1")
    assert live.setup.action_names[live.actions[-1]] == "cure-teammate-1"


def test_play_again_repeats_the_game_on_screen(visit):
    page = visit()
    set_up(page, "zombie-dice", [None, None])
    press(page, "Start the game")
    page.wait_for_selector(DECISION)
    open_game(page, played_until("zombie-dice", lambda live: live.over, players=3, goal=2))
    with page.expect_request("**/api/games") as sent:
        press(page, "Play again")
    request = sent.value.post_data_json
    assert (len(request["seats"]), request["options"]["goal"]) == (3, 2)
