"""Measure how often each interval and verdict is right, on all cores."""

import argparse
from collections import defaultdict

import joblib
from rich.console import Console
from rich.progress import track

from tests.calibration.cases import CASES
from tests.calibration.checking import repeat

METHODS = "counted", "solver", "network"
SHOWN_LOWEST = 5


def main(arguments=None):
    """Returns the exit status, which is 1 if any figure is right too seldom."""
    settings = _parse(arguments)
    names = [repr(case) for case in CASES if all(word in repr(case) for word in settings.only)]
    parallel = joblib.Parallel(settings.jobs, return_as="generator")
    results = parallel(joblib.delayed(_run)(name, settings.seed, settings.times) for name in names)
    findings = []
    seconds = 0.0
    for own, own_seconds in track(results, "calibrating", len(names), console=Console(stderr=True)):
        findings += own
        seconds += own_seconds

    print(table(findings), end="\n\n")
    print(f"{len(findings):,} figures of {len(names):,} cases, in {seconds:,.0f} s of CPU.")
    print("The lowest:", *sorted(findings, key=lambda each: each.share)[:SHOWN_LOWEST], sep="\n")
    failures = [finding for finding in findings if finding.fails]
    for failure in failures:
        print(f"Right too seldom, {failure}")
    return 1 if failures else 0


def table(findings):
    """In Markdown. A cell has the mean share of its figures that were right, and the lowest."""
    shares = defaultdict(list)
    for finding in findings:
        shares[finding.figure.row, finding.figure.method].append(finding.share)

    def cell(row, method):
        own = shares.get((row, method))
        return f"{sum(own) / len(own):.1%} ({min(own):.1%})" if own else ""

    rows = list(dict.fromkeys(row for row, _ in shares))
    commands = list(dict.fromkeys(row.split(":")[0] for row in rows))
    rows.sort(key=lambda row: commands.index(row.split(":")[0]))
    lines = [["figures", *METHODS], ["---"] * (1 + len(METHODS))]
    lines += [[row, *(cell(row, method) for method in METHODS)] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _run(name, seed, times):
    """A worker finds the case by its name, since a game that is not registered does not pickle."""
    case = next(case for case in CASES if repr(case) == name)
    return repeat(case, times * CASES[case], seed)


def _parse(arguments):
    parser = argparse.ArgumentParser(prog="python -m tests.calibration", description=__doc__)
    parser.add_argument("only", nargs="*", help="words that a case's name must have")
    parser.add_argument("--seed", type=int, default=1, help="the slice in the tests has 0")
    parser.add_argument("--times", type=int, default=1, help="multiplies each case's repeats")
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count(), help="processes")
    settings = parser.parse_args(arguments)
    if not any(all(word in repr(case) for word in settings.only) for case in CASES):
        parser.error(f"no case has {' and '.join(settings.only)} in its name")
    return settings
