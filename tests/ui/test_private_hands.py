"""A person sees their own hand and never another's, and `zenv check` finds a game that leaks."""

import dataclasses
import io
import json
import re

import gymnasium
import pytest
from rich.console import Console

import zenv
from examples import kuhn_poker
from examples.kuhn_poker import CARDS, KUHN_POKER
from zenv.arena.replay import Replay
from zenv.conformance import observations, suite
from zenv.engine.setup import Setup
from zenv.ui.live import LiveGame
from zenv.ui.terminal import Terminal
from zenv.ui.web.messages import position_with_log

UNDRAWN = dataclasses.replace(KUHN_POKER, drawing=None, events=None)


def live_game(game, agents, seed=0):
    players = [name and zenv.load_agent(name, game) for name in agents]
    return LiveGame(Replay(Setup(game), seed, 0, ["Al", "Bo"]), players)


def cards_in(shown):
    """The cards that some text names, in a scene or as a view's field."""
    numbers = re.findall(r"card +(\d)", shown)
    return {card for card in CARDS if card in shown} | {CARDS[int(number)] for number in numbers}


def card_of(live, seat):
    return CARDS[live.batch.states["cards"][0, seat]]


@pytest.mark.parametrize("game", [KUHN_POKER, UNDRAWN])
@pytest.mark.parametrize("seat", [0, 1])
def test_a_person_sees_only_their_own_card_until_a_showdown(game, seat):
    for seed in range(6):
        live = live_game(game, ["random", None] if seat else [None, "random"], seed)
        while not (live.over and live.batch.states["bets"][0].sum() != 1):
            shown = json.dumps(position_with_log(live)) + live.text()
            assert cards_in(shown) == {card_of(live, seat)}
            if live.over:
                break
            live.let_agent_play() if live.next_agent else live.play("pass")


@pytest.mark.parametrize("game", [KUHN_POKER, UNDRAWN])
def test_two_people_at_one_screen_hand_it_over(game, monkeypatch):
    live = live_game(game, [None, None])
    message = position_with_log(live)
    assert cards_in(message.pop("table")) == {card_of(live, 0)}
    assert cards_in(json.dumps(message)) == set()

    monkeypatch.setattr("sys.stdin", io.StringIO("\nbet\n\npass\n"))
    Terminal(Console(file=(screen := io.StringIO()), force_terminal=True)).play(live)
    pages = screen.getvalue().split("\x1b[3J")
    expected = [set(), {card_of(live, 0)}, {card_of(live, 1)}, set()]
    assert [cards_in(page) for page in pages] == expected
    assert "Pass the screen to Bo" in pages[2]


def test_an_environment_renders_the_learners_card_after_a_fold():
    env = gymnasium.make(
        "zenv/KuhnPoker-v0", render_mode="ansi", seat=0, opponents=lambda _: "pass"
    )
    env.reset(seed=0)
    before = cards_in(env.render())
    assert env.step("bet")[2]
    assert cards_in(env.render()) == before == {CARDS[env.unwrapped.view().card]}


def test_a_views_text_shows_no_resampled_card_at_a_showdown():
    simulator = zenv.Simulator(KUHN_POKER, seed=0)
    for _ in range(2):
        simulator.step([kuhn_poker.BET])
    view = simulator.view()
    assert not cards_in(view.text.replace("0 jack, 1 queen, 2 king", ""))
    assert f"king): {view.card}" in view.text


def the_actors_scene(s, options):
    return kuhn_poker.scene_for(s, s.actor, options)


def the_other_seats_scene(s, seat, options):
    return kuhn_poker.scene_for(s, 1 - seat, options)


def naming_the_card(event, names, options):
    return f"It was made with {event.state.cards[event.seat]}."


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"scene": the_actors_scene, "scene_for": None}, "the scene leaks another player's hand"),
        ({"scene_for": the_other_seats_scene}, "the scene for a seat leaks"),
        ({"narrate": naming_the_card}, "the log of MOVE leaks"),
    ],
)
def test_the_check_finds_a_drawing_that_shows_a_hand(changes, fault):
    drawing = dataclasses.replace(KUHN_POKER.drawing, **changes)
    setup = Setup(dataclasses.replace(KUHN_POKER, drawing=drawing))
    (found,) = suite.run_in_plain_python(setup, [observations.check_hidden_fields])
    assert fault in found


def test_the_check_refuses_a_false_claim_that_no_hand_is_private():
    with pytest.raises(zenv.ZenvError, match="private_hands is False"):
        zenv.check_game(dataclasses.replace(KUHN_POKER, private_hands=False), quick=True)


@pytest.mark.parametrize("card", range(3))
def test_the_view_of_a_waiting_seat_keeps_its_own_card_and_redeals_the_actors(card):
    view = zenv.position(KUHN_POKER, {"card": card, "bets": [1, 0]})
    own, actors = view.world().states["cards"][0]
    assert view.card == own == card != actors
