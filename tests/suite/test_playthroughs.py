"""Everything that a game's id promises is as it was recorded."""

import pytest
from numba.core.codegen import get_host_cpu_features

from tests.suite import FOLDER, every_game
from tests.suite.playthrough import transcript, vector_checksum


@every_game
def test_the_playthrough_matches_its_recording(game):
    assert transcript(game) == (FOLDER / f"{game}.playthrough.txt").read_text("utf-8")


@pytest.mark.slow
@every_game
def test_the_playthrough_matches_its_recording_without_the_jit(game, python):
    arguments = "-W", "error::RuntimeWarning", "-m", "tests.suite.playthrough", game
    played = python(*arguments, NUMBA_DISABLE_JIT="1", PYTHONUTF8="1")
    assert played == (FOLDER / f"{game}.playthrough.txt").read_text("utf-8")


@pytest.mark.skipif("+avx2" not in get_host_cpu_features(), reason="needs x86 with AVX2")
@pytest.mark.slow
def test_the_game_with_the_most_vector_code_plays_alike_without_avx512(python):
    """Only the kernels that contain vector code are compiled again for the other processor."""
    script = "from tests.suite.playthrough import vector_checksum; print(vector_checksum())"
    played = python("-c", script, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="")
    assert played.strip() == vector_checksum()
