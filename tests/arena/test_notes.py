import csv
import io
import json

import pytest

import zenv
from tests.conftest import ROOT
from zenv.arena.replay import Replay

NASTY = "=1+1 <script>alert(1)</script> [bold]\x1b[2J\nsecond line"
SAMPLE = ROOT / "tests/samples/replay-v2.json"


def reckless(view):
    return "roll", NASTY


def recorded(folder, game, agents, **options):
    zenv.evaluate(game, agents, 2, record=folder, **options)
    return folder / "game-00000.json"


def test_a_replay_has_one_note_for_each_move(tmp_path):
    def bot(view):
        return view.legal_actions[0], view.text

    replay = Replay.read(recorded(tmp_path, "undead-dice", [bot, "random"]))
    texts = [replay.view(move).text for move in range(len(replay.actions))]
    assert replay.notes == [text if "You are Player 0" in text else None for text in texts]


def test_replays_of_both_versions_open_and_keep_their_version():
    old = Replay.read(ROOT / "tests/samples/replay-v1.json")
    assert old.notes == [None] * len(old.actions)
    assert json.loads(old.to_json())["version"] == 1
    assert "One shotgun is no reason to stop." in Replay.read(SAMPLE).notes
    assert Replay.read(SAMPLE).to_json() == SAMPLE.read_text()


def test_a_note_stays_text(tmp_path, cli):
    path = recorded(tmp_path, "zombie-dice", [reckless, "heuristic"])
    review = zenv.review_replay(path)
    assert review.seats[0].mistakes[0].note == NASTY
    for printed in (cli("replay", path, "--all")[1], str(review)):
        assert r"Note from reckless: =1+1 <script>alert(1)</script> [bold]\x1b[2J" in printed
        assert "\x1b" not in printed
        assert "\nsecond line" not in printed
    for page in (review.to_html(), Replay.read(path).show(0, 2)._repr_html_()):
        assert "alert(1)" in page
        assert "<script>alert" not in page
    mistakes = list(csv.DictReader(io.StringIO(review.tables()[1].to_csv())))
    assert mistakes[0]["note"].startswith("'=1+1")


def test_a_long_note_is_cut_and_one_that_is_no_text_is_an_error(tmp_path):
    path = recorded(tmp_path, "zombie-dice", lambda view: ("stop", "\ud83d" + "x" * 20_000))
    assert Replay.read(path).notes[0] == "?" + "x" * 9998 + "…"
    with pytest.raises(zenv.AgentError, match="no text"):
        zenv.evaluate("zombie-dice", lambda view: ("stop", 5), 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda notes: notes[1:], "notes: there are"),
        (lambda notes: ["x" * 10_001, *notes[1:]], "move 1 is over 10,000"),
        (lambda notes: [7, *notes[1:]], "notes"),
    ],
)
def test_a_file_with_bad_notes_is_refused(change, cause):
    data = json.loads(SAMPLE.read_text())
    with pytest.raises(zenv.ZenvError, match=cause):
        Replay.parse(json.dumps({**data, "notes": change(data["notes"])}), "file")


def test_a_move_with_a_note_is_played_outside_matches_too():
    agent = zenv.load_agent(reckless, "zombie-dice")
    view = zenv.Simulator("zombie-dice", seed=0).view()
    assert view.action_names[agent(view)] == "roll"
