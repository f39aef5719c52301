import nbformat
import pytest

from tests.docs.tutorials import TUTORIALS, executed

every_tutorial = pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)


def kinds_of_output(notebook):
    return [
        {kind for each in cell.outputs for kind in each.get("data", [each.get("name")])}
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@every_tutorial
def test_it_is_stored_with_small_outputs(path):
    assert all(kinds_of_output(nbformat.read(path, as_version=4))), "run `make tutorials`"
    assert path.stat().st_size < 300_000


@pytest.mark.slow
@every_tutorial
def test_it_runs_and_shows_the_same_kinds_of_output(path):
    assert kinds_of_output(executed(path)) == kinds_of_output(nbformat.read(path, as_version=4))
