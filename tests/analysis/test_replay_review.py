import json
import math
from dataclasses import replace

import numpy as np
import pytest

import zenv
from tests.ui.positions import positions
from zenv.analysis.exact_values import win_chances
from zenv.arena.replay import Replay
from zenv.engine.setup import Setup
from zenv.ui.live import LiveGame

SHORT = {"goal": 3}
PLAIN = {"green_deck": "none", "red_deck": "none", "brains": 2}


def played(game, seed, bot="random", **options):
    *_, live = positions(game, seed, bot, **options)
    return live.replay()


@pytest.fixture
def file(tmp_path):
    played("zombie-dice", 3, **SHORT).save(tmp_path / "game.json")
    return tmp_path / "game.json"


@pytest.mark.parametrize(("game", "options"), [("zombie-dice", SHORT), ("undead-dice", PLAIN)])
def test_mistakes_are_the_solvers_and_the_result_adds_up(game, options):
    replay = played(game, 3, **options)
    review, names = zenv.review_replay(replay, top=100), replay.setup.action_names
    assert review.exact
    for number, seat in enumerate(review.seats):
        rival, losses = review.seats[1 - number], [mistake.loss for mistake in seat.mistakes]
        assert seat.end == seat.win_chances[-1] == (number in review.winners)
        assert seat.skill == pytest.approx(rival.given_up.value - seat.given_up.value)
        assert seat.start + seat.skill + seat.luck == pytest.approx(seat.end)
        assert len(seat.win_chances) == len(seat.without_luck) == review.moves + 1
        assert losses == sorted(losses, reverse=True)
        assert sum(losses) == pytest.approx(seat.given_up.value, abs=1e-3)
        for mistake in seat.mistakes:
            before = replace(replay, actions=replay.actions[: mistake.number - 1]).position()
            chances = dict(zip(names, win_chances(before, before.rows)[0], strict=True))
            assert before.states["actor"][0] == number
            assert mistake.move == names[replay.actions[mistake.number - 1]]
            assert chances[mistake.better_move] == pytest.approx(
                seat.win_chances[mistake.number - 1]
            )
            assert chances[mistake.better_move] - chances[mistake.move] == pytest.approx(
                mistake.loss
            )
    assert any(seat.mistakes for seat in review.seats)


def test_luck_averages_nothing_and_perfect_play_is_all_luck():
    games = (played("zombie-dice", seed, **SHORT) for seed in range(200))
    luck = [zenv.review_replay(replay).seats[0].luck for replay in games]
    assert abs(np.mean(luck)) < 4 * np.std(luck) / math.sqrt(len(luck))
    for seat in zenv.review_replay(played("zombie-dice", 0, "optimal", **SHORT)).seats:
        assert (seat.mistakes, seat.skill) == ([], pytest.approx(0, abs=1e-6))


def test_a_game_that_nobody_won_ends_on_the_chances_as_they_stood():
    live = LiveGame(Replay(Setup("zombie-dice", {**SHORT, "max_turns": 500}), 0, 0, ["A", "B"]))
    unplayed = zenv.review_replay(live.replay())
    while not live.over:
        live.play("roll")
    truncated = zenv.review_replay(live.replay())
    assert (unplayed.ending, truncated.ending) == ("running", "truncated")
    for review in (unplayed, truncated):
        assert sum(seat.end for seat in review.seats) == pytest.approx(1)
        assert 0 < review.seats[0].end < 1


def test_estimates_agree_with_the_solver(file):
    exact, estimated = zenv.review_replay(file, top=100), zenv.review_replay(file, "optimal")
    assert not estimated.exact
    assert any(seat.mistakes for seat in estimated.seats)
    for truth, seat in zip(exact.seats, estimated.seats, strict=True):
        total, losses = seat.given_up, {m.number: m.loss for m in truth.mistakes}
        assert abs(total.value - truth.given_up.value) <= total.ci_high - total.ci_low + 1e-6
        assert all(abs(m.loss - losses[m.number]) < m.ci_high - m.ci_low for m in seat.mistakes)
        assert seat.luck is seat.without_luck is None
        assert seat.win_chances[-1] == truth.win_chances[-1]


def test_the_command_prints_and_draws(cli, file, tmp_path):
    status, text, _ = cli("review", "--replay", file, "--chart", tmp_path / "chart.png")
    review = zenv.review_replay(file)
    worst = next(seat.mistakes[0] for seat in review.seats if seat.mistakes)
    assert status == 0
    assert all(part in text for part in (f"Move {worst.number}:", f"{review.seats[0].luck:+.2%}"))
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(cli("review", "--replay", file, "--json")[1]) == review.to_dict()


@pytest.mark.parametrize(("game", "players"), [("zombie-dice", 3), ("village", 1)])
def test_without_a_solver_it_estimates_and_says_so(cli, tmp_path, game, players):
    played(game, 1, players=players).save(path := tmp_path / "game.json")
    status, text, _ = cli("review", "--replay", path, "--rollouts", 1000)
    assert status == 0
    assert "Estimated by rollouts of ppo-v2" in text
    assert "was better" in text
    assert "Estimated win chance" in text
    assert cli("review", "--replay", path, "--rollouts", 100, "--chart", tmp_path / "c.png")[0] == 0
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_takes_an_agent_or_a_replay(cli, file):
    for arguments in ([], ["zombie-dice"], ["zombie-dice", "random", "--replay", file]):
        status, _, error = cli("review", *arguments)
        assert status == 2
        assert "--replay" in error
