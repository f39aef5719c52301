"""Repeating a case, and judging how often its claims were right."""

import itertools
import time
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from scipy import stats

LEAST_COVERAGE = 0.93
LEAST_RIGHT_VERDICTS = 0.95
SIGNIFICANCE = 0.005
"""A figure that is right just often enough fails with at most this chance."""
DOUBT = 0.2
MORE_REPEATS = 3
SEEDS_PER_REPEAT = 100  # groups of runs use consecutive seeds. Seed 0 is for the truths


class Figure(NamedTuple):
    """One interval or verdict of a result."""

    row: str
    """What kind of figure it is, as the printed table says."""
    method: str
    """The table's column: `counted`, `solver` or `network`."""
    name: str
    """It tells the figures of one case apart."""
    target: float = LEAST_COVERAGE


class Claim(NamedTuple):
    figure: Figure
    is_right: bool


class Case(Protocol):
    """A frozen dataclass, whose `repr` is its name."""

    def claims(self, seed: int) -> Iterable[Claim]:
        """Measure once, and hold every figure of the result against the truth."""


class Finding(NamedTuple):
    case: str
    figure: Figure
    right: int
    repeats: int

    @property
    def share(self):
        return self.right / self.repeats

    @property
    def p_value(self):
        """The chance of so few right, if it were right just often enough."""
        return stats.binom.cdf(self.right, self.repeats, self.figure.target)

    @property
    def fails(self):
        return self.p_value < SIGNIFICANCE

    def __str__(self):
        row, method, name, _ = self.figure
        return f"{self.share:.1%} of {self.repeats}: {row}, {method}, {name}, in {self.case}"


def covers(row, method, name, estimate, truth):
    """`estimate` is anything with a `ci_low` and a `ci_high`."""
    return Claim(Figure(row, method, name), estimate.ci_low <= truth <= estimate.ci_high)


def rate_claims(row, name, found, truth, method):
    """For a result with a win rate and a score: as counted, and as adjusted by `method`."""
    for column, result in ("counted", found), (method, found.adjusted):
        if result:
            yield covers(row, column, f"{name} wins", result.rates.win_rate, truth.win_rate)
            yield covers(row, column, f"{name} score", result.rates.score, truth.score)


def repeat(case, repeats, seed=0):
    """A `Finding` for each of the case's figures, and the CPU seconds that it took.

    Among thousands of figures, some fall short by chance. So if a p-value is under `DOUBT`, the
    case is repeated `MORE_REPEATS` times as often again, and all its repeats count.
    """
    began = time.process_time()
    first = (1 + seed) << 56 | zlib.crc32(repr(case).encode()) << 24  # no two cases share deals
    seeds = itertools.count(first, SEEDS_PER_REPEAT)
    made = Counter()
    right = Counter()
    for count in repeats, MORE_REPEATS * repeats:
        for own_seed in itertools.islice(seeds, count):
            for claim in case.claims(own_seed):
                made[claim.figure] += 1
                right[claim.figure] += bool(claim.is_right)
        findings = [Finding(repr(case), figure, right[figure], made[figure]) for figure in made]
        if all(finding.p_value >= DOUBT for finding in findings):
            break
    return findings, time.process_time() - began
