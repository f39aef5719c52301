"""Other people's bots, each in a process of its own. Starting one takes most of a second."""

import csv
import io
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import zenv
from tests.contests.classroom import BROKEN, NAMES, SOUND, hand_in
from zenv.arena.replay import Replay

GAME = "zombie-dice"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def classroom(tmp_path_factory):
    return hand_in(tmp_path_factory.mktemp("bots"), SOUND | BROKEN | {"_notes.py": "1 / 0"})


@pytest.fixture(scope="module")
def contest(classroom):
    before = set(psutil.Process().children(recursive=True))
    settings = {"move_time": 0.25, "max_faults": 2, "threads": 2, "record": classroom / ".replays"}
    result = zenv.tournament(GAME, ["random"], 40, bots=classroom, **settings)
    assert set(psutil.Process().children(recursive=True)) <= before
    return result


def test_sound_bots_fare_as_they_do_in_our_process_with_no_broken_ones(contest, classroom):
    agents = {"random": "random"} | {name: form.format(classroom) for name, form in NAMES.items()}
    alone = zenv.tournament(GAME, agents, 40, contest.seed)
    places = [[each.name for each in contest.agents].index(name) for name in agents]
    assert [[contest.cross_table[i][j] for j in places] for i in places] == alone.cross_table
    assert [contest.agents[i].rating for i in places] == pytest.approx(
        [each.rating for each in alone.agents]
    )
    assert set(contest.ranking()[: len(places)]) == set(places)
    assert not any(contest.agents[i].forfeits or contest.agents[i].faults for i in places)
    assert all(contest.agents[i].seconds_per_move > 0 for i in places[1:])
    assert contest.seed > 2**32
    assert alone.agents[1].seconds_per_move is None


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("crash", "signal 11"),
        ("flood", "printed more than 64 KiB"),
        ("loop", "took more than 0.25 s for a move, in this position:"),
        ("loop", "turn_brains    3"),
        ("nonsense", "returned 'dance', which is no action"),
        ("sleep", "took more than 0.25 s"),
        ("syntax", "did not load: SyntaxError"),
    ],
)
def test_a_broken_bot_is_withdrawn_and_named(contest, name, cause):
    (bot,) = (each for each in contest.agents if each.name == name)
    assert (bot.withdrawn, bot.win_rate, bot.forfeits) == (True, 0, bot.games)
    assert bot.faults == (1 if name == "syntax" else 2)
    assert bot.first_fault.startswith(name)
    assert cause in bot.first_fault


def test_every_report_has_the_time_and_the_faults(contest):
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(contest.to_csv()))}
    assert (rows["sleep"]["faults"], rows["sleep"]["withdrawn"]) == ("2", "True")
    assert float(rows["sleep"]["seconds_per_move"]) > 0.2
    assert "SyntaxError" in rows["syntax"]["first_fault"]
    assert all(text in contest.to_html() for text in ("time a move", "SyntaxError"))
    assert sum(agent["withdrawn"] for agent in contest.to_dict()["agents"]) == len(BROKEN)


def test_replays_end_where_the_bot_failed(contest, classroom):
    forfeits = list((classroom / ".replays").glob("*forfeit-loop.json"))
    assert forfeits
    assert all(Replay.read(file).position().view(0).turn_brains == 3 for file in forfeits)
    first_table = [Replay.read(file) for file in (classroom / ".replays").glob("*-table-0.json")]
    assert [set(replay.names) for replay in first_table] == [{"random", "ann"}] * 3
    assert not any(len(replay.position().running()) for replay in first_table)
    with pytest.raises(zenv.ZenvError, match="already holds replays"):
        zenv.tournament(GAME, ["random"] * 2, record=classroom / ".replays")


def test_a_bot_that_exits_is_started_again_and_forfeits_only_that_game():
    def leaving(how):
        return lambda view: (
            how(3) if view.scores == (0, 0) and view.turn_brains == 5 else int(view.turn_brains < 6)
        )

    def play(bot, **limits):
        return zenv.tournament(GAME, {"bot": bot, "rival": "stop-at-2"}, 16, 3, threads=1, **limits)

    here, there = play(leaving(sys.exit)), play(leaving(os._exit), max_faults=20)
    assert 0 < there.agents[0].faults == there.agents[0].forfeits == here.agents[0].forfeits < 16
    assert there.cross_table == here.cross_table
    assert "exited with status 3" in there.agents[0].first_fault


