"""Runs the tutorials. `make tutorials` stores their outputs, and a test checks that they run."""

import sys
import tempfile

import nbformat
from nbclient import NotebookClient

from tests.docs.tables import ROOT

TUTORIALS = sorted(ROOT.glob("docs/tutorials/*.ipynb"))


def executed(path):
    """The notebook with new outputs, less the finished progress bars and notices of compiling."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, timeout=900, record_timing=False, resources=resources).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [each for each in cell.outputs if not is_transient(each)]
    return notebook


def is_transient(output):
    return output.get("data") == {"text/plain": ""} or output.get("text", "").startswith("zenv: ")


if __name__ == "__main__":
    for path in TUTORIALS:
        if all(word in path.name for word in sys.argv[1:]):
            nbformat.write(executed(path), path)
