import json

import numpy as np
import pytest

import zenv
from tests.games.solving import exact
from zenv.analysis.review import sampling

SHORT = {"goal": 3}
PLAIN = {"green_deck": "none", "red_deck": "none"}
QUICK = {"top": 2, "games": 100, "rollouts": 500}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "agent", "options"),
    [("zombie-dice", "stop-at-1", SHORT), ("undead-dice", "random", {**PLAIN, "brains": 2})],
)
def test_exact_mistakes_add_up_to_what_the_agent_loses_to_optimal(game, agent, options):
    review = zenv.review(game, agent, **options)
    assert review.exact
    shortfall = 0.5 - exact(game, agent, "optimal", **options).mean
    assert review.total_cost == pytest.approx(shortfall, abs=1e-4)
    costs = [mistake.cost for mistake in review.mistakes]
    assert costs == sorted(costs, reverse=True)
    assert len(costs) == 5
    assert 0 < sum(costs) < review.total_cost


def test_optimal_makes_no_mistake_and_its_chart_is_the_optimal_one():
    review = zenv.review("zombie-dice", "optimal", goal=1)
    assert review.total_cost < 1e-8
    own, best = (np.array(grid, float) for grid in (review.chart.agent, review.chart.optimal))
    np.testing.assert_allclose(own, best, atol=1e-4)


@pytest.mark.slow
def test_the_command_draws_the_chart(cli, tmp_path):
    command = "review", "zombie-dice", "stop-at-1", "-o", "goal=1", "--top", 1
    status, text, _ = cli(*command, "--chart", tmp_path / "chart.png")
    assert status == 0
    assert "1. It plays stop; roll is better." in text
    assert "agent, one shotgun" in text
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    rolls = np.array(json.loads(cli(*command, "--json")[1])["chart"]["agent"], float)
    assert (np.nanmin(rolls[0]), np.nanmax(rolls[1:])) == (pytest.approx(1), 0)


@pytest.mark.parametrize("most_kept", [sampling.MOST_KEPT, 1000])
def test_the_estimated_total_covers_the_exact_one(most_kept, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_KEPT", most_kept)
    review = zenv.review("zombie-dice", "brains-1", "optimal", against="optimal", **SHORT)
    shortfall = 0.5 - exact("zombie-dice", "brains-1", "optimal", **SHORT).mean
    assert not review.exact
    assert abs(review.total_cost - shortfall) < review.ci_high - review.ci_low < shortfall / 2
    assert review.mistakes[0].ci_low > 0


def test_selecting_the_worst_candidates_finds_no_false_mistakes_in_perfect_play():
    settings = {"against": "optimal", "top": 40, "games": 200, "rollouts": 100, **SHORT}
    mistakes = zenv.review("zombie-dice", "optimal", "optimal", **settings).mistakes
    assert len(mistakes) == 40
    assert sum(mistake.ci_low > 0 for mistake in mistakes) == 0


@pytest.mark.parametrize(
    ("game", "options"),
    [("zombie-dice", {"players": 3}), ("undead-dice", {}), ("village", {"players": 2})],
)
def test_where_no_solver_applies_it_estimates_and_repeats(game, options):
    review = zenv.review(game, "random", **QUICK, **options)
    assert (review.exact, review.coach, len(review.mistakes)) == (False, "ppo-v2", 2)
    wins = [
        zenv.evaluate(game, agent, 4000, **options).agents[0].win_rate
        for agent in ("ppo-v2", "random")
    ]
    assert abs(review.total_cost - (wins[0] - wins[1])) < review.ci_high - review.ci_low
    assert all(m.move != m.better_move and "Agent" in m.position for m in review.mistakes)
    assert review == zenv.review(game, "random", **QUICK, **options)


def test_a_bot_that_no_solver_can_judge_is_estimated():
    assert not zenv.review("zombie-dice", lambda view: view.rng.integers(2), **QUICK).exact


def test_a_chart_is_refused_at_once_where_there_is_none(cli, tmp_path):
    status, out, error = cli("review", "village", "random", "--chart", tmp_path / "chart.png")
    assert (status, out) == (2, "")
    assert "chart" in error
