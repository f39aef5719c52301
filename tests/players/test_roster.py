import math

import pytest

import zenv
from tests.conftest import ROOT
from tests.suite import every_shipped_game
from zenv.engine.game import find_game
from zenv.players.roster import for_players, roster
from zenv.players.stored import read_policy
from zenv.stats.rates import wilson
from zenv.support.documents import read_yaml
from zenv.training.presets import configure

GAMES = ("zombie-dice", "undead-dice", "village")
POLICIES = [
    *((game, "ppo", find_game(game).player_counts[0]) for game in GAMES),
    *((game, "ppo-v2", players) for game in GAMES for players in find_game(game).player_counts),
]
every_policy = pytest.mark.parametrize(("game", "name", "players"), POLICIES)
BRIEFLY = 3000


def card_of(game, name, players):
    return read_yaml(for_players(roster(game)[name], players) / "card.yaml")


@every_policy
def test_the_card_describes_the_policy_and_how_to_train_it_again(game, name, players):
    card, folder = card_of(game, name, players), for_players(roster(game)[name], players)
    assert ROOT / card["command"].removeprefix("zenv train ") == folder / "config.yaml"
    config, (_, description) = configure(folder / "config.yaml"), read_policy(folder)
    assert (description.network, description.options) == (config.network, config.options)
    assert (card["seed"], card["steps"]) == (config.seed, config.updates * config.rollout_steps)


@pytest.mark.slow
@every_policy
def test_the_policy_plays_as_its_card_says(game, name, players):
    for result in card_of(game, name, players)["results"]:
        agents = [name, result["against"]] if "against" in result else [name]
        measured = zenv.evaluate(game, agents, BRIEFLY, seed=1, players=players).agents[0].win_rate
        stated = result["win_rate"]
        error = math.sqrt(stated * (1 - stated) * (1 / BRIEFLY + 1 / result["games"]))
        assert measured == pytest.approx(stated, abs=4 * error), agents
        interval = wilson(stated * result["games"], result["games"])
        assert result["interval"] == pytest.approx([interval.ci_low, interval.ci_high], abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "most"), [("ppo", 0.005), ("ppo-v2", 0.0003)])
def test_the_zombie_dice_policy_learnt_alone_and_is_hard_to_exploit(name, most):
    config = configure(for_players(roster("zombie-dice")[name], 2) / "config.yaml")
    assert ([each.agent for each in config.opponents], config.init) == (["self"], None)
    exact, stated = zenv.solve("zombie-dice", name), card_of("zombie-dice", name, 2)["exact"]
    assert exact.exploitability == pytest.approx(stated["exploitability"], abs=1e-5)
    assert exact.win_rate == pytest.approx(stated["against_stop_at_2"], abs=1e-5)
    assert exact.exploitability < most


@every_shipped_game
def test_where_the_first_policy_cannot_play_it_names_the_one_that_can(game):
    with pytest.raises(zenv.ZenvError, match=r"players=. \(here 3\).*; ppo-v2 plays with any"):
        zenv.load_agent("ppo", game, players=3)


def test_the_whole_roster_is_small():
    folders = (folder for game in GAMES for folder in roster(game).values())
    assert sum(file.stat().st_size for folder in folders for file in folder.rglob("*")) < 8e6
