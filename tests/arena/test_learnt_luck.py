"""Luck adjustment by a win-chance network: its mean must be right, however poor the network."""

import json
import math

import numpy as np
import pytest
import yaml

import zenv
from examples.kuhn_poker import KUHN_POKER
from tests.conftest import ROOT
from tests.games.solving import exact
from zenv.arena.luck.network import WinChanceNetwork
from zenv.engine.setup import Setup
from zenv.networks.architecture import Architecture
from zenv.stats.means import skewed_mean
from zenv.stats.moments import Moments

SHIPPED = "zombie-dice", "undead-dice", "village"
CARDS = sorted(ROOT.glob("agents/*/win-chances/players-*/card.yaml"))


def bad_network(path, game, **options):
    """Large random weights, so that its estimates swing with no regard to the position's worth."""
    network = WinChanceNetwork(Setup(game, options), Architecture(hidden=(8,)), worlds=16)
    weights = network.network.flat_weights
    for tensor in network.network.weights.values():
        tensor[...] = np.random.default_rng(len(weights)).normal(0, 0.4, tensor.shape)
    network.save(path / "bad.safetensors")
    return path / "bad.safetensors"


def results(game, agents, games, network=True, **options):
    """The first agent's counted and adjusted result in each game."""
    match = zenv.evaluate(game, agents, games, luck_adjusted=network, outcomes=True, **options)
    return match.outcomes.won[:, 0], match.outcomes.adjusted[:, 0]


def assert_mean(values, expected):
    assert values.mean() == pytest.approx(expected, abs=4 * values.std() / math.sqrt(len(values)))


def test_every_table_of_the_roster_has_a_network_and_they_are_small():
    tables = [(name, Setup(name).game) for name in SHIPPED]
    expected = {(name, players) for name, game in tables for players in game.player_counts}
    cards = [yaml.safe_load(card.read_text()) for card in CARDS]
    assert {(card["game"], card["options"]["players"]) for card in cards} == expected
    for card, path in zip(cards, CARDS, strict=True):
        setup = Setup(card["game"], card["options"])
        assert WinChanceNetwork.load(path.parent, setup).worlds == card["worlds"]
    assert sum(file.stat().st_size for card in CARDS for file in card.parent.iterdir()) < 3e6


@pytest.mark.slow
@pytest.mark.parametrize("is_bad", [False, True])
def test_the_mean_is_the_solvers_and_intervals_cover_it(tmp_path, is_bad):
    shipped = ROOT / "agents/zombie-dice/win-chances/players-2"
    network = bad_network(tmp_path, "zombie-dice", goal=3) if is_bad else shipped
    agents = ["brains-2", "heuristic"]
    won, adjusted = results("zombie-dice", agents, 40_000 if is_bad else 6000, network, goal=3)
    truth = exact("zombie-dice", *agents, 1e-7, goal=3).mean
    assert_mean(adjusted, truth)
    assert not np.allclose(won, adjusted)

    rng, covered, samples = np.random.default_rng(0), 0, 1000
    for _ in range(samples):
        chosen = rng.integers(len(won), size=50)
        (moments := Moments()).add(adjusted[chosen], np.ones(50))
        covered += skewed_mean(moments).ci_low <= truth <= skewed_mean(moments).ci_high
    assert covered / samples > 0.95 - 3 * math.sqrt(0.95 * 0.05 / samples)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "agents", "options"),
    [
        ("zombie-dice", ["stop-at-2", "heuristic"], {"players": 3, "max_turns": 14}),
        ("undead-dice", ["greedy", "heuristic"], {"brains": 1}),
        ("village", ["heuristic"], {}),
        ("village", ["heuristic"], {"players": 2}),
    ],
)
def test_without_a_solver_a_bad_network_gives_the_counted_rate(tmp_path, game, agents, options):
    won, adjusted = results(game, agents, 2500, bad_network(tmp_path, game, **options), **options)
    assert_mean(adjusted - won, 0)
    counted = zenv.evaluate(game, agents, 40_000, seed=1, **options)
    assert (counted.truncated > 0) == ("max_turns" in options)
    error = math.hypot(adjusted.std() / 50, 0.5 / 200)
    assert adjusted.mean() == pytest.approx(counted.agents[0].win_rate, abs=4 * error)


def test_private_hands_leave_the_mean_right(tmp_path):
    network = bad_network(tmp_path, KUHN_POKER)
    won, adjusted = results(KUHN_POKER, ["honest", "random"], 20_000, network)
    assert_mean(adjusted - won, 0)


def test_forfeits_leave_the_mean_right_and_the_agent_is_asked_only_in_the_real_games():
    calls = []

    def careless(view):
        calls.append(1)
        return "stop" if view.rng.random() < 0.9 else "nonsense"

    def play(**more):
        agents = [careless, "stop-at-2", "brains-2"]
        return zenv.tournament("zombie-dice", agents, 600, players=3, goal=3, **more)

    counted, asked = play(), len(calls)
    adjusted = play(luck_adjusted=ROOT / "agents/zombie-dice/win-chances/players-3")
    assert len(calls) == 2 * asked
    for plain, mine in zip(counted.agents, adjusted.agents, strict=True):
        assert (plain.win_rate, plain.forfeits) == (mine.win_rate, mine.forfeits)
        assert abs(mine.adjusted.win_rate - plain.win_rate) < plain.ci_high - plain.ci_low
    assert sum(agent.forfeits for agent in adjusted.agents) > 50


@pytest.mark.slow
def test_400_games_tell_ppo_v2_from_ppo_in_village_to_within_two_points():
    match = zenv.evaluate("village", ["ppo-v2", "ppo"], 400, luck_adjusted=True)
    (gap,) = (each.adjusted for each in match.differences)
    assert 0 < gap.ci_low < gap.ci_high < gap.ci_low + 0.04
    assert match.agents[0].adjusted.method == "network"
    assert "win-chance network" in str(match)


def test_neither_batches_nor_threads_change_it():
    def play(**arguments):
        return zenv.evaluate(
            "zombie-dice", "brains-2", 60, luck_adjusted=True, players=3, **arguments
        )

    assert play() == play(batch_size=7, threads=2)


def test_fit_luck_writes_a_network_that_saves_games_and_its_card(cli, tmp_path):
    options = "-o", "players=3", "-o", "goal=4"
    fit = "fit-luck", "zombie-dice", *options, "--steps", 6e5, "--games", 200, "--out", tmp_path
    assert json.loads(cli(*fit, "--json")[1])["saving"] > 4
    assert (
        "zenv fit-luck zombie-dice"
        in yaml.safe_load((tmp_path / "card.yaml").read_text())["command"]
    )
    assert "already holds a network" in cli(*fit)[2]
    match = "eval", "zombie-dice", "heuristic", "--games", 20, "--luck-network", tmp_path
    assert cli(*match, *options)[0] == 0
    assert "fitted for zombie-dice with players=3" in cli(*match)[2]


@pytest.mark.parametrize("version", [1, 2])
def test_a_network_of_each_format_opens(version):
    sample = ROOT / f"tests/samples/win-chances-v{version}"
    match = zenv.evaluate("zombie-dice", "heuristic", 400, luck_adjusted=sample, players=3)
    assert match.agents[0].adjusted.games_saved > 5 * 400
