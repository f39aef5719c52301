import os
import re
from pathlib import Path

import pytest

import zenv.engine
from zenv import ZenvError
from zenv.engine import compiled
from zenv.engine._numba import code_cache, jit
from zenv.engine.state import record_dtype
from zenv.support.locations import cache_folder

TINY_GAME = """
from typing import Annotated
from zenv.engine import Between, Field, Game, Options, compiled
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup

class TinyOptions(Options):
    players: Annotated[int, Between(2, 2)] = 2

@compiled
def first_actor():
    return {actor}

@compiled
def start(s):
    s.actor = first_actor()

@compiled
def legal(s, mask):
    mask[0] = True

game = Game(name="tiny", title="", summary="", options=TinyOptions, state=[], actions=["go"],
            start=start, legal=legal, apply=start, view=[Field("x", "")], observe=start)
batch = Batch.dealt(Setup(game), game_keys(0, 0))
print(batch.states["actor"][0], sum(batch.setup.kernels.deal.stats.cache_hits.values()))
"""


@pytest.fixture
def run_tiny(python, tmp_path):
    """Runs Python with a cache of its own. The tiny game prints its actor and its cache hits."""
    cache = str(tmp_path / "cache")
    return lambda *arguments: python("-B", *arguments, cwd=tmp_path, ZENV_CACHE_DIR=cache).split()


@pytest.mark.slow
def test_a_game_is_compiled_again_after_a_full_disk_a_damaged_cache_or_an_edit(run_tiny, tmp_path):
    def actor_and_cache_hits(actor, first=""):
        (tmp_path / "tiny.py").write_text(TINY_GAME.format(actor=actor))
        return run_tiny("-c", f"{first}\nimport tiny")

    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (2000, 2000))"
    assert actor_and_cache_hits(0, full_disk) == ["0", "0"]
    assert actor_and_cache_hits(0) == ["0", "0"]
    for code in tmp_path.rglob("*.nbc"):  # still a pickle, but no longer machine code
        data = code.read_bytes()
        code.write_bytes(data[:1000] + bytes(500) + data[1500:])
    assert actor_and_cache_hits(0) == ["0", "0"]
    for code in tmp_path.rglob("*.nbc"):
        code.write_bytes(b"")
    assert actor_and_cache_hits(0) == ["0", "0"]
    assert actor_and_cache_hits(0) == ["0", "1"]
    assert actor_and_cache_hits(1) == ["1", "0"]


@pytest.mark.slow
def test_one_games_text_runs_from_any_folder_and_under_any_module_name(run_tiny, tmp_path):
    (tmp_path / "copy").mkdir()
    for file in ("tiny.py", "copy/tiny.py"):
        (tmp_path / file).write_text(TINY_GAME.format(actor=1))
    for start in (
        ("-m", "zenv", "--load", "tiny.py", "list"),
        ("-m", "zenv", "--load", "copy/tiny.py", "list"),
        ("-c", "import tiny"),
        ("copy/tiny.py",),
    ):
        assert run_tiny(*start)[:2] == ["1", "0"]
        assert run_tiny(*start)[:2] == ["1", "1"]


@pytest.mark.slow
def test_a_game_is_compiled_again_after_an_edit_to_a_module_that_it_imports(run_tiny, tmp_path):
    (tmp_path / "tiny.py").write_text("import os, seats" + TINY_GAME.format(actor="seats.FIRST"))
    (tmp_path / "seats.py").write_text("from house.rules import FIRST")
    (tmp_path / "house").mkdir()
    for actor in "01":
        (tmp_path / "house/rules.py").write_text(f"FIRST = {actor}")
        assert run_tiny("tiny.py") == [actor, "0"]
    (tmp_path / "unrelated.py").write_text("FIRST = 0")
    assert run_tiny("tiny.py") == ["1", "1"]


def test_every_engine_file_with_compiled_code_is_in_the_digest_or_is_a_template():
    for file in Path(zenv.engine.__file__).parent.rglob("*.py"):
        text = file.read_text("utf-8")
        if re.search(r"^@(compiled|inlined|overload|lowered)\b", text, re.MULTILINE):
            assert file in jit.COMPILED_FILES or "\n@kernel" in text, file


def test_old_digests_are_pruned(tmp_path, monkeypatch):
    monkeypatch.setenv("ZENV_CACHE_DIR", str(tmp_path))
    for name in ("gone-0123456789ab", "not-ours"):
        (tmp_path / "code" / name).mkdir(parents=True)
        os.utime(tmp_path / "code" / name, (0, 0))
    code_cache.folder_for("other", "0" * 12)
    for number in range(5):
        folder = code_cache.folder_for("game", f"{number:012}")
        os.utime(folder, (folder.stat().st_mtime - 100 + number,) * 2)
    kept = ["not-ours", f"other-{0:012}", *(f"game-{number:012}" for number in (2, 3, 4))]
    assert {folder.name for folder in (tmp_path / "code").iterdir()} == set(kept)


def test_a_private_part_of_numba_that_has_gone_is_an_error():
    with pytest.raises(ImportError, match="'_unique_ids', which Numba"):
        code_cache.patch(object(), "_unique_ids", None)


def test_a_cache_that_cannot_be_written_is_replaced_by_a_private_one(tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("ZENV_CACHE_DIR", str(tmp_path / "a-file"))
    folder = cache_folder("code")
    assert folder.is_dir()
    assert not folder.is_relative_to(tmp_path)


def test_a_field_that_numpy_would_shadow_is_refused():
    with pytest.raises(ZenvError, match="'round'"):
        record_dtype([("round", "i4")])


@pytest.mark.slow
def test_the_environments_import_nothing_heavy(python):
    script = """
import sys, gymnasium
for name in ("ZombieDice", "UndeadDice", "Village"):
    gymnasium.make(f"zenv:zenv/{name}-v0").reset()
    gymnasium.make_vec(f"zenv/{name}-v0", 2).reset()
print(*{"torch", "matplotlib", "fastapi", "optuna", "ray", "minari"} & set(sys.modules))
"""
    assert python("-c", script).strip() == ""


@compiled
def is_even(number):
    if number == 0:
        return True
    return is_odd(number - 1)


@compiled
def is_odd(number):
    if number == 0:
        return False
    return is_even(number - 1)


@compiled
def count_evens(first, second):
    return is_even(first) + is_even(second)


def test_compiled_functions_may_call_each_other():
    assert count_evens(6, 7) == 1
