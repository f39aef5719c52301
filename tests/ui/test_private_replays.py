"""A replay and a review show one seat's knowledge, and other hands only when asked."""

import json
from dataclasses import replace

import numpy as np
import pytest

import zenv
from tests.ui.positions import kuhn_folds
from zenv.arena.replay import Replay
from zenv.ui.live import LiveGame


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / "queen.json", tmp_path / "king.json"]
    for replay, path in zip(kuhn_folds(), paths, strict=True):
        replay.save(path)
    return paths


def test_the_commands_print_the_same_whatever_the_other_card_was(cli, files):
    def printed(*arguments):
        return [cli(*arguments, file)[1].split("\n", 2)[2] for file in files]  # less the seed

    for command in (["replay", "--all"], ["review", "--json", "--rollouts", 100, "--replay"]):
        queen, king = printed(*command)
        assert queen == king
    queen, king = printed("replay", "--all")
    assert "Al: card jack" in queen
    for asking in (["--all-hands"], ["--seat", 1]):
        queen, king = printed("replay", "--all", *asking)
        assert "Bo is dealt a queen" in queen
        assert "Bo: card king" in king
        assert ("jack" in king) == (asking == ["--all-hands"])


def test_a_note_is_as_private_as_its_seats_hand(cli, tmp_path):
    replay = replace(kuhn_folds()[1], notes=["I hold the jack", "I hold the king"])
    path = tmp_path / "game.json"
    replay.save(path)
    agents = [zenv.load_agent("honest", replay.setup.game), None]
    for seen_by_bo in (
        cli("replay", "--all", "--seat", 1, path)[1],
        " ".join(replay.show(seat=1).captions),
        " ".join(step.text for step in LiveGame(replay, agents).log),
    ):
        assert "I hold the king" in seen_by_bo
        assert "jack" not in seen_by_bo
    assert "I hold the jack" in cli("replay", "--all", "--all-hands", path)[1]


def test_an_animation_shows_one_hand():
    queen, king = kuhn_folds()
    assert np.array_equal(queen.frames(), king.frames())
    assert queen.show().captions == king.show().captions
    for asking in ({"seat": 1}, {"all_hands": True}):
        assert not np.array_equal(queen.show(**asking).frames, king.show(**asking).frames)
    assert king.view(1, seat=0).card == 0


def test_a_review_leaves_out_the_other_seats_and_the_chart(tmp_path):
    _, king = kuhn_folds()
    own, other = zenv.review_replay(king, rollouts=100).seats
    assert (own.win_chances, other.verdict, other.given_up, other.mistakes) == (
        None,
        None,
        None,
        [],
    )
    (mistake,) = zenv.review_replay(king, all_hands=True, rollouts=100).seats[1].mistakes
    assert "Bo: card king" in mistake.position
    with pytest.raises(zenv.ZenvError, match="no chart"):
        zenv.review_replay(king, chart=tmp_path / "chart.png")
    with pytest.raises(zenv.ZenvError, match="not both"):
        zenv.review_replay(king, seat=0, all_hands=True)


@pytest.mark.parametrize(
    ("names", "people", "seat"),
    [
        (["honest", "Al"], [], 1),
        (["bot.py:act", "Player"], [], 1),
        (["Player 1", "Player 2"], [], 0),
        (["honest #1", "honest #2"], [], 0),
        (["mine", "Al"], [1], 1),
        (["Al", "Bo"], [0, 1], None),
    ],
)
def test_whose_replay_it_is(names, people, seat):
    replay = replace(kuhn_folds()[0], names=names, people=people)
    assert Replay.parse(replay.to_json(), "saved").own_seat == seat


def test_a_saved_game_says_who_the_people_were():
    start = replace(kuhn_folds()[0], actions=())
    bot = zenv.load_agent("honest", start.setup.game)
    assert json.loads(LiveGame(start, [bot, None]).replay().to_json())["people"] == [1]

    shared = replace(LiveGame(start, [None, None]).replay(), actions=[0, 1])
    assert "card j" not in LiveGame(shared, spectator=shared.viewer()).text()
    with pytest.raises(zenv.ZenvError, match="ask for a seat"):
        zenv.review_replay(shared)
    with pytest.raises(zenv.ZenvError, match="people: 2 is not"):
        Replay.parse(shared.to_json().replace("[0, 1]", "[2]"), "changed")
