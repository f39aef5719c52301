import numpy as np
import pytest

import zenv
from tests.conftest import ROOT
from tests.suite import assert_same, every_game, positions
from zenv import ZenvError
from zenv.engine.chance import game_keys


@every_game
def test_its_move_does_not_depend_on_hidden_cards_or_future_dice(game):
    real, _ = positions(game, {}, keep=60)
    other = real.take(real.rows)
    other.resample(other.rows, game_keys(1, other.rows))
    other.states["bot_stream"] = real.states["bot_stream"]
    # With so little asked of the evidence, any peeking would change many moves.
    agent = zenv.load_agent("search:rollouts=4,evidence=0", game)
    usual = zenv.load_agent(real.setup.game.default_opponent, game)
    unsearched = usual.choose(real.take(real.rows), real.rows)
    moves = agent.choose(real, real.rows)
    assert_same(moves, agent.choose(other, other.rows))
    assert real.masks(real.rows)[real.rows, moves].all()
    assert (moves != unsearched).any() or game == "kuhn-poker"  # whose bot best answers itself


@pytest.mark.slow
def test_it_beats_the_default_opponent_at_its_default_budget():
    assert zenv.evaluate("zombie-dice", ["search", "stop-at-2"], 1500).agents[0].ci_low > 0.5


def test_it_beats_the_bot_that_it_rolls_out_in_a_game_of_rounds():
    result = zenv.evaluate(
        "undead-dice", ["search:bot=random,rollouts=64", "random"], 150, brains=1
    )
    assert result.agents[0].ci_low > 0.5


@pytest.mark.slow
def test_it_beats_the_bot_that_it_rolls_out_in_a_co_operative_game():
    result = zenv.evaluate("village", ["search", "heuristic"], 100, seed=100, luck_adjusted=True)
    assert result.differences[0].adjusted.ci_low > 0


def test_without_clear_evidence_it_plays_the_bots_move():
    batch, _ = positions("zombie-dice", {}, keep=100)
    timid = zenv.load_agent("search:bot=heuristic,evidence=10,rollouts=32", "zombie-dice")
    bot = zenv.load_agent("heuristic", "zombie-dice")
    assert np.mean(timid.choose(batch, batch.rows) == bot.choose(batch, batch.rows)) > 0.97


def test_a_match_with_it_depends_on_the_seed_alone(monkeypatch):
    def play(threads, batch_size):
        monkeypatch.setenv("ZENV_THREADS", threads)
        return zenv.evaluate("zombie-dice", ["search:rollouts=32"], 60, batch_size=batch_size)

    assert play("1", 7) == play("3", 60)


@every_game
def test_a_network_is_rolled_out_in_the_same_worlds_as_a_bot(game):
    batch, _ = positions(game, {}, keep=30)
    compiled, batched = (zenv.load_agent("search:rollouts=40,evidence=0", game) for _ in range(2))
    batched._bot.compiled = None  # as a network has it
    assert_same(*(each.choose(batch.take(batch.rows), batch.rows) for each in (compiled, batched)))


@pytest.mark.slow
def test_it_improves_on_a_weak_stored_policy():
    weak = ROOT / "tests/samples/run-v1"
    result = zenv.evaluate("zombie-dice", [f"search:bot={weak},rollouts=64", weak], 1500)
    assert result.agents[0].ci_low > 0.5


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("search:bot=heuristik", "'heuristic'"),
        ("search:rollouts=0", "from 2"),
        ("search:x=1", "bot"),
    ],
)
def test_bad_arguments(name, message):
    with pytest.raises(ZenvError, match=message):
        zenv.load_agent(name, "zombie-dice")
