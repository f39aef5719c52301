import csv
import io
import json
import math
import re
import shutil
from html import escape
from pathlib import Path

import pytest

import zenv
from tests.conftest import ROOT
from tests.training import TINY, stop_after
from zenv import ZenvError
from zenv.benchmarking.comparing import scales
from zenv.benchmarking.comparing.baseline import PLAIN, read_baseline, shipped_scale
from zenv.training.presets import load_config

SAMPLES = ROOT / "tests/samples"
PROBLEMS = {record.name: record.problem for record in read_baseline(PLAIN).records}
SCALES = {game: shipped_scale(problem) for game, problem in PROBLEMS.items()}
OPPONENTS = {"zombie-dice": "stop-at-2", "undead-dice": "heuristic"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scales, "SCALE_GAMES", 2000)


def write_run(folder, rates, game="zombie-dice", **changes):
    """A tracked run, with a measurement after every 1,000 steps and 2 seconds."""
    Path(folder).mkdir(parents=True)
    facts = {"method": "m", "game": game, "options": {}, "opponent": OPPONENTS.get(game)}
    facts |= {"encoding": "features", "reward": "win"}
    facts |= {"seed": 0, "games": 10_000, "finished": True} | changes
    Path(folder, "tracker.json").write_text(json.dumps(facts))
    rows = [f"{1000 * n},{3 * n},{2 * n},{rate}\n" for n, rate in enumerate(rates, 1)]
    header = "steps,time/seconds,time/training_seconds,eval/win_rate\n"
    Path(folder, "metrics.csv").write_text(header + "".join(rows))


def write_scores(method, game, scores):
    scale = SCALES[game]
    for seed, score in enumerate(scores):
        rate = scale.random + score * (scale.ppo - scale.random)
        write_run(f"{method}-{game}-{seed}", [scale.random, rate], game, seed=seed, method=method)


def notes(result):
    return "\n".join(result.notes)


def test_two_methods_in_two_games():
    write_scores("a", "zombie-dice", [0.2, 0.6, 1.0, 1.1])
    write_scores("a", "village", [0.0, 0.4, 0.8, 0.9])
    write_scores("b", "zombie-dice", [0.1, 0.6])
    write_scores("b", "village", [0.3, 0.5])
    result = zenv.compare({"a": "a-*", "b": "b-*"})

    assert (result.scored_games, result.notes) == (["village", "zombie-dice"], [])
    iqms = [(0.4 + 0.6 + 0.8 + 0.9) / 4, (0.3 + 0.5) / 2]
    assert [score.iqm for score in result.scores] == pytest.approx(iqms)
    assert all(score.ci_low < score.iqm < score.ci_high for score in result.scores)
    forward, back = result.improvements
    assert (forward.method, forward.over, back.method, back.over) == ("a", "b", "b", "a")
    assert forward.probability == pytest.approx((6.5 / 8 + 5 / 8) / 2)
    assert (back.probability, back.ci_low) == (1 - forward.probability, 1 - forward.ci_high)

    village = result.games[0].methods[0]
    assert (village.score, village.steps, village.seconds) == pytest.approx((0.525, 2000, 4))
    assert [point.at for point in village.by_seconds] == [2, 4]
    assert village.by_steps[-1].win_rate == pytest.approx(village.win_rate)


def test_a_game_that_a_method_lacks_is_tabled_but_not_scored():
    write_scores("a", "zombie-dice", [0.2, 0.4])
    write_scores("a", "village", [1, 1])
    write_scores("b", "zombie-dice", [0.5, 0.7])
    write_scores("c", "village", [0.5, 0.7])
    result = zenv.compare(["a=a-*", "b=b-*"])
    assert [len(game.methods) for game in result.games] == [1, 2]
    assert [score.iqm for score in result.scores] == pytest.approx([0.3, 0.6])
    assert "village is left out of the overall score: it has no run of b" in notes(result)

    result = zenv.compare(["a=a-*", "b=b-*", "c=c-*"], html="page.html")
    assert result.scores == []
    pairs = {each.method + each.over: each.games for each in result.improvements}
    assert (pairs["ab"], pairs["ca"], "bc" in pairs) == (["zombie-dice"], ["village"], False)


def test_one_run_has_the_interval_of_its_games_and_no_other():
    write_run("a", [0.5])
    write_scores("b", "zombie-dice", [0, 0.1])
    result = zenv.compare({"a": "a", "b": "b-*"})
    assert result.games[0].methods[0].ci_high == pytest.approx(0.5 + 1.96 * 0.005, abs=1e-5)
    assert [score.ci_low is None for score in result.scores] == [True, False]
    assert (result.improvements[0].probability, result.improvements[0].ci_low) == (1, None)
    assert "only one run of a" in notes(result)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"options": {"players": 3}}, "ppo cannot play with these options"),
        ({"game": "my-game", "opponent": "my-bot"}, "zenv has no ppo for it"),
        ({"opponent": "trap.py:act"}, "neither a built-in bot nor of the roster"),
        ({"options": {"max_turns": 1}}, "too close to random"),
    ],
)
def test_without_a_scale_there_is_still_a_probability(changes, reason):
    Path("trap.py").write_text("raise SystemExit('a run folder must not run code')")
    write_run("a", [0.3], **changes)
    write_run("b", [0.4], **changes)
    result = zenv.compare({"a": "a", "b": "b"})
    assert (result.scores, result.games[0].methods[0].score) == ([], None)
    assert [each.probability for each in result.improvements] == [0, 1]
    assert reason in notes(result)


