"""Every result prints as its command's report, and has tables, CSV and HTML."""

import csv
import io
import json

import pytest

import zenv
from tests.conftest import ROOT

GAME, REPLAY = "zombie-dice", ROOT / "tests/samples/replay-v1.json"
POSITION = ROOT / "tests/samples/position-v1.yaml"
HOSTILE = "<b>[red]@x"
CALLS = {
    f"eval {GAME} heuristic --games 50 --luck-adjusted -o goal=3": lambda: zenv.evaluate(
        GAME, "heuristic", 50, luck_adjusted=True, goal=3
    ),
    "eval village greedy random --games 50": lambda: zenv.evaluate(
        "village", ["greedy", "random"], 50
    ),
    f"eval {GAME} a=random a=greedy --games 50": lambda: zenv.evaluate_groups(
        GAME, {"a": ["random", "greedy"]}, 50
    ),
    f"tournament {GAME} random greedy --games 50": lambda: zenv.tournament(
        GAME, ["random", "greedy"], 50
    ),
    f"sweep {GAME} random --vary players=2,3 --games 50": lambda: zenv.sweep(
        GAME, "random", {"players": [2, 3]}, 50
    ),
    f"solve {GAME} --agent random -o goal=3": lambda: zenv.solve(GAME, "random", goal=3),
    f"review {GAME} random -o goal=3": lambda: zenv.review(GAME, "random", goal=3),
    f"review {GAME} optimal -o goal=1": lambda: zenv.review(GAME, "optimal", goal=1),
    "review --coach heuristic --rollouts 100 --replay REPLAY": lambda: zenv.review_replay(
        REPLAY, "heuristic", rollouts=100
    ),
    "advise zombie-dice POSITION --agent random": lambda: zenv.advise(GAME, POSITION, "random"),
}


@pytest.mark.parametrize("command", CALLS)
def test_a_result_gives_its_commands_report_in_every_form(cli, command, tmp_path):
    result, files = CALLS[command](), {"REPLAY": REPLAY, "POSITION": POSITION}
    assert cli(*(files.get(word, word) for word in command.split()))[1] == f"{result}\n"
    assert max(map(len, str(result).splitlines())) < 160
    for table in filter(None, result.tables()):
        assert str(table) in str(result)
        assert table._repr_html_() in result._repr_html_()
        assert len(list(csv.DictReader(io.StringIO(table.to_csv())))) == len(table)
        assert json.loads(json.dumps(table)) == table
    heading, *rows = csv.reader(io.StringIO(result.to_csv(tmp_path / "result.csv")))
    assert (bool(heading), len(rows)) == (True, len(result.tables()[0]))
    assert (tmp_path / "result.csv").read_bytes().decode() == result.to_csv()
    assert result.to_html().startswith("<!doctype html>")


def test_a_table_holds_the_unrounded_values_under_the_keys_of_the_json():
    match = zenv.evaluate(GAME, ["heuristic", "random"], 333, luck_adjusted=True, goal=3)
    row, agent = match.tables()[0][1], match.agents[1]
    assert (row["name"], row["win_rate"], row["ci_low"]) == ("random", agent.win_rate, agent.ci_low)
    assert (row["by_seat_1"], row["adjusted_ci_high"]) == (agent.by_seat[1], agent.adjusted.ci_high)
    assert f"win_rate {agent.adjusted.win_rate}" in " ".join(str(agent.adjusted).split())


def test_a_users_text_stays_text_in_every_form():
    match = zenv.evaluate(GAME, {HOSTILE: "random", "=1+1": "random"}, 10)
    assert HOSTILE in str(match)
    assert "<b>[" not in match.to_html() + match._repr_html_()
    assert [row["name"] for row in csv.DictReader(io.StringIO(match.to_csv()))] == [
        HOSTILE,
        "'=1+1",
    ]


def test_a_tournament_counts_its_tables_apart_from_those_of_its_report():
    result = zenv.tournament("zombie-dice", ["random", "greedy", "heuristic"], 10)
    assert result.table_count == result.to_dict()["table_count"] == 3
    assert [row["name"] for row in result.tables()[0]][-1] == "random"


def test_a_report_does_not_replace_a_replay(tmp_path):
    (tmp_path / "game.json").write_bytes(REPLAY.read_bytes())
    with pytest.raises(zenv.ZenvError, match="give another name"):
        zenv.evaluate(GAME, "random", 10).to_csv(tmp_path / "game.json")
