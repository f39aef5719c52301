import csv
import functools
import itertools
import json
import math

import numpy as np
import pytest

import zenv
from tests.games.solving import exact
from zenv.arena.luck import exact as luck
from zenv.arena.seating import plan_matches
from zenv.players.bots import best_play
from zenv.stats.means import skewed_mean
from zenv.stats.moments import Moments

SHORT = {"goal": 3}
PLAIN = {"green_deck": "none", "red_deck": "none", "brains": 1}
PAIRS = [
    ("zombie-dice", "heuristic", "stop-at-2", SHORT),
    ("zombie-dice", "random", "optimal", SHORT),
    ("zombie-dice", "cup-reader", "heuristic", SHORT),
    ("undead-dice", "greedy", "optimal", PLAIN),
]


def adjusted(agents, games, game="zombie-dice", **arguments):
    return zenv.evaluate(game, agents, games, luck_adjusted=True, **arguments)


def holds(rate, value):
    """Within twice the 95% margin, which is about four standard errors."""
    return abs(rate.win_rate - value) < rate.ci_high - rate.ci_low


@pytest.mark.slow
@pytest.mark.parametrize(("game", "agent", "rival", "options"), PAIRS)
def test_the_mean_is_exact_and_the_intervals_cover_it(game, agent, rival, options):
    (match,) = plan_matches(game, [agent, rival], 0, None, options)
    accounts = luck.ExactAccounts(best_play(match.setup), match, range(60_000), 1)
    batch = match.play(range(60_000), on_move=[accounts.on_move])
    mine = batch.states["agent"][:, :2] == 0
    pool = (batch.states["won"][:, :2] - accounts.close(batch).luck)[mine]
    truth = exact(game, agent, rival, 1e-7, **options).mean
    assert pool.mean() == pytest.approx(truth, abs=4 * pool.std() / math.sqrt(60_000))

    rng, samples = np.random.default_rng(0), 1000
    for games in (50, 500):
        covered = 0
        for _ in range(samples):
            (moments := Moments()).add(rng.choice(pool, games), np.ones(games))
            rate = skewed_mean(moments)
            covered += rate.ci_low <= truth <= rate.ci_high
        assert covered / samples > 0.95 - 3 * math.sqrt(0.95 * 0.05 / samples)
    # No wider than the normal interval, with room for a blunder that the sample lacks.
    assert rate.width / 2 < 1.3 * math.hypot(1.96 * pool.std() / math.sqrt(games), 3 / games)


def test_2000_games_tell_ppo_from_heuristic():
    for seed in range(5):
        ppo, heuristic = adjusted(["ppo", "heuristic"], 2000, seed=seed).agents
        assert heuristic.adjusted.ci_high < 0.5 < ppo.adjusted.ci_low
        assert ppo.adjusted.given_up < heuristic.adjusted.given_up
        assert ppo.adjusted.games_saved > 100 * 2000


def test_it_changes_no_game_and_no_batch_size_changes_it(tmp_path, monkeypatch):
    play = functools.partial(adjusted, ["random", "stop-at-2"], 601, **SHORT)
    result, counted = play(), zenv.evaluate("zombie-dice", ["random", "stop-at-2"], 601, **SHORT)
    assert [a.wins for a in result.agents] == [a.wins for a in counted.agents]
    assert counted.agents[0].adjusted is None
    first, second = (agent.adjusted for agent in result.agents)
    assert first.win_rate == pytest.approx(0.5 - first.given_up + second.given_up)
    monkeypatch.setattr(luck, "MOVES_AT_ONCE", 50)
    assert result == play(batch_size=77) == play(threads=2) == play(record=tmp_path)


class Moody:
    """It remembers, and tosses coins: no solver can judge it."""

    moves = 0

    def act(self, view):
        self.moves += 1
        return "roll" if view.rng.random() < 1 / self.moves else "stop"


def test_a_bot_with_memory_and_dice_of_its_own_gets_its_counted_rate():
    mine = adjusted([Moody, "heuristic"], 4000, **SHORT).agents[0]
    assert holds(mine, mine.adjusted.win_rate)
    assert mine.adjusted.games_saved > 4000


