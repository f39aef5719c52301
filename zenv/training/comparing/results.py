"""What a comparison finds. Every interval is at 95%, and every time leaves out measuring."""

from dataclasses import dataclass
from typing import Any

from zenv.support.results import Result


@dataclass(frozen=True)
class RunPoint(Result):
    """One match of one run."""

    steps: int
    seconds: float
    win_rate: float
    games: int


@dataclass(frozen=True)
class ComparedRun(Result):
    folder: str
    seed: int
    finished: bool
    final: RunPoint
    """Its final match, or else its last measurement."""
    score: float | None
    curve: list[RunPoint]


@dataclass(frozen=True)
class BandPoint(Result):
    """The mean of a method's runs, at some steps or seconds."""

    at: float
    win_rate: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class MethodResult(Result):
    """One method in one game. Its numbers are means of its runs' final results."""

    method: str
    win_rate: float
    ci_low: float
    ci_high: float
    score: float | None
    """The win rate, on a scale from `random` (0) to `ppo` (1); None if the game has none."""
    steps: float
    seconds: float
    runs: list[ComparedRun]
    by_steps: list[BandPoint]
    """The learning curve, over the stretch that all of the runs cover."""
    by_seconds: list[BandPoint]


@dataclass(frozen=True)
class Scale(Result):
    """The win rates that score 0 and 1."""

    random: float
    ppo: float


@dataclass(frozen=True)
class GameComparison(Result):
    game: str
    options: dict[str, Any]
    opponent: str | None
    """Whom every run was measured against; None in a co-operative game."""
    scale: Scale | None
    methods: list[MethodResult]
    """Those that have runs of this game."""


@dataclass(frozen=True)
class OverallScore(Result):
    method: str
    iqm: float
    """The interquartile mean of its runs' scores, with each game weighing the same."""
    ci_low: float | None
    """By stratified bootstrap; None if a game has only one run."""
    ci_high: float | None


@dataclass(frozen=True)
class Improvement(Result):
    method: str
    over: str
    probability: float
    """That a run of `method` ends above a run of `over` in the same game. A tie counts half."""
    ci_low: float | None
    """By stratified bootstrap; None if either has only one run of a game."""
    ci_high: float | None
    games: list[str]
    """Those that both have, over which the probability is averaged."""


@dataclass(frozen=True)
class Comparison(Result):
    """What `compare` returns."""

    methods: list[str]
    games: list[GameComparison]
    scored_games: list[str]
    """Those that have a scale and runs of every method. `scores` is over these."""
    scores: list[OverallScore]
    improvements: list[Improvement]
    """For each ordered pair of methods that have a game in common."""
    seed: int
    notes: list[str]
    """What was left out, and what else a reader should know."""
