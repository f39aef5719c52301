import io
from functools import partial
from pathlib import Path

import pytest
from rich.console import Console

from tests.suite import every_game
from tests.ui.days import day_that_is, moves_of
from tests.ui.positions import before_the_winning_bomb
from zenv.arena.replay import Replay, outcome
from zenv.ui import challenge_store
from zenv.ui.challenge_store import ChallengeStore
from zenv.ui.terminal import Terminal

SAMPLE = Path(__file__).parents[1] / "samples" / "replay-v1.json"


@pytest.fixture
def typed(cli, monkeypatch):
    """Runs a command with these lines as its input, and returns what it printed."""

    def run(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        status, printed, error = cli(*arguments)
        assert status == 0, error
        return printed

    return run


@pytest.fixture
def play(typed, tmp_path):
    return lambda lines, *arguments: typed(lines, "play", *arguments, "--data", tmp_path)


def saved(folder):
    (path,) = (folder / "replays").iterdir()
    return path


@every_game
def test_a_game_is_played_to_its_end_and_its_replay_tells_the_same(game, play, typed, tmp_path):
    printed = play([1] * 1000, game, "--seed", 1)
    assert "Game over." in printed
    story = typed([], "replay", saved(tmp_path), "--all").splitlines()[3:]
    lines = iter(printed.splitlines())
    assert len(story) > 5
    assert all(line in lines for line in story)  # in order


def test_a_typo_asks_again_and_the_end_of_input_leaves_cleanly(play, tmp_path):
    printed = play(["rlol", "", "7", "²", " ROLL ", "s"], "zombie-dice", "human", "--seed", 2)
    assert "'rlol' is not a legal move. Choose from: stop, roll" in printed
    replay = Replay.read(saved(tmp_path))
    assert replay.actions == [1, 0]
    assert outcome(replay.position(), 0)["ending"] == "running"


def test_the_headline_says_that_the_round_is_played_out(play):
    printed = play([], "zombie-dice", "--seed", 1)
    assert "Banking 13 brains makes the round the last" in printed
    assert "First to" not in printed


def test_a_losing_move_is_marked_comes_last_and_is_confirmed(monkeypatch):
    live, screen = before_the_winning_bomb(), io.StringIO()
    moves = len(live.legal)
    keyboard = io.StringIO("done\n\ndetonate-5\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    Terminal(Console(file=screen)).play(live)
    assert f"{moves} done (loses the game)" in screen.getvalue()
    assert "detonate-5 (wins the game)" in screen.getvalue()
    assert "done loses the game. Play it?" in screen.getvalue()
    assert live.result()["winners"] == [0]


def test_an_ambiguous_start_is_not_guessed(play, tmp_path):
    assert "'draw' could be: draw-a, draw-b" in play(["draw", "q"], "village")
    assert not (tmp_path / "replays").exists()


def test_hints_and_rules_leave_the_game_as_it_was(play, tmp_path):
    arguments = "zombie-dice", "random", "--seed", 5, "--coach", "random", "--record"
    helped = play(["h", "?", "stop"] * 5, *arguments, tmp_path / "a" / "replays")
    play(["stop"] * 5, *arguments, tmp_path / "b" / "replays")
    assert "random would play" in helped
    assert "6 green dice" in helped
    assert saved(tmp_path / "a").read_text() == saved(tmp_path / "b").read_text()


def test_agents_take_the_other_seats_in_order(play, tmp_path):
    play(["stop"], "zombie-dice", "random", "heuristic", "--seat", 1, "--seed", 1)
    assert Replay.read(saved(tmp_path)).names == ["random", "Player", "heuristic"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["zombie-dice", "--daily"], "has no daily challenge"),
        (["village", "--daily", "--coach", "greedy"], "--daily takes no"),
        (["village", "greedy", "-o", "players=1"], "leaves 0 other seats"),
        (["zombie-dice", "--seat", 2], "--seat: 2 is not a whole number from 0 to 1"),
        (["zombie-dice", "--coach", "nobody"], "unknown agent"),
    ],
)
def test_a_mistake_is_one_line(cli, tmp_path, arguments, cause):
    status, _, error = cli("play", *arguments, "--data", tmp_path)
    assert (status, error.count("\n")) == (2, 1)
    assert cause in error


def test_a_replay_steps_forwards_and_back(typed):
    printed = typed(["", "", "b", "x", "5", "q"], "replay", SAMPLE)
    visited = [line.split()[1] for line in printed.splitlines() if line.startswith("Move ")]
    assert visited == ["0", "1", "2", "1", "1", "5"]
    assert "Game over" not in printed


def test_the_challenge_is_resumed_and_then_over_for_the_day(play, monkeypatch):
    day = day_that_is("won")
    monkeypatch.setattr(
        challenge_store, "ChallengeStore", partial(ChallengeStore, today=lambda: day)
    )
    moves = moves_of(day)
    begun = play(["h", *moves[:9]], "village", "--daily")
    assert "no hints" in begun
    assert "Your moves are kept" in begun
    assert "Streak: 1" in play(moves[9:], "village", "--daily")
    again = play(moves, "village", "--daily")
    assert "Player>" not in again
    assert ["heuristic", "won", str(len(moves))] in map(str.split, again.splitlines())
