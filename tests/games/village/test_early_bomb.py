"""No red shows before the first attack, and yet a bomb that goes off then wins nothing."""

import gymnasium
import pytest

import zenv
from tests.games.village.positions import Position

DETONATE_5 = 37


def before_any_attack(village, teammates, zombies):
    held = ["Qr Qr Qb, Qr", *["Jr"] * teammates]
    return Position("", village, a="5r 6r", zombies=zombies, held=held)


@pytest.mark.parametrize("teammates", [0, 1, 3])
def test_an_early_bomb_is_merely_spent(teammates):
    game = before_any_attack("Qr 7b", teammates, "9r 8b").play("detonate-q")
    assert (game.scene.ending, game.scene.actor, game.legal) == (None, 0, {"draw-a"})
    assert (game.held(), game.village, game.scene.zombies_left) == ("", "## ##", 2)
    assert not game.batch.collect_rewards(game.batch.rows).any()


@pytest.mark.parametrize("teammates", [0, 1, 3])
@pytest.mark.parametrize(("village", "ending"), [("Qr 7b", None), ("6b 7b", "won")])
def test_after_an_early_bomb_the_first_attack_decides(teammates, village, ending):
    game = before_any_attack(village, teammates, "9r 8b").play("detonate-q")
    game.play(*["draw-a"] * (1 + teammates))
    assert (game.s.attacked, game.scene.ending) == (True, ending)


@pytest.mark.parametrize("players", [1, 2])
def test_an_early_bomb_does_not_end_an_episode(players):
    env = gymnasium.make("zenv/Village-v0", players=players)
    others = [{}] * (players - 1)
    fields = {"attacked": 0, "pile_reds": [{"5": 2}, *others], "pile_blacks": [{"5": 1}, *others]}
    env.reset(seed=0, options={"position": zenv.position("village", fields, players=players)})
    _, reward, terminated, truncated, info = env.step(DETONATE_5)
    assert (reward, terminated, truncated) == (0, False, False)
    assert not info["action_mask"][DETONATE_5]


def test_a_dealt_game_goes_on_after_an_early_bomb():
    env = gymnasium.make("zenv/Village-v0")
    env.reset(seed=3002)
    for action in ["draw-a", "bank", "draw-b", "draw-a", "bank", *["draw-b", "bank"] * 2]:
        env.step(action)
    assert not env.unwrapped.view().attacked
    _, reward, terminated, _, _ = env.step(DETONATE_5)
    assert (reward, terminated) == (0, False)
