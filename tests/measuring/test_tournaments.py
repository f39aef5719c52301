import csv
import io
import json
import math
import signal
import tracemalloc

import numpy as np
import pytest

import zenv
from zenv import Policy, ZenvError
from zenv.arena.seating import MAX_MATCHES, tournament_matches
from zenv.engine.setup import Setup
from zenv.stats.ratings import bradley_terry

BOTS = ["random", "stop-at-2", "heuristic"]


def test_ratings_recover_the_strengths_behind_exact_results():
    ratings = np.array([1100, 1500, 1600, 1800])
    expected = 1 / (1 + 10 ** ((ratings[None] - ratings[:, None]) / 400))
    assert bradley_terry(1e7 * expected * (1 - np.eye(4))) == pytest.approx(ratings, abs=0.01)


def test_winning_or_losing_everything_has_a_finite_rating():
    ratings = bradley_terry(1e9 * np.triu(np.ones((5, 5)), 1))
    assert np.isfinite(ratings).all()
    assert (np.diff(ratings) < 0).all()
    result = zenv.tournament("zombie-dice", ["stop-at-2", "brains-100"], 200)
    assert [agent.win_rate for agent in result.agents] == [1, 0]
    assert result.agents[0].rating - result.agents[1].rating == pytest.approx(400 * math.log10(401))
    assert result.agents[1].ci_high == pytest.approx(0.0188, abs=1e-4)


@pytest.mark.parametrize(
    ("agents", "players"), [(2, 2), (5, 2), (2, 3), (3, 8), (5, 4), (6, 6), (13, 5)]
)
def test_every_agent_has_every_seat_equally_often(agents, players):
    tables = tournament_matches(Setup("zombie-dice", {"players": players}), [None] * agents, 0)
    seatings = np.concatenate([table.seatings for table in tables])
    counts = [np.bincount(seat, minlength=agents) for seat in seatings.T]
    assert np.ptp(counts) == 0
    assert len(tables) <= MAX_MATCHES


def test_each_pair_plays_the_games_of_a_match():
    result = zenv.tournament("zombie-dice", BOTS, 1000, seed=4)
    match = zenv.evaluate("zombie-dice", [BOTS[0], BOTS[2]], 1000, seed=4)
    assert result.cross_table[0][2].value == match.agents[0].win_rate
    assert result.cross_table[2][0].value == match.agents[1].win_rate
    assert result.ranking() == [2, 1, 0]


def test_larger_tables_and_threads():
    result = zenv.tournament("zombie-dice", [*BOTS, "stop-at-1"], 5000, players=3, threads=1)
    assert (result.games, result.table_count, result.ranking()) == (5004, 4, [2, 1, 3, 0])
    assert sum(agent.win_rate for agent in result.agents) == pytest.approx(4 / 3)
    assert result == zenv.tournament(
        "zombie-dice", [*BOTS, "stop-at-1"], 5000, players=3, threads=2
    )


def test_a_co_operative_tournament_pairs_the_deals():
    agents = ["greedy", "heuristic", "random"]
    result, match = zenv.tournament("village", agents, 500), zenv.evaluate("village", agents, 500)
    assert [a.win_rate for a in result.agents] == [a.win_rate for a in match.agents]
    cell, paired = result.cross_table[0][1], match.differences[0]
    assert (cell.value, cell.ci_low) == (paired.difference, paired.ci_low)
    assert result.ranking()[0] == 1


