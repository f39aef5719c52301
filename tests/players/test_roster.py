import math

import pytest

import zenv
from zenv.players.roster import roster
from zenv.players.stored import read_policy
from zenv.support.documents import read_yaml
from zenv.training.presets import load_config

every_game = pytest.mark.parametrize("game", ["zombie-dice", "undead-dice", "village"])
GAMES = 4000


@every_game
def test_the_card_describes_the_policy(game):
    folder = roster(game)["ppo"]
    card, config = read_yaml(folder / "card.yaml"), load_config(folder / "config.yaml")
    _, description = read_policy(folder)
    assert (description.network, description.options) == (config.network, config.options)
    assert (card["seed"], card["steps"]) == (config.seed, config.updates * config.rollout)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 2_000_000


@every_game
def test_the_policy_plays_as_its_card_says(game):
    for result in read_yaml(roster(game)["ppo"] / "card.yaml")["results"]:
        agents = ["ppo", result["against"]] if "against" in result else ["ppo"]
        measured = zenv.evaluate(game, agents, GAMES, seed=1).agents[0].win_rate
        stated = result["win_rate"]
        error = math.sqrt(stated * (1 - stated) * (1 / GAMES + 1 / result["games"]))
        assert measured == pytest.approx(stated, abs=4 * error), agents
        interval = zenv.arena.intervals.wilson(stated * result["games"], result["games"])
        assert result["interval"] == pytest.approx(interval, abs=1e-4)


def test_the_zombie_dice_policy_learnt_alone_and_is_hard_to_exploit():
    folder = roster("zombie-dice")["ppo"]
    assert [each.agent for each in load_config(folder / "config.yaml").opponents] == ["self"]
    exact, stated = zenv.solve("zombie-dice", "ppo"), read_yaml(folder / "card.yaml")["exact"]
    assert exact.exploitability == pytest.approx(stated["exploitability"], abs=1e-5)
    assert exact.win_rate == pytest.approx(stated["against_stop_at_2"], abs=1e-5)
    assert exact.exploitability < 0.005
