"""Everything that a game's id promises is as it was recorded."""

from tests.suite import FOLDER, every_game
from tests.suite.playthrough import transcript


@every_game
def test_the_recorded_playthrough(game):
    assert transcript(game) == (FOLDER / f"{game}.playthrough.txt").read_text("utf-8")


@every_game
def test_the_recorded_playthrough_without_the_jit(game, python):
    arguments = "-W", "error::RuntimeWarning", "-m", "tests.suite.playthrough", game
    played = python(*arguments, NUMBA_DISABLE_JIT="1", PYTHONUTF8="1")
    assert played == (FOLDER / f"{game}.playthrough.txt").read_text("utf-8")