def test_other_options_and_opponents_get_a_scale_of_their_own():
    write_run("a", [0.5], options={"goal": 5}, opponent="random")
    result = zenv.compare({"a": "a"})
    with pytest.warns(zenv.ZenvWarning):
        low, high = (
            zenv.evaluate("zombie-dice", [agent, "random"], 2000, 0, goal=5).agents[0].win_rate
            for agent in ("random", "ppo")
        )
    assert result.scores[0].iqm == pytest.approx((0.5 - low) / (high - low))
    assert "ppo was trained with goal=13 (here 5)" in notes(result)


@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        ({"options": {"goal": 5}}, "options.goal is 13 in a, but 5 in b"),
        ({"opponent": "random"}, "opponent is 'stop-at-2' in a, but 'random' in b"),
    ],
)
@pytest.mark.parametrize("methods", [["x=a", "y=b"], ["x=a", "x=b"]])
def test_runs_of_another_task_are_refused(cli, methods, changes, difference):
    write_run("a", [0.5], options={"goal": 13})
    write_run("b", [0.5], **changes)
    status, out, errors = cli("compare", *methods, "--csv", "table.csv")
    assert (status, out, errors.count("\n"), Path("table.csv").exists()) == (2, "", 1, False)
    assert difference in errors
    with pytest.raises(ZenvError, match="baseline:zombie-dice/seed-0"):
        zenv.compare(["baseline", "b"])


def test_every_released_run_folder_reads():
    names = "run-v1", "run-v2", "tracked-v1"
    result = zenv.compare({name: SAMPLES / name for name in names})
    runs = [method.runs[0] for method in result.games[0].methods]
    assert [(run.final.steps, run.final.games, run.finished) for run in runs] == [
        (6144, 20, False),
        (4096, 20, False),
        (2000, 50, True),
    ]
    assert [run.final.win_rate for run in runs[:2]] == [0.6, 0.05]
    assert runs[0].final.seconds == pytest.approx(0.641769 + 1024 / 8767)


def test_our_own_runs_count_with_their_final_match():
    seeds = zenv.train_seeds(TINY, 2, out="all", overrides={"evaluation.times": 1})
    stopped = zenv.train(TINY, out="stopped", watch=stop_after(1))
    many, one = zenv.compare(["all", "stopped"]).games[0].methods
    assert (many.method, many.win_rate, many.ci_low) == ("all", seeds.win_rate, seeds.ci_low)
    assert (one.win_rate, one.steps, one.runs[0].finished) == (stopped.win_rate, 512, True)

    stale = Path("stopped/results.json").read_text()
    zenv.resume("stopped")
    Path("stopped/results.json").write_text(stale)
    (run,) = zenv.compare("stopped").games[0].methods[0].runs
    assert (run.final.steps, run.final.games, run.finished) == (4096, 20, False)


@pytest.mark.unix
def test_odd_runs_are_named():
    write_run("runs/a-1", [0.3, 0.5])
    write_run("runs/a-2", [0.4], finished=False, method="other")
    write_run("runs/a-3", [])
    Path("runs/a-4").mkdir()
    Path("runs/a-5.log").touch()
    Path("link").symlink_to("runs/a-1")
    result = zenv.compare({"a": ["runs/a-*", "link", "./runs/a-1/"], "b": "link"})
    assert [run.folder for run in result.games[0].methods[0].runs] == ["runs/a-1", "runs/a-2"]
    for note in (
        "runs/a-2 is unfinished, and counts with its measurement at step 1,000",
        "runs/a-3 is left out",
        "runs/a-4 is left out",
        "a has seed 0 more than once",
        "a mixes runs that differ in method",
        "a and b have runs in common",
    ):
        assert note in notes(result)


def test_folders_need_no_label_and_may_look_like_labels_or_patterns():
    write_run("runs/lr=[1]", [0.5], method="dqn")
    write_run("runs/two", [0.5], method="dqn", seed=1)
    write_run("runs/three", [0.5], method="a2c")
    assert zenv.compare(["runs/lr=[1]"]).methods == ["dqn"]
    assert zenv.compare(["x=runs/lr=[1]"]).methods == ["x"]
    assert {m.method: len(m.runs) for m in zenv.compare("runs").games[0].methods} == {
        "dqn": 2,
        "a2c": 1,
    }


