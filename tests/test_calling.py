"""What all public functions share: progress bars, and the traceback of a user's mistake."""

import traceback

import pytest

import zenv
from tests.conftest import ROOT

GAME = "zombie-dice"
MISTAKES = {
    "agent": lambda: zenv.evaluate(GAME, "heuristc"),
    "option": lambda: zenv.tournament(GAME, ["random", "greedy"], playres=3),
    "nested": lambda: zenv.sweep(GAME, "random", {"players": [2, 99]}),
    "solver": lambda: zenv.solve("village"),
    "file": lambda: zenv.review_replay("no-such-replay.json"),
    "progress": lambda: zenv.evaluate(GAME, "random", progress="yes"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_users_mistake_shows_their_line_and_at_most_one_frame_of_zenv(mistake):
    with pytest.raises(zenv.ZenvError) as raised:
        MISTAKES[mistake]()
    text = "".join(traceback.format_exception(raised.value))
    assert f'"{mistake}": lambda: ' in text
    assert text.count(f'File "{ROOT / "zenv"}') == 1


def test_a_bots_own_exception_keeps_its_traceback():
    def bot(view):
        return 1 // (view.turn_brains - view.turn_brains)

    with pytest.raises(zenv.AgentError) as raised:
        zenv.evaluate(GAME, bot, 10)
    text = "".join(traceback.format_exception(raised.value))
    assert "return 1 // (view.turn_brains" in text
    assert text.count(f'File "{ROOT / "zenv"}') <= 3


def test_a_script_shows_progress_only_when_it_asks(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    zenv.evaluate(GAME, "random", 10)
    assert capsys.readouterr() == ("", "")
    zenv.evaluate(GAME, "random", 10, progress=True)
    out, err = capsys.readouterr()
    assert (out, "playing" in err) == ("", True)
