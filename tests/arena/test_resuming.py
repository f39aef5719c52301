"""A match that is cut short loses nothing, and goes on to the result of an unbroken one."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

import zenv
from tests.conftest import ROOT

GAMES = 100


class Meter:
    """Counts calls, and raises `error` at one of them."""

    def __init__(self, fails_at=None, error=TimeoutError):
        self.calls = 0
        self._fails_at = fails_at
        self._error = error
        self._lock = threading.Lock()

    def tick(self):
        with self._lock:
            self.calls += 1
            if self.calls == self._fails_at:
                raise self._error

    def function(self):
        def bot(view):
            self.tick()
            return ("stop" if sum(view.shotguns) > view.rng.integers(1, 3) else "roll"), "why"

        return bot

    def with_memory(meter):
        class Bot:
            moves = 0

            def act(self, view):
                meter.tick()
                self.moves += 1
                return "roll" if self.moves % 3 else "stop"

        return Bot


def play(bot, games=GAMES, rival="random", **more):
    return zenv.evaluate("zombie-dice", [bot, rival], games, **more)


def replays(folder):
    return {path.name: path.read_text() for path in folder.glob("game-*")}


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize("error", [TimeoutError, KeyboardInterrupt])
def test_resuming_repeats_only_the_calls_in_flight(concurrency, error, tmp_path):
    unbroken = Meter()
    expected = play(unbroken.function(), record=tmp_path / "whole", luck_adjusted=True)
    meter = Meter(unbroken.calls // 2, error)
    more = {"record": tmp_path / "cut", "concurrency": concurrency, "luck_adjusted": True}

    with pytest.raises((zenv.AgentError, KeyboardInterrupt)) as raised:
        play(meter.function(), **more)
    so_far = raised.value.result
    assert not so_far.complete
    assert 0.3 * GAMES < so_far.games < 0.55 * GAMES
    assert len(replays(tmp_path / "cut")) == so_far.games
    start = play(Meter().function(), so_far.games).agents[0]
    assert so_far.agents[0].wins == start.wins
    assert so_far.agents[0].ci_low < start.ci_low

    assert play(meter.function(), resume=True, **more) == expected
    assert 1 <= meter.calls - unbroken.calls <= concurrency
    assert replays(tmp_path / "cut") == replays(tmp_path / "whole")


def test_a_bot_with_memory_starts_its_unfinished_games_again(tmp_path):
    unbroken = Meter()
    expected = play(unbroken.with_memory())
    meter = Meter(unbroken.calls // 2)
    with pytest.raises(zenv.AgentError):
        play(meter.with_memory(), record=tmp_path, concurrency=4)
    assert play(meter.with_memory(), record=tmp_path, resume=True) == expected
    assert meter.calls - unbroken.calls < 8 * unbroken.calls / GAMES


def test_a_finished_match_is_extended(tmp_path):
    unbroken = Meter()
    expected = play(unbroken.function())
    meter = Meter()
    play(meter.function(), 40, record=tmp_path)
    assert play(meter.function(), record=tmp_path, resume=True) == expected
    assert meter.calls == unbroken.calls


def test_a_stopping_rule_is_recorded_and_resumed(tmp_path):
    expected = play(Meter().function(), 1000, precision=0.15)
    meter = Meter(300)
    with pytest.raises(zenv.AgentError):
        play(meter.function(), 1000, precision=0.15, record=tmp_path, concurrency=4)
    assert play(meter.function(), 1000, precision=0.15, record=tmp_path, resume=True) == expected
    assert len(replays(tmp_path)) == expected.games


def test_a_tournament_asks_again_where_a_call_has_failed(tmp_path):
    def tournament(bot, **more):
        return zenv.tournament("zombie-dice", [bot, "random", "heuristic"], 20, **more)

    unbroken = Meter()
    expected = tournament(unbroken.function())
    meter = Meter(100)
    assert "forfeit" in str(tournament(meter.function(), record=tmp_path, concurrency=3))
    assert tournament(meter.function(), record=tmp_path, resume=True) == expected
    assert meter.calls == unbroken.calls + 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"seed": 1}, "seed"), ({"goal": 9}, "goal"), ({"rival": "heuristic"}, "agents")],
)
def test_another_match_is_refused(change, cause, tmp_path):
    play(Meter().function(), 10, record=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(zenv.ZenvError, match=f"another match: it has {cause}"):
        play(Meter().function(), 10, record=tmp_path, resume=True, **change)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_another_agent_under_the_same_label_is_refused(tmp_path):
    play(Meter().function(), 10, "rival=random", record=tmp_path)
    with pytest.raises(zenv.ZenvError, match="another match"):
        play(Meter().function(), 10, "rival=heuristic", record=tmp_path, resume=True)


def test_a_policy_that_has_changed_in_its_place_is_refused(tmp_path):
    policy = tmp_path / "policy.safetensors"
    shutil.copy(ROOT / "agents/zombie-dice/ppo/policy.safetensors", policy)
    play(Meter().function(), 20, policy, record=tmp_path / "games")
    shutil.copy(ROOT / "agents/zombie-dice/ppo-v2/players-2/policy.safetensors", policy)
    with pytest.raises(zenv.ZenvError, match="does not fit its game"):
        play(
            Meter().function(),
            20,
            policy,
            record=tmp_path / "games",
            players=2,
            goal=13,
            resume=True,
        )


def test_a_folder_with_answers_is_not_overwritten_unasked(tmp_path):
    with pytest.raises(zenv.AgentError):
        play(Meter(5).function(), record=tmp_path)
    with pytest.raises(zenv.ZenvError, match="--resume"):
        play(Meter().function(), record=tmp_path)


def test_a_last_line_that_was_cut_off_is_asked_again_and_a_damaged_one_is_named(tmp_path):
    expected = play(Meter().function(), 10, record=tmp_path)
    journal = tmp_path / "calls.jsonl"
    *up_to_last_answer, _ = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(up_to_last_answer)[:-9])
    meter = Meter()
    assert play(meter.function(), 10, record=tmp_path, resume=True) == expected
    assert meter.calls == 1

    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join([*lines[:3], "[1, 2\n", *lines[3:]]))
    with pytest.raises(zenv.ZenvError, match="line 4: damaged"):
        play(meter.function(), 10, record=tmp_path, resume=True)


def test_a_journal_of_version_1_is_resumed(tmp_path):
    shutil.copy(ROOT / "tests/samples/calls-v1.jsonl", tmp_path / "calls.jsonl")
    meter = Meter()
    assert play(meter.function(), 2, record=tmp_path, resume=True) == play(Meter().function(), 2)
    assert meter.calls == 0


DYING_BOT = """
import itertools, os, time
calls = itertools.count(1)
def act(view):
    with open("calls", "a") as log:
        log.write(".")
    if next(calls) == int(os.environ["DIES_AT"]):
        os.kill(os.getpid(), int(os.environ["SIGNAL"]))
        time.sleep(1)
    time.sleep(0.002)
    return "stop" if sum(view.shotguns) > 1 else "roll"
"""


@pytest.mark.slow
@pytest.mark.unix
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_command_is_resumed_after_a_signal(name, tmp_path):
    def run(dies_at, *more):
        words = "eval zombie-dice bot.py random --games 100 --concurrency 8 --record games"
        return subprocess.run(
            [sys.executable, "-m", "zenv", *words.split(), *more],
            cwd=tmp_path,
            env=os.environ | {"DIES_AT": str(dies_at), "SIGNAL": str(int(signal.Signals[name]))},
            capture_output=True,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    (tmp_path / "bot.py").write_text(DYING_BOT)
    cut_short = run(600)
    assert cut_short.returncode != 0
    if name == "SIGINT":
        assert "cut short" in cut_short.stdout
        assert "--concurrency 8 --record games --resume" in cut_short.stderr
    resumed = run(0, "--resume")
    calls = len((tmp_path / "calls").read_text())
    assert resumed.stdout == run(0, "--overwrite").stdout != ""
    unbroken_calls = len((tmp_path / "calls").read_text()) - calls
    assert 0 <= calls - unbroken_calls <= 8