def test_the_baseline_brings_only_the_games_in_hand():
    write_scores("a", "village", [0.1, 0.2])
    result = zenv.compare(["baseline", "a=a-*"])
    assert result == zenv.compare({"baseline": "baseline", "a": "a-*"})
    assert (result.methods, result.scored_games) == (["baseline", "a"], ["village"])
    assert read_baseline(PLAIN).machine in notes(result)

    for game in zenv.compare("baseline").games:
        config, runs = load_config(f"{game.game}-plain"), game.methods[0].runs
        assert [run.seed for run in runs] == [0, 1, 2, 3, 4]
        assert {run.final.steps for run in runs} == {config.updates * config.rollout_steps}
        assert game.options == config.setup().stored_options
    assert set(SCALES) == {"zombie-dice", "undead-dice", "village"}


@pytest.mark.parametrize("game", SCALES)
def test_the_shipped_scales_are_what_random_and_ppo_win(game):
    measured = scales.measure_scale(PROBLEMS[game], 2000)
    for end, rate in vars(SCALES[game]).items():
        assert abs(getattr(measured, end) - rate) <= 4 * math.sqrt(rate * (1 - rate) / 2000) + 1e-3


def test_the_command_writes_every_form_and_keeps_labels_as_text(cli):
    write_scores("a", "zombie-dice", [0.2, 0.4])
    label = "@<script>[bold]$\\frac$"
    methods = "baseline", f"{label}=a-*"
    status, out, _ = cli(
        "compare", *methods, "--html", "p.html", "--csv", "t.csv", "--plot", "c.svg"
    )
    assert status == 0
    assert re.search(rf"{re.escape(label)} +0\.300 +-0\.971 to 1\.571", out)  # ± 12.71 × 0.1
    assert re.search(rf"baseline +{re.escape(label)} +1\.000", out)

    page = Path("p.html").read_text()
    assert escape(label) in page
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert "<svg" in Path("c.svg").read_text()
    rows = list(csv.DictReader(io.StringIO(Path("t.csv").read_text())))
    assert [row["method"] for row in rows] == ["baseline"] * 5 + [f"'{label}"] * 2
    assert (float(rows[-1]["score"]), float(rows[-1]["iqm"])) == pytest.approx((0.4, 0.3))
    assert json.loads(cli("compare", *methods, "--json")[1]) == zenv.compare(methods).to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x=nowhere-*"], "no run folder at nowhere-*"),
        (["x=a/metrics.csv"], "is not a run folder"),
        (["x=unmeasured"], "no run of x has been measured"),
        (["=a"], "is not a name"),
        (["x="], "a label with nothing after it"),
        (["baseline", "baseline=a"], "another label"),
        (["baseline", "pig"], "no runs of pig"),
        ([f"m{n}=a" for n in range(33)], "1 to 32 methods"),
        (["a", "--csv", "a/metrics.csv"], "already exists, and is not"),
        (["a", "--csv", "same", "--html", "./same"], "a file of their own"),
        (["a", "--plot", "curves.doc"], "kind of picture"),
    ],
)
def test_a_mistake_is_one_line(cli, arguments, message):
    write_run("a", [0.5])
    write_run("unmeasured", [])
    write_run("pig", [0.5], game="pig")
    status, out, errors = cli("compare", *arguments)
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert message in errors


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("run-v1/metrics.csv", ",0.6,", ",60,", "win rate at step 6144: 60.0 is not a number from"),
        ("run-v1/metrics.csv", ",0.6,", ",nan,", "win rate at step 6144"),
        ("run-v1/metrics.csv", "\n2048,", "\n1024,", "steps must rise"),
        ("run-v1/metrics.csv", "time/seconds", "time", "has no time/seconds"),
        ("run-v1/metrics.csv", "eval/win_rate", "Win rate", "line 1.* has no eval/win_rate"),
        ("run-v1/metrics.csv", ",0.6,", ",N/A,", "line 7.*'N/A'"),
        ("run-v1/run.json", '"version": 1', '"version": 2', "upgrade zenv"),
        ("run-v1/config.yaml", "zombie-dice", "pig-of-mine", "unknown game"),
        ("tracked-v1/tracker.json", '"version": 1', '"version": 3', "upgrade zenv"),
        ("tracked-v1/results.json", "evaluations", "matches", "does not hold a run's final match"),
    ],
)
def test_a_damaged_folder_is_named(file, old, new, message):
    folder = Path(file).parent
    shutil.copytree(SAMPLES / folder, folder)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(ZenvError, match=f"{folder}.*{message}"):
        zenv.compare([folder])


def test_a_run_of_no_steps_is_compared_by_its_final_match(tmp_path):
    run = zenv.train(TINY | {"imitation_steps": 512}, init="stop-at-2", steps=0, out=tmp_path / "a")
    result = zenv.compare({"_cloned": run.folder}, plot=tmp_path / "curves.svg")
    assert result.games[0].methods[0].runs[0].final.win_rate == run.win_rate
    assert [text.get_text() for text in result.plot().legends[0].texts] == ["_cloned"]