def test_a_match_takes_limits_and_shares_a_bot_among_cores(tmp_path, cli):
    hand_in(
        tmp_path,
        SOUND | {"hog.py": "def act(view, kept=[]):\n  kept.append(b'x' * 2**25)\n  return 0"},
    )
    bob = NAMES["bob"].format(tmp_path)
    here = zenv.evaluate(GAME, bob, 100, 1).agents[0]
    slow = "import os, time\n" + SOUND["bob.py"].replace(
        "self.moves = 0",
        "self.moves = 0; time.sleep(0.01); open(f'{__file__}.{os.getpid()}', 'w').close()",
    )
    hand_in(tmp_path, {"bob.py": slow})
    there = zenv.evaluate(GAME, bob, 100, 1, move_time=5, threads=2).agents[0]
    assert len(list(tmp_path.glob("bob.py.*"))) == 2
    assert (there.by_seat, there.mean_decisions) == (here.by_seat, here.mean_decisions)

    flags = "--max-memory", 300, "--max-faults", 1, "--threads", 1, "--record", tmp_path / "games"
    status, out, _ = cli("eval", GAME, tmp_path / "hog.py", "--games", 20, *flags)
    assert status == 0
    assert "withdrawn" in out
    assert "used more than 300 MiB of memory" in out
    # The games after the withdrawal were never played, so they have no replay and give no rate.
    assert len(list((tmp_path / "games").glob("*.json"))) == 1
    assert "0 games" in out
    assert "%  " not in out.replace("95% ", "")


def test_a_bot_cannot_remember_a_deal_from_another_table():
    seen = set()

    def remembering(view):
        key = view.rng.integers(2**62)
        assert key not in seen
        seen.add(key)
        return "stop"

    agents = [remembering, "stop-at-1", "stop-at-2"]
    assert zenv.tournament(GAME, agents, 10, move_time=5, threads=1).agents[0].forfeits == 0
    assert zenv.tournament(GAME, agents, 10).agents[0].forfeits > 0


def test_mistakes_are_refused_before_any_process_starts(tmp_path, cli):
    for arguments, message in [
        (["--bots", tmp_path], "holds no .py file"),
        (["--bots", tmp_path / "none"], "cannot read the folder"),
        (["random", "none.py", "--move-time", 1], "cannot read none.py"),
        (["random", "random", "--move-time", 0], "move_time"),
        (["random", "exec:no-such-program x"], "not a program"),
    ]:
        status, _, error = cli("tournament", GAME, *arguments)
        assert (status, message in error) == (2, True), error


STUCK = """
import os, pathlib, subprocess, time

def act(view):
    if {daemon}:
        subprocess.Popen(["sleep", "600"], start_new_session=True)
    pathlib.Path(__file__).with_name("stuck").touch()
    while True:
        time.sleep(0.01)
"""


def stuck_command(folder, *flags):
    hand_in(folder, {"bot.py": STUCK.format(daemon=bool(flags))})
    command = [sys.executable, "-m", "zenv", "tournament", GAME, "random", "bot.py", *flags]
    process = psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)
    while not (folder / "stuck").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    return process


@pytest.mark.unix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_process_outlives_the_command(tmp_path, name):
    number = signal.Signals[name]
    with stuck_command(tmp_path, "--move-time", "600") as command:
        family = command.children(recursive=True)
        assert "sleep" in [each.name() for each in family]
        command.send_signal(number)
        command.wait(60)

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 60
    while any(map(is_alive, family)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.unix
def test_ctrl_c_names_a_bot_that_is_stuck_in_our_process(tmp_path):
    with stuck_command(tmp_path) as command:
        command.send_signal(signal.SIGINT)
        said = next(line for line in command.stderr if "Ctrl-C" in line)
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == 130
    assert "bot.py was choosing a move (bot.py, line " in said


def test_ctrl_c_keeps_the_rounds_that_are_finished():
    def interrupt(done, total):
        if done > 100:
            signal.raise_signal(signal.SIGINT)

    agents = [lambda view: 0, "stop-at-1", "stop-at-2"]
    stopped = zenv.tournament(GAME, agents, 10**9, 0, move_time=5, threads=2, progress=interrupt)
    assert not stopped.complete
    assert stopped.agents == zenv.tournament(GAME, agents, stopped.games).agents
