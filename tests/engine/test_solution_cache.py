import numpy as np
import pytest

from zenv.engine.solution_cache import COPIES_KEPT, cached_solution
from zenv.support.tensors import read_tensors


@pytest.fixture
def recall(tmp_path, monkeypatch):
    """Returns how many times the game has been solved, as the solution itself says."""
    monkeypatch.setenv("ZENV_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "rules.py").write_text("first")
    counts = iter(range(1, 100))

    def recall(name="game"):
        return cached_solution(name, tmp_path, lambda: {"n": np.full(64, next(counts))})["n"][-1]

    return recall


def test_solutions_are_solved_once_for_each_name(recall):
    assert [recall(), recall(), recall("other"), recall()] == [1, 1, 2, 1]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-8] + b"\7" * 8]
)
def test_damaged_solutions_are_rebuilt(recall, tmp_path, damage):
    recall()
    (file,) = (tmp_path / "cache" / "solved").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [recall(), recall()] == [2, 2]


def test_an_edit_makes_solutions_stale_and_old_ones_do_not_pile_up(recall, tmp_path):
    for edit in range(1, 7):
        (tmp_path / "rules.py").write_text(str(edit))
        assert recall() == edit
    assert len(list((tmp_path / "cache" / "solved").iterdir())) == COPIES_KEPT


def test_an_array_whose_shape_has_changed_is_solved_again(tmp_path, monkeypatch):
    monkeypatch.setenv("ZENV_CACHE_DIR", str(tmp_path))
    arrays = {"lookup": np.zeros((2, 3))}
    cached_solution("shaped", tmp_path, lambda: arrays)
    (file,) = tmp_path.glob("solved/shaped.*")
    file.write_bytes(file.read_bytes().replace(b'"shape":[2,3]', b'"shape":[3,2]'))
    assert read_tensors(file, "solution")[0]["lookup"].shape == (3, 2)
    assert cached_solution("shaped", tmp_path, lambda: arrays)["lookup"].shape == (2, 3)
