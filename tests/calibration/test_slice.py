"""A seeded slice of the calibration suite, and proof that it notices a fault."""

import pytest

from tests.calibration import cases, command
from tests.calibration.cases import CASES, ERRATIC, LEARNERS, STEADY, field, pairs
from tests.calibration.checking import repeat
from tests.calibration.comparisons import Comparison
from tests.calibration.groups import Groups
from tests.calibration.matches import Fixed, Precision, Sweep, UntilDecided
from tests.calibration.settings import CO_OP, CO_OP_DRAWING, THREE_SHARING, TWO_DRAWING
from tests.calibration.tournaments import Tournament
from zenv.arena import stopping
from zenv.stats import means

pytestmark = pytest.mark.slow

EQUAL, WEAK, _, FORFEITING = pairs("network")
_, _, BLUNDERING, _ = pairs("solver")

SLICE = {
    Fixed(TWO_DRAWING, BLUNDERING, "solver", 24): 400,
    Fixed(THREE_SHARING, FORFEITING, "network", 24): 300,
    Fixed(CO_OP_DRAWING, WEAK, "network", 24): 400,
    Precision(THREE_SHARING, FORFEITING, "network", 10_000, 0.07): 50,
    UntilDecided(TWO_DRAWING, BLUNDERING, "solver", 500): 50,
    UntilDecided(CO_OP_DRAWING, EQUAL, "counted", 500): 100,
    Tournament(CO_OP, field("solver"), "solver", 24): 100,
    Tournament(TWO_DRAWING, field("counted"), "counted", 240): 100,
    Groups(CO_OP, (STEADY, ERRATIC), (2, 2), "solver", 200): 200,
    Sweep(CO_OP, ("keep-4", "sloppy-900"), 12): 300,
    Comparison(("zombie-dice",), LEARNERS, (3, 3)): 200,
}


def failures(case, repeats):
    findings, _ = repeat(case, repeats)
    assert findings
    return [str(finding) for finding in findings if finding.fails]


@pytest.mark.parametrize("case", SLICE, ids=lambda case: type(case).__name__)
def test_every_figure_is_right_often_enough(case):
    assert case in CASES
    assert failures(case, SLICE[case]) == []


def test_it_notices_an_interval_that_allows_for_no_unseen_blunder(monkeypatch):
    monkeypatch.setattr(means, "UNSEEN_EVENTS", 0.01)
    assert failures(Fixed(TWO_DRAWING, BLUNDERING, "solver", 24), 30)


def test_it_notices_verdicts_that_are_too_bold(monkeypatch):
    monkeypatch.setattr(stopping, "COUNTED_ERROR_RATE", 1.9)
    found = failures(UntilDecided(TWO_DRAWING, BLUNDERING, "counted", 500), 20)
    assert any("verdicts" in failure for failure in found)


def test_the_command_prints_the_table(capsys):
    words = "Fixed", "co-op-drawing", cases.WEAK, "counted", "games=24"
    assert command.main([*words, "--jobs", "1"]) == 0
    assert "| match: differences | " in capsys.readouterr().out