def test_a_zombiedice_class_is_charged_as_the_bot_that_plays_alike():
    theirs = "zombiedice:zombiedice.examples:MinNumShotgunsThenStopsZombie:minShotguns=2"
    mine, built_in = (adjusted([bot, "heuristic"], 100, **SHORT) for bot in (theirs, "stop-at-2"))
    assert mine.agents[0].adjusted == built_in.agents[0].adjusted


def test_a_forfeit_gives_up_all_that_was_left():
    def quitter(view):
        return 1 / 0

    result = zenv.tournament("zombie-dice", [quitter, "optimal"], 1000, luck_adjusted=True, **SHORT)
    loser, winner = result.agents
    assert loser.forfeits > 990
    assert holds(loser.adjusted, 0)
    assert holds(winner.adjusted, 1)
    assert loser.adjusted.given_up == pytest.approx(0.5, abs=0.02)
    assert winner.adjusted.given_up == 0


def test_a_truncated_game_is_nobodys_win():
    (match,) = plan_matches("zombie-dice", ["optimal", "optimal"], 0, None, SHORT)
    batch, accounts = (
        match.deal(range(4000)),
        luck.ExactAccounts(best_play(match.setup), match, range(4000), 1),
    )
    batch.states["turns"] += batch.states["max_turns"] - 2  # one round is left
    while len(rows := batch.running()):
        actions = match.agents[0].choose(batch, rows)
        accounts.on_move(batch, rows, actions)
        batch.play(rows, actions)
    won = batch.states["won"][:, :2]
    results = won - accounts.close(batch).luck
    assert 0.1 < won.sum(axis=1).mean() < 0.9
    np.testing.assert_allclose(results.sum(axis=1), won.sum(axis=1), atol=1e-9)
    start = zenv.solve("zombie-dice", **SHORT).first_seat_win_rate
    by_seat = results.mean(axis=0) + np.array([start - 0.5, 0.5 - start])
    np.testing.assert_allclose(by_seat, won.mean(axis=0), atol=4 * math.sqrt(0.25 / 4000))


def test_a_tournament_has_the_exact_rates_in_every_report(cli, tmp_path):
    names = ["brains-1", "stop-at-2", "heuristic"]
    command = "tournament", "zombie-dice", *names, "-o", "goal=3", "--games", 600, "--luck-adjusted"
    result = zenv.tournament("zombie-dice", names, 600, luck_adjusted=True, **SHORT)
    truth = np.zeros((3, 3))
    for i, j in itertools.combinations(range(3), 2):
        truth[i, j] = exact("zombie-dice", names[i], names[j], 1e-6, **SHORT).mean
        truth[j, i] = 1 - truth[i, j]
    for i, agent in enumerate(result.agents):
        rates = {j: truth[i, j] for j in {0, 1, 2} - {i}}
        assert holds(agent.adjusted, np.mean(list(rates.values())))
        for j, rate in rates.items():
            cell = result.adjusted_cross_table[i][j]
            assert abs(cell.value - rate) < cell.ci_high - cell.ci_low

    status, text, _ = cli(*command, "--csv", tmp_path / "a.csv", "--html", tmp_path / "a.html")
    best = result.agents[2].adjusted.win_rate
    assert status == 0
    assert all(f"{best:.2%}" in page for page in (text, (tmp_path / "a.html").read_text()))
    rows = {
        row["name"]: row for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    }
    assert float(rows["heuristic"]["adjusted_win_rate"]) == best
    assert json.loads(cli(*command, "--json")[1]) == result.to_dict()


@pytest.mark.parametrize("agents", [["brains-2"], ["a=brains-1", "a=brains-2", "b=stop-at-2"]])
def test_eval_prints_it_beside_the_counted_rate(cli, agents):
    command = "eval", "zombie-dice", *agents, "-o", "goal=3", "--games", 300, "--luck-adjusted"
    mine = json.loads(cli(*command, "--json")[1])["agents"][0]
    rate, text = mine["adjusted"], cli(*command)[1]
    assert mine["ci_low"] < rate["win_rate"] < mine["ci_high"]
    assert rate["ci_low"] < rate["win_rate"] < rate["ci_high"]
    assert all(f"{each:.2%}" in text for each in (mine["win_rate"], rate["win_rate"]))
