"""Training, tracking, exploiting, exporting and searching all go by the score."""

import pytest

import zenv
from tests.engine.maze import BOTH_WIN, DRAW, MAZE, MOVER_LOSES, Step, fixed_steps
from tests.training import TINY
from zenv import catalogue
from zenv.training.metrics import read_metrics
from zenv.training.results import learning_curve
from zenv.training.run_folder import RunFolder

pytestmark = pytest.mark.slow

LOSE, TIE, SHARE = (
    Step(ending, place=0, secret=0, passes=1, turns=1) for ending in (MOVER_LOSES, DRAW, BOTH_WIN)
)
PASS = TIE._replace(ending=0)
SMALL = {key: value for key, value in TINY.items() if key not in ("game", "steps")} | {"threads": 1}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    """The game is known by its name, without a lasting registration."""
    monkeypatch.setitem(catalogue._entries, "maze", catalogue._Entry("zenv/Village-v0", MAZE))


def config(**changes):
    return {"game": "maze", "steps": 2048, **SMALL, **changes}


@pytest.mark.parametrize(("players", "backend"), [(1, "compiled"), (2, "compiled"), (2, "sb3")])
def test_a_policy_that_draws_every_game_scores_a_half(monkeypatch, tmp_path, players, backend):
    fixed_steps(monkeypatch, left=[TIE, TIE], right=[TIE, TIE])
    changes = {"ppo.backend": backend, "evaluation.exact": True}
    run = zenv.train(config(), out=tmp_path, overrides=changes, number=-2, players=players)
    last = read_metrics(tmp_path / "metrics.csv")[-1]
    for kind in ("rollout", "eval", "exact"):
        assert (last[f"{kind}/win_rate"], last[f"{kind}/score"]) == (0, 0.5)
    assert (last["eval/draws"], run.win_rate, run.score) == (1, 0, 0.5)
    assert "draws" in str(run)
    assert "50.00%" in str(run)
    assert learning_curve(RunFolder(tmp_path)).axes[0].get_ylabel() == "score"


def test_seeds_and_tuning_report_the_score(monkeypatch, tmp_path):
    fixed_steps(monkeypatch, left=[TIE, TIE], right=[TIE, TIE])
    seeds = zenv.train_seeds(config(), 2, out=tmp_path / "seeds", number=-2)
    assert (seeds.win_rate, seeds.score) == (0, 0.5)
    (mean,) = (line for line in str(seeds).splitlines() if line.startswith("mean"))
    assert "100.00%" in mean
    assert "50.00%" in mean
    study = zenv.tune(config(options={"number": -2}), trials=1, out=tmp_path / "study")
    assert (study.best.win_rate, study.best.score) == (0, 0.5)


def test_one_player_has_no_opponent_and_nobody_to_exploit(monkeypatch, tmp_path):
    fixed_steps(monkeypatch, left=[TIE, TIE], right=[TIE, TIE])
    alone = {"number": -2, "players": 1}
    with zenv.Tracker(MAZE, "mine", out=tmp_path, games=20, **alone) as tracker:
        assert tracker.measure("random", 0)["eval/score"] == 0.5
    with pytest.raises(zenv.ZenvError, match="one player"):
        zenv.Tracker(MAZE, "mine", opponent="random", **alone)
    with pytest.raises(zenv.ZenvError, match="one player"):
        zenv.train(config(evaluation={"opponent": "random"}), **alone)
    with pytest.raises(zenv.ZenvError, match="nobody to exploit"):
        zenv.exploit(MAZE, "random", **alone)
    with pytest.raises(zenv.ZenvError, match="no other seat"):
        zenv.solve(MAZE, against="random", **alone)


@pytest.mark.parametrize(("agent", "truth"), [("optimal", 0), ("random", 3 / 14)])
def test_the_bound_on_exploitability_goes_by_the_score(monkeypatch, tmp_path, agent, truth):
    """The reply never resigns. It scores x = 1/4 + y/2 if it is to move, and else y = 5/8 + x/4."""
    fixed_steps(monkeypatch, left=[PASS, SHARE], right=[LOSE, LOSE])
    changes = {"num_envs": 64, "ppo.batch_size": 256, "threads": 1, "evaluation.games": 50}
    result = zenv.exploit(
        MAZE, agent, steps=20_000, games=4000, out=tmp_path, overrides=changes, number=-3
    )
    assert result.exact == pytest.approx(truth, abs=1e-9)
    assert result.lower_bound.ci_low <= truth <= result.lower_bound.ci_high
    assert result.lower_bound.width < 0.04
    assert result.curve[-1][1] == pytest.approx(0.5 + truth, abs=0.15)
    assert "response scores" in str(result)


def test_an_export_counts_its_draws(monkeypatch, tmp_path):
    fixed_steps(monkeypatch, left=[TIE, TIE], right=[TIE, TIE])
    result = zenv.export(MAZE, "random", "zenv/maze-v0", 5, out=tmp_path, number=-2, players=1)
    assert (result.win_rate, result.draws, result.score) == (0, 5, 0.5)
    assert "100.0% drawn" in str(result)


def test_search_alone_prefers_a_small_chance_to_being_cut_off(monkeypatch):
    fixed_steps(monkeypatch, left=[PASS, PASS], right=[TIE, LOSE])
    match = zenv.evaluate(MAZE, "search", 200, number=-4, players=1, max_turns=1)
    assert match.truncated == 0
