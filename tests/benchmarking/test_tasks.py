import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest

import zenv
from tests.conftest import ROOT
from zenv import ZenvError
from zenv.benchmarking.comparing.baseline import TUNED, UNTUNED, shipped_references
from zenv.benchmarking.comparing.problems import Problem
from zenv.benchmarking.comparing.scales import win_rate

TASKS = {task.name: task for task in zenv.tasks()}
every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
FINAL_SEED = 2**33
SMALL = {"num_envs": 64, "ppo.n_steps": 8, "ppo.batch_size": 512, "steps": 512, "threads": 1}
SMALL |= {"evaluation.times": 1, "evaluation.games": 30, "evaluation.final_games": 300}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first_legal(encoding="raw"):
    return zenv.Policy(lambda observations, masks: masks.astype(float), encoding)


def track(problem, agent, out, steps=1000, **keywords):
    with zenv.Tracker(problem, out, out=out, games=30, **keywords) as tracker:
        tracker.measure(agent, steps)
        return tracker.finish(agent, steps, games=300)


def train(task, out, **overrides):
    return zenv.train(f"{task.game}-plain", out=out, overrides=task.overrides | SMALL | overrides)


def method_of(folder):
    return zenv.compare([folder]).games[0].methods[0]


@every_task
def test_a_tasks_environments_are_raw_and_pay_only_for_the_result(task):
    envs = task.make_vec(64, autoreset_mode="same-step")
    raw = zenv.Simulator(task.game, **task.options).observations("raw")
    observations, infos = envs.reset(seed=0)
    assert observations.shape[1:] == raw.shape[1:] == task.make().observation_space.shape
    for _ in range(60):
        _, rewards, terminated, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        assert not rewards[~terminated].any()


@pytest.mark.parametrize("key", ["encoding", "reward", "reserve", "vary", "opponents"])
def test_a_task_cannot_be_changed_through_its_environment(key):
    with pytest.raises(ZenvError, match=f"fixes {key}"):
        TASKS["village"].make(**{key: 1})


@pytest.mark.parametrize(
    ("task", "keywords"),
    [
        (TASKS["village"], {"reserve": 9}),
        (TASKS["zombie-dice"], {"opponent": "random"}),
        (replace(TASKS["village"], steps=10**9), {}),
    ],
)
def test_nor_through_its_tracker(task, keywords):
    with pytest.raises(ZenvError, match="task"):
        zenv.Tracker(task, "mine", **keywords)


def test_no_held_out_value_is_trained_on():
    task = TASKS["village-held-out"]
    assert task.vary.keys() == task.held_out.keys()
    assert not any(set(task.vary[option]) & set(task.held_out[option]) for option in task.vary)


def test_strangers_are_met_only_in_measuring():
    task = TASKS["village-strangers"]
    plain = zenv.evaluate("village", "greedy", 300, FINAL_SEED, teammates="ppo-v2", players=3)
    assert track(task, "greedy", "mine").agents[0].wins == plain.agents[0].wins

    run = train(task, "ours")
    again = zenv.evaluate("village", run, 300, FINAL_SEED, teammates="ppo-v2", players=3)
    assert run.win_rate == again.agents[0].win_rate
    assert task.env_arguments()["opponents"] != task.teammate
    assert method_of("ours").aids == []
    train(task, "acquainted", opponents="ppo-v2:sample=true")
    assert method_of("acquainted").aids == ["other partners"]
    assert "mine has a result from only 300 games" in str(zenv.compare(["mine"]))


def test_the_result_is_on_held_out_values_and_the_gap_is_to_those_of_training():
    task = TASKS["village-held-out"]
    track(task, "heuristic", "mine")
    held_out, trained = (
        zenv.evaluate("village", "heuristic", 300, FINAL_SEED, vary=vary).agents[0].win_rate
        for vary in (task.held_out, task.vary)
    )
    method = method_of("mine")
    assert (method.win_rate, method.gap.value) == pytest.approx((held_out, trained - held_out))
    assert method.gap.ci_low < method.gap.value - 0.05


