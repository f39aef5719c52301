import json
import shutil
import statistics

import pytest
from PIL import Image
from scipy import stats

import zenv
from tests.conftest import ROOT
from zenv import ZenvError


def test_each_point_of_a_sweep_is_the_match_with_those_options():
    result = zenv.sweep(
        "zombie-dice", ["heuristic"] * 2, {"Players": [2, 3], "goal": [1, 13]}, 4000
    )
    assert [point.label for point in result.points] == ["2, 1", "2, 13", "3, 1", "3, 13"]
    last = result.points[-1]
    assert last.evaluation == zenv.evaluate("zombie-dice", ["heuristic"] * 2, 4000, players=3)
    assert sum(seat.value for seat in last.seats) == pytest.approx(1)
    assert last.seats[2].ci_low > last.seats[0].ci_high  # the last seat knows what it must beat
    assert result.points[2].courses[0].turns.ci_high < last.courses[0].turns.ci_low


def test_the_interval_of_a_games_length():
    turns = zenv.sweep("zombie-dice", "stop-at-2", {"goal": [13]}, 2000).points[0].courses[0].turns
    games = zenv.Simulator("zombie-dice", 2000, seed=0)
    games.play_out("stop-at-2")
    lengths = games._batch.states["turns"]
    low, high = stats.t.interval(0.95, 1999, lengths.mean(), stats.sem(lengths))
    assert turns.value == pytest.approx(lengths.mean())
    assert 1 < (turns.ci_high - turns.ci_low) / (high - low) < 1.02


def test_the_command_varies_decks_and_draws(cli, tmp_path):
    assert cli("deck", "undead-dice", "red_deck", "--out", tmp_path / "red.yaml")[0] == 0
    arguments = "sweep", "undead-dice", "greedy", "--games", 200, "--plot", tmp_path / "plot.png"
    _, out, _ = cli(*arguments, "--vary", f"red_deck=house,none,{tmp_path}/red.yaml", "--json")
    house, without, copied = (point["evaluation"]["agents"] for point in json.loads(out)["points"])
    assert house == copied != without
    assert Image.open(tmp_path / "plot.png").width > 1000
    out = cli("sweep", "village", "greedy", "random", "--vary", "reserve=4,13", "--games", 50)[1]
    assert "overflow" in out


def test_a_bad_point_is_found_before_any_game_is_played():
    with pytest.raises(ZenvError, match="reserve: 14"):
        zenv.sweep("village", "greedy", {"reserve": range(12, 15)}, games=10**9)
    with pytest.raises(ZenvError, match="twice"):
        zenv.sweep("village", "greedy", {"reserve": [4]}, reserve=5)


def test_a_groups_interval_is_students_across_its_members():
    members = ["brains-2", "brains-3", "brains-4"]
    group, rival = zenv.evaluate_groups("zombie-dice", {"mine": members}, 500, seed=7).agents
    rates = [
        zenv.evaluate("zombie-dice", m, 500, 7 + i).agents[0].win_rate
        for i, m in enumerate(members)
    ]
    assert group.members == list(zip(members, rates, strict=True))
    expected = stats.t.interval(0.95, 2, statistics.mean(rates), stats.sem(rates))
    assert (group.ci_low, group.ci_high) == pytest.approx(expected)
    assert (rival.name, rival.ci_high) == ("stop-at-2", pytest.approx(1 - group.ci_low))


def test_labels_on_the_command_line(cli):
    arguments = "eval", "village", "weak=greedy", "heuristic", "weak=random", "--games", 200
    result = json.loads(cli(*arguments, "--json")[1])
    assert [(a["name"], len(a["members"])) for a in result["agents"]] == [
        ("weak", 2),
        ("heuristic", 1),
    ]
    assert result["differences"][0]["ci_high"] < 0
    assert "weak minus heuristic" in cli(*arguments)[1]


def test_a_groups_interval_is_never_narrower_than_that_of_its_pooled_games():
    group = zenv.evaluate_groups("zombie-dice", {"a": ["brains-100"] * 3}, 200).agents[0]
    assert (group.ci_low, group.ci_high) == (0, pytest.approx(3.84 / 603.84, rel=1e-3))


@pytest.mark.parametrize("arguments", ["", ":sample=true"])
def test_python_takes_the_groups_that_the_command_takes(cli, tmp_path, arguments):
    for seed in range(2):
        shutil.copytree(ROOT / "tests/samples/run-v1", tmp_path / f"seed-{seed}")
    folder = f"{tmp_path}{arguments}"
    printed = json.loads(cli("eval", "zombie-dice", f"a={folder}", "--games", 9, "--json")[1])
    assert len(printed["agents"][0]["members"]) == 2
    for groups in [{"a": folder}, {"a": [folder]}, [f"a={folder}"]]:
        assert zenv.evaluate_groups("zombie-dice", groups, 9, 0.0).to_dict() == printed
    assert zenv.evaluate_groups("zombie-dice", {"a": tmp_path}, 9).matches == 2


def test_a_group_that_fills_several_seats_has_its_label_in_each_row():
    groups = {"a": ["stop-at-1", "stop-at-2"], "b": ["random", "heuristic"]}
    rows = zenv.evaluate_groups("zombie-dice", groups, 60, players=3).agents
    assert [(row.name, [name for name, _ in row.members]) for row in rows] == [
        *groups.items(),
        ("b #2", ["random #2", "heuristic #2"]),
    ]


def test_a_label_that_is_used_once_only_renames(cli):
    plain = json.loads(cli("eval", "village", "greedy", "heuristic", "--games", 50, "--json")[1])
    renamed = cli("eval", "village", "x=greedy", "heuristic", "--games", 50, "--json")[1]
    assert json.loads(renamed.replace('"x"', '"greedy"')) == plain
