"""Games that a release stored as won by a bomb before the first attack."""

import datetime
import json
import shutil

import pytest

import zenv
from tests.conftest import ROOT
from zenv.arena.replay import Replay
from zenv.games.village import GAME
from zenv.ui.challenge_store import FILE_NAME, ChallengeStore

REPLAY = ROOT / "tests/samples/replay-v1-early-bomb.json"
STORE = ROOT / "tests/samples/challenge-v1-early-bomb.sqlite"
DAY = datetime.date(2027, 9, 17)
LINE = "Recorded as won, by a rule since corrected: a bomb cannot win before the first attack"


def test_the_replay_opens_whole_and_is_saved_as_it_was(cli):
    replay = Replay.read(REPLAY)
    assert (len(replay.actions), replay.correction) == (5, LINE)
    assert not replay.view(5).attacked
    assert replay.to_json() == REPLAY.read_text()
    assert LINE in replay.show().captions[-1]
    assert LINE not in repr(replay.show(0, 4))

    status, printed, _ = cli("replay", REPLAY, "--all")
    assert (status, printed.count(LINE)) == (0, 1)
    assert "The game cannot be won before the first attack." in printed


def test_its_review_says_so_and_counts_no_win():
    review = zenv.review_replay(REPLAY, rollouts=100)
    assert LINE in str(review)
    assert (review.moves, review.ending, review.winners) == (5, "running", [])
    assert review.seats[0].win_chances[-1] < 0.9


@pytest.mark.parametrize(
    "change",
    [
        {"actions": ["draw-b", "draw-b", "bank", "draw-a"]},
        {"actions": ["draw-b", "draw-b", "bank", "draw-a", "done"]},
        {"actions": ["draw-b", "draw-b", "bank", "draw-a", "detonate-8"]},
        {"winners": []},
    ],
)
def test_no_other_false_win_is_accepted(change):
    text = json.dumps(json.loads(REPLAY.read_text()) | change)
    with pytest.raises(zenv.ZenvError, match="damaged"):
        Replay.parse(text, "changed")


def test_the_same_moves_without_the_win_are_an_unfinished_game():
    text = json.dumps(json.loads(REPLAY.read_text()) | {"ending": "running", "winners": []})
    assert Replay.parse(text, "changed").correction is None


def test_the_challenge_keeps_the_day_and_its_streak(tmp_path):
    shutil.copy(STORE, tmp_path / FILE_NAME)
    store = ChallengeStore(tmp_path, lambda: DAY + datetime.timedelta(1))
    with pytest.raises(zenv.ZenvError, match="this game is over"):
        store.play("terminal", GAME, DAY, 5, "draw-a")

    standing = store.standing("terminal", GAME)
    assert (standing.streak, [attempt.won for attempt in standing.history]) == (3, [True] * 3)
    live = store.resume("terminal", GAME, DAY)
    assert live.result() == {"ending": "won", "winners": [0], "text": LINE}
    assert live.replay().to_json() == REPLAY.read_text()
    assert store.resume("terminal", GAME, DAY - datetime.timedelta(1)).replay().correction is None
