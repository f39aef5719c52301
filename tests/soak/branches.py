"""Which branches of the references a piece of work takes, measured by coverage.py."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path


class Branches:
    """Measures the functions of some modules. The rest of a module ran when it was imported."""

    def __init__(self, *modules):
        import coverage  # here, so that the quick tests run without it

        files = [module.__file__ for module in modules]
        self._coverage = coverage.Coverage(
            data_file=None, config_file=False, branch=True, include=files
        )
        self._files = files

    @contextmanager
    def measuring(self):
        with self._coverage.collect():
            yield

    def missed(self):
        """A line of text for each function that has a line or a branch which was never taken."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "coverage.json"
            self._coverage.json_report(self._files, outfile=str(path))
            files = json.loads(path.read_text("utf-8"))["files"]
        return [
            f"{file}, {name}: lines {part['missing_lines']}, branches {part['missing_branches']}"
            for file, report in files.items()
            for name, part in report["functions"].items()
            if name and (part["missing_lines"] or part["missing_branches"])
        ]
