import math
import re

import pytest

from tests.conftest import ROOT


@pytest.mark.slow
def test_it_really_learns_and_ends_in_a_comparison(python, tmp_path):
    """It stops at any illegal move, so finishing at all shows that it used the masks."""
    printed = python(ROOT / "examples/masked_dqn.py", 60_000, 1, cwd=tmp_path, OMP_NUM_THREADS="1")
    rate = float(re.search(r"won ([\d.]+)%", printed)[1]) / 100
    assert rate > 0.5 + 4 * math.sqrt(0.25 / 50_000)  # better than its opponent
    assert re.findall(r"(?m)^(\w+) scores", printed) == ["baseline", "dqn"]
    assert "Overall score" in (tmp_path / "comparison.html").read_text()


@pytest.mark.slow
def test_it_runs_the_five_tasks(python, tmp_path):
    example = (ROOT / "examples/masked_dqn.py").read_text().replace("games=50_000", "games=500")
    (tmp_path / "dqn.py").write_text(example.replace('"dqn", seed,', '"dqn", seed, games=100,'))
    printed = python("dqn.py", 512, 1, "tasks", cwd=tmp_path, OMP_NUM_THREADS="1")
    assert re.findall(r"(?m)^(\w+) scores", printed) == ["untuned", "tuned", "dqn"]
    page = (tmp_path / "comparison.html").read_text()
    assert page.count("Task ") == 5
    assert "not like for like" not in page
