"""What players are asked and told agrees with what the rules then do."""

import numpy as np
import pytest

from tests.ui.positions import before_the_winning_bomb, legal_names, played_until, positions
from zenv.games.zombie_dice.rules import SHOTGUN
from zenv.ui.final_moves import final_moves


def verbs(live):
    return {name.partition("-")[0] for name in legal_names(live)}


@pytest.mark.parametrize(("bot", "players"), [("heuristic", 1), ("random", 1), ("greedy", 3)])
def test_every_prompt_of_village_agrees_with_the_legal_moves(bot, players):
    options = {"players": players, "overflow": "discard" if bot == "random" else "lose"}
    for seed in range(45, 60):
        for live in positions("village", seed, bot, **options):
            if live.over:
                break
            prompt, legal = live.batch.scene(0).prompt, legal_names(live)
            if "done" in legal:
                assert ("detonate" in prompt.lower()) == ("detonate" in verbs(live))
                assert "drop" in verbs(live)
            assert ("done" in legal) == any(w in prompt for w in ("wait", "end the", "last chance"))
            assert prompt.startswith("Play the") == ("discard" in legal)
            assert prompt.startswith("Make room") == verbs(live).isdisjoint(
                {"draw", "discard", "done"}
            )
            piles = [name[-1].upper() for name in legal if name.startswith("draw")]
            assert (prompt == f"Draw from pile {' or '.join(piles)}") == bool(piles)


@pytest.mark.parametrize("players", [2, 4])
def test_every_prompt_of_dice_of_the_undead_agrees_with_the_legal_moves(players):
    asks_for = {
        "choose": ("three dice", "each colour"),
        "space": ("a space", "where it goes", "one of your dice", "a die to take"),
        "player": ("who gets", "whose ring"),
    }
    for seed in range(6):
        for live in positions("undead-dice", seed, "random", players=players):
            if live.over:
                break
            prompt, legal = live.batch.scene(0).question.prompt, verbs(live)
            for verb, phrases in asks_for.items():
                assert any(phrase in prompt for phrase in phrases) == (legal == {verb})
            assert ("or play on" in prompt) == (legal == {"draw", "play"})
            assert ("must draw" in prompt) == (legal == {"draw"})
            assert ("cannot draw" in prompt) == (legal == {"play"})


@pytest.mark.parametrize(
    ("game", "options"),
    [("zombie-dice", {"goal": 4}), ("zombie-dice", {"max_turns": 3}), ("village", {"reserve": 2})],
)
def test_a_move_that_is_said_to_end_the_game_does(game, options):
    seen = set()
    for seed in range(15):
        for live in positions(game, seed, **options):
            for move, effect in final_moves(live.batch).items():
                after = live.batch.take(live.batch.rows)
                after.play(after.rows, np.array([live.setup.check_action(move)]))
                ending = live.setup.endings[after.states["ending"][0]]
                assert ending != "running"
                if effect != "ends":
                    assert after.states["won"][0, live.actor] == (effect == "wins")
                    assert ending != "truncated"
                seen.add(effect)
    assert ("ends" if "max_turns" in options else "loses") in seen


def test_the_last_bomb_wins_and_waiting_loses():
    live = before_the_winning_bomb()
    assert final_moves(live.batch) == {"detonate-5": "wins", "done": "loses"}
    assert "last chance to detonate" in live.batch.scene(0).prompt


def test_the_log_of_zombie_dice_counts_shotguns_and_opens_the_last_round_once():
    counted = set()
    for seed in range(30):
        *_, live = positions("zombie-dice", seed, "brains-5", players=3, goal=5)
        for step in live.log:
            if step.kind == "bust":
                counted.add((step.text.split()[0], int(step.event.state.showing[SHOTGUN].sum())))
        opened = [step for step in live.log if "the last round" in step.text]
        assert opened == [step for step in live.log if step.kind == "bank"][:1]
    assert {("Three", 3), ("Four", 4)} <= counted <= {("Three", 3), ("Four", 4), ("Five", 5)}


def test_a_game_that_is_cut_off_says_why():
    live = played_until("zombie-dice", lambda live: live.over, max_turns=3)
    assert live.result()["text"] == "Nobody won: the game reached its limit of 3 turns"