@pytest.mark.slow
def test_intervals_cover_the_solvers_exact_values_95_times_in_100():
    bots, repeats = ["stop-at-1", "stop-at-2", "cup-reader"], 300
    exact = np.zeros((3, 3))
    for i, j in [(0, 1), (0, 2), (1, 2)]:
        exact[i, j] = zenv.solve("zombie-dice", agent=bots[i], against=bots[j], goal=5).win_rate
        exact[j, i] = 1 - exact[i, j]
    ratings, covered = bradley_terry(1e9 * exact), []
    for seed in range(repeats):
        result = zenv.tournament("zombie-dice", bots, 512, seed, goal=5)
        first, cell = result.agents[0], result.cross_table[1][2]
        covered.append(
            [
                first.rating_low <= ratings[0] <= first.rating_high,
                first.ci_low <= exact[0].sum() / 2 <= first.ci_high,
                cell.ci_low <= exact[1, 2] <= cell.ci_high,
            ]
        )
    assert np.mean(covered, axis=0) == pytest.approx(
        [0.95] * 3, abs=3 * math.sqrt(0.0475 / repeats)
    )


def fragile(view):
    return 1 / 0 if view.turn_brains == 3 else "stop"


def fragile_batch(seen, masks):
    assert (seen["turn_brains"] != 3).all()
    return np.zeros(len(masks))


def test_a_failing_bot_forfeits_those_games_and_the_tournament_goes_on():
    def illegal(view):
        return 7 if view.turn_brains == 3 else 0

    agents = [fragile, illegal, Policy(fragile_batch, "dict")]
    results = [zenv.tournament("zombie-dice", [agent, "random"], 100) for agent in agents]
    faulty, sound = results[0].agents
    assert 0 < faulty.forfeits < 100
    assert faulty.win_rate + sound.win_rate == pytest.approx(1)
    assert faulty.win_rate <= 1 - faulty.forfeits / 100
    assert (sound.forfeits, sound.first_fault) == (0, None)
    assert "ZeroDivisionError" in str(results[0])
    assert {result.agents[0].forfeits for result in results} == {faulty.forfeits}


def test_ctrl_c_keeps_the_deals_that_all_tables_have_finished():
    def interrupt(done, total):
        if done > 3000:
            signal.raise_signal(signal.SIGINT)

    stopped = zenv.tournament("zombie-dice", BOTS, 10**9, progress=interrupt)
    whole = zenv.tournament("zombie-dice", BOTS, stopped.games)
    assert (stopped.complete, whole.complete) == (False, True)
    assert stopped.agents == whole.agents
    assert "Stopped early" in str(stopped)


def test_memory_does_not_grow_with_the_number_of_games():
    def peak(games):
        tracemalloc.start()
        zenv.tournament("zombie-dice", BOTS[:2], games, goal=1, threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(1_000_000) < 1.2 * peak(100_000)


def test_reports_keep_a_users_text_as_text():
    name = "=1+1,<script>$\\x$"
    odd = Policy(lambda seen, masks: np.zeros(len(masks)), name=name)
    result = zenv.tournament("zombie-dice", [odd, "heuristic"], 100)
    rows = list(csv.DictReader(io.StringIO(result.to_csv())))
    assert [row["name"] for row in rows] == ["heuristic", f"'{name}"]
    assert float(rows[0][f"against {name}"]) == result.cross_table[1][0].value
    page = result.to_html()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert page.count("src=") == page.count('src="data:image/png') == 2


def test_the_command_writes_all_formats(cli, tmp_path):
    outputs = "--csv", tmp_path / "t.csv", "--html", tmp_path / "t.html"
    status, out, _ = cli("tournament", "zombie-dice", *BOTS, "--games", 500, *outputs, "--json")
    result = zenv.tournament("zombie-dice", BOTS, 500)
    assert (status, json.loads(out)) == (0, result.to_dict())
    assert (tmp_path / "t.csv").read_bytes().decode() == result.to_csv()
    assert "stop-at-2" in (tmp_path / "t.html").read_text()
    assert "1  heuristic" in cli("tournament", "zombie-dice", *BOTS, "--games", 500)[1]
    assert cli("tournament", "zombie-dice", *BOTS, "--games", 1e9, "--csv", tmp_path)[0] == 2


def test_a_tournament_needs_two():
    with pytest.raises(ZenvError, match="2 to 64"):
        zenv.tournament("zombie-dice", ["random"])
