import pytest

from zenv import ZenvError, files
from zenv.engine.state import record_dtype

TINY_GAME = """
from typing import Annotated
import zenv
from zenv.checking import Between
from zenv.engine import Field, Game, Options, compiled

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
simulator = zenv.Simulator(game)
print(simulator.actors()[0], sum(simulator._batch.setup.kernels.deal.stats.cache_hits.values()))
"""


def test_a_game_is_compiled_once_and_again_after_an_edit(python, tmp_path):
    def actor_and_cache_hits(actor):
        (tmp_path / "tiny.py").write_text(TINY_GAME.format(actor=actor))
        return python(tmp_path / "tiny.py", ZENV_CACHE_DIR=str(tmp_path / "cache")).split()

    assert actor_and_cache_hits(0) == ["0", "0"]
    assert actor_and_cache_hits(0) == ["0", "1"]
    assert actor_and_cache_hits(1) == ["1", "0"]


def test_a_cache_that_cannot_be_written_is_replaced_by_a_private_one(tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("ZENV_CACHE_DIR", str(tmp_path / "a-file"))
    folder = files.cache_folder("code")
    assert folder.is_dir()
    assert not folder.is_relative_to(tmp_path)


def test_a_field_that_numpy_would_shadow_is_refused():
    with pytest.raises(ZenvError, match="'round'"):
        record_dtype([("round", "i4")])


def test_the_environments_import_nothing_heavy(python):
    script = """
import sys, gymnasium
for name in ("ZombieDice", "UndeadDice", "Village"):
    gymnasium.make(f"zenv:zenv/{name}-v0").reset()
    gymnasium.make_vec(f"zenv/{name}-v0", 2).reset()
print(*{"torch", "matplotlib", "fastapi", "optuna", "ray", "minari"} & set(sys.modules))
"""
    assert python("-c", script).strip() == ""
