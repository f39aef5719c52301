"""No writer loses work, or writes what its reader would refuse."""

import dataclasses

import numpy as np
import pytest

from zenv import ZenvError
from zenv.arena import replay
from zenv.engine.setup import Setup
from zenv.support import tensors
from zenv.support.documents import read_yaml, write_yaml
from zenv.support.writing import write


@pytest.mark.parametrize(
    ("size", "description", "cause"),
    [(2000, {}, "reads up to 1,000"), (990, {}, "reads up to 1,000"), (1, np.nan, "not a finite")],
)
def test_tensors_that_could_not_be_read_back_are_not_written(
    tmp_path, monkeypatch, size, description, cause
):
    monkeypatch.setattr(tensors, "MAX_BYTES", 1000)
    tensors.write_tensors(path := tmp_path / "t", {"a": np.ones(1)}, "old")
    with pytest.raises(ZenvError, match=cause):
        tensors.write_tensors(path, {"a": np.ones(size, np.uint8)}, description)
    assert tensors.read_tensors(path, "table")[1] == "old"


@pytest.mark.parametrize("data", [list(range(20_001)), "x" * 2**20], ids=["values", "bytes"])
def test_yaml_that_could_not_be_read_back_is_not_written(tmp_path, data):
    write_yaml(path := tmp_path / "config.yaml", "old")
    with pytest.raises(ZenvError, match="cannot write"):
        write_yaml(path, data)
    assert read_yaml(path) == "old"


@pytest.mark.parametrize(
    "change", [{"seed": 2**300}, {"names": ["a"]}, {"names": ["a", "\x1b"]}, {"actions": [-1]}]
)
def test_a_replay_that_could_not_be_read_back_is_not_written(tmp_path, change):
    sound = replay.Replay(Setup("zombie-dice"), 0, 0, ["a", "b"], [0])
    sound.save(path := tmp_path / "game.json")
    with pytest.raises(ZenvError):
        dataclasses.replace(sound, **change).save(path)
    assert replay.Replay.read(path) == sound


def test_a_name_can_be_claimed_only_once(tmp_path):
    write(path := tmp_path / "a", "first", overwrite=False)
    with pytest.raises(ZenvError, match="exists"):
        write(path, "second", overwrite=False)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["first"]
