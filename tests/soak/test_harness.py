"""The soak itself: that it can fail, and that what it prints leads to the fault."""

import json
import re

import pytest

from tests.reference import village, zombie_dice
from tests.soak import PAIRINGS, lockstep
from tests.soak.branches import Branches
from tests.soak.command import main


def test_the_command_passes_all_three_games_and_writes_nothing(capsys, tmp_path):
    assert main(["--games", "20", "--jobs", "1", "--out", str(tmp_path)]) == 0
    summaries = capsys.readouterr().out.splitlines()
    assert [line.partition(";")[0] for line in summaries] == [
        f"{game}: 0 of 20 games differed" for game in PAIRINGS
    ]
    assert list(tmp_path.iterdir()) == []


def test_a_difference_is_printed_as_a_replay_that_ends_with_the_move_at_fault(
    monkeypatch, capsys, cli, tmp_path
):
    monkeypatch.setattr(village.Game, "_detonate", lambda game, seat, rank: None)
    out = tmp_path / "soak"
    assert main(["--game", "village", "--games", "30", "--jobs", "1", "--out", str(out)]) == 1
    printed = capsys.readouterr().out
    assert "discards: the engine has" in printed

    replay = re.search(r"^\{$.*?^\}$", printed, re.DOTALL | re.MULTILINE)[0]
    assert json.loads(replay)["actions"][-1].startswith("detonate-")
    assert replay in [path.read_text().strip() for path in out.iterdir()]
    (tmp_path / "pasted.json").write_text(replay)
    status, shown, _ = cli("replay", tmp_path / "pasted.json", "--all")
    assert status == 0
    assert "detonates" in shown


def test_a_draw_that_the_reference_cannot_make_is_a_difference(monkeypatch):
    monkeypatch.setattr(zombie_dice, "FULL_CUP", ["green"] * 13)
    tally = lockstep.play(PAIRINGS["zombie-dice"], 0, range(10), with_policies=False)
    assert len(tally.differences) == 10
    assert any(each.cause.startswith("drew ") for each in tally.differences)


@pytest.mark.parametrize("game", PAIRINGS)
def test_a_game_does_not_depend_on_those_beside_it(game):
    together = lockstep.play(PAIRINGS[game], 0, range(12))
    apart = lockstep.Tally()
    for slot in range(12):
        apart.add(lockstep.play(PAIRINGS[game], 0, [slot]))
    assert together == apart


@pytest.mark.slow  # as the quick tests must run without coverage.py
def test_a_branch_that_was_not_taken_is_reported():
    branches = Branches(village)
    reserve = village.Reserve(spaces=2)
    with branches.measuring():
        reserve.add((0, village.RED))
    assert any("Reserve.add" in line for line in branches.missed())
    with branches.measuring():
        reserve.add((0, village.RED))
    assert not any("Reserve.add" in line for line in branches.missed())