def test_our_trainer_is_measured_on_held_out_values_too():
    task = TASKS["village-held-out"]
    reordered = {option: values[::-1] for option, values in task.vary.items()}
    run = train(task, "ours", vary=reordered)
    assert [match.vary for match in run.evaluations] == [task.held_out, reordered]
    assert zenv.compare(["ours"]).games[0].task == task.name
    with pytest.raises(ZenvError, match="give the values of reserve to train on"):
        zenv.train("village-raw", overrides={"evaluation.vary": {"reserve": [5]}})


@pytest.mark.slow
def test_the_exact_gap_is_what_the_best_reply_wins_more():
    track(TASKS["zombie-dice"], "stop-at-2", "mine")
    # Against itself, with seats alternating, it wins a half.
    best = shipped_references("zombie-dice").best.value
    assert method_of("mine").gap.value == pytest.approx(best - 0.5, abs=1e-6)


def test_aids_are_marked_wherever_methods_are_ranked():
    task = TASKS["village"]
    track(task, first_legal(), "fair")
    track(task, first_legal("features"), "advised")
    track(task, first_legal(), "paid", reward="shaped")
    track(task, first_legal(), "long", steps=2 * task.steps)
    track("village", first_legal(), "silent")
    result = zenv.compare(["fair", "advised", "paid", "long", "silent"], csv="runs.csv")

    aids = [[], ["features"], ["shaped reward"], ["more steps"], ["undeclared"]]
    assert [method.aids for method in result.games[0].methods] == aids
    assert [score.aids for score in result.scores] == aids
    assert not any(each.same_aids for each in result.improvements)
    assert "not like for like" in str(result)
    assert "shaped reward" in result.to_csv()
    assert "advised (features)" in [text.get_text() for text in result.plot().legends[0].texts]


def test_features_stay_on_the_record_of_a_resumed_run():
    task = TASKS["village"]
    with zenv.Tracker(task, "mine", out="run", games=10) as tracker:
        tracker.measure(first_legal("features"), 10)
    with zenv.Tracker(task, "mine", out="run", games=10, resume=True) as tracker:
        tracker.measure(first_legal(), 20)
    assert method_of("run").aids == ["features"]


def test_the_three_village_tasks_are_kept_apart():
    names = ["village", "village-held-out", "village-strangers"]
    for name in names:
        track(TASKS[name], first_legal(), f"mine-{name}")
    result = zenv.compare([UNTUNED, TUNED, "mine=mine-*"])
    assert result.scored_games == names
    for game in result.games:
        known, mine = game.references, game.methods[2]
        share = (mine.win_rate - known.random.value) / (known.best.value - known.random.value)
        assert mine.score == pytest.approx(share)
    assert all(each.same_aids for each in result.improvements)


def test_five_seeds_of_both_recipes_ship_for_every_task():
    result = zenv.compare([UNTUNED, TUNED])
    assert sorted(TASKS) == result.scored_games
    for game in result.games:
        has_gap = game.name in ("zombie-dice", "village-held-out")
        for method in game.methods:
            assert [run.seed for run in method.runs] == [0, 1, 2, 3, 4]
            assert {run.final.games for run in method.runs} == {50_000}
            assert (method.aids, method.gap is not None) == ([], has_gap)


@every_task
@pytest.mark.filterwarnings("ignore:ppo-v2 was trained with")
def test_the_shipped_references_are_what_those_players_win(task):
    known = shipped_references(task.name)
    players = {"random": known.random, "heuristic": known.heuristic}
    if not task.is_solved:
        players[task.best] = known.best
    for name, stated in players.items():
        error = math.sqrt(stated.value * (1 - stated.value) / 2000)
        measured = win_rate(name, Problem.of(task), 2000).value
        assert measured == pytest.approx(stated.value, abs=4 * error + 1e-3)


def test_a_stored_run_of_a_task_opens_and_goes_on():
    shutil.copytree(ROOT / "tests/samples/tracked-v2", "run")
    stored = json.loads((ROOT / "tests/samples/tracked-v2/results.json").read_text())
    rates = [match["agents"][0]["win_rate"] for match in stored["evaluations"]]
    method = method_of("run")
    assert (method.win_rate, method.gap.value) == pytest.approx((rates[0], np.diff(rates)[0]))
    task = TASKS["village-held-out"]
    with zenv.Tracker(task, "sample", out="run", games=50, resume=True) as tracker:
        assert tracker.measure(first_legal(), 2000)["steps"] == 2000
