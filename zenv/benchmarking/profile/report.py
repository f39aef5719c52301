"""What a profile finds, and the one table and picture that show several side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from zenv.reports import plots
from zenv.reports.parts import Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table
from zenv.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Profile(Result):
    """What kind of problem an environment is. A figure that does not apply is None."""

    name: str
    episodes: int
    """Of random play, from which the figures up to `random_return` come."""
    episode_length: Estimate
    """In the learner's steps."""
    legal_actions: Estimate | None
    """At a step, on average. None if actions are not discrete."""
    forced_moves: Estimate | None
    """The share of steps with just one legal action."""
    observation_size: int | None
    """How many numbers an observation has. None if that varies."""
    rewarded_steps: Estimate
    """The share of steps whose reward is not 0."""
    random_return: Estimate
    difference: float | None
    """In the mean return; or in a game of zenv's, in the score."""
    episodes_needed: Estimate | None
    """For each of two agents, to see that difference four times in five at the 5% level. It goes by
    the variance of random play; or in a game of zenv's, by that of its best player."""
    first_seat_advantage: Estimate | None = None
    """Its score less an even share, when the best player has all seats."""
    luck_share: Estimate | None = None
    """The share of the variance in that player's wins that luck adjustment traces to chance."""
    scores: dict[str, Estimate] = field(default_factory=dict)
    """Of `random`, of `heuristic` or the default opponent, and of the best known player."""

    def _report(self) -> Iterator[Part]:
        yield from profile_parts([self])


class _Figure(NamedTuple):
    label: str
    field: str
    is_percentage: bool = False


_FIGURES = (
    _Figure("steps in an episode", "episode_length"),
    _Figure("legal actions", "legal_actions"),
    _Figure("forced moves", "forced_moves", is_percentage=True),
    _Figure("numbers observed", "observation_size"),
    _Figure("steps with a reward", "rewarded_steps", is_percentage=True),
    _Figure("random play's return", "random_return"),
    _Figure("a difference of", "difference"),
    _Figure("episodes to see it", "episodes_needed"),
    _Figure("first seat's advantage", "first_seat_advantage", is_percentage=True),
    _Figure("variance that is luck", "luck_share", is_percentage=True),
)


class _Line(NamedTuple):
    """One figure of one profile."""

    label: str
    value: Estimate | float
    is_percentage: bool


def _lines(profile: Profile) -> list[_Line]:
    lines = [
        _Line(each.label, getattr(profile, each.field), each.is_percentage) for each in _FIGURES
    ]
    lines += [_Line(f"{name} scores", score, True) for name, score in profile.scores.items()]
    return [line for line in lines if line.value is not None]


def profile_parts(profiles: Sequence[Profile]) -> Iterator[Part]:
    rows = []
    for profile in profiles:
        for number, line in enumerate(_lines(profile)):
            row = {"name": profile.name, "figure": line.label, "value": line.value}
            if isinstance(line.value, Estimate):
                row |= vars(line.value)
            rows.append(row | {"is_first": number == 0, "is_percentage": line.is_percentage})
    columns = [
        Column("", "name", lambda row: row["name"] if row["is_first"] else "", is_text=True),
        Column.text("figure", "figure"),
        Column("value", "value", lambda row: _shown(row, "value")),
        Column(
            "95% interval",
            "ci_low",
            lambda row: f"{_shown(row, 'ci_low')} to {_shown(row, 'ci_high')}",
        ),
    ]
    yield Table(rows, columns)
    yield Picture(lambda: _plot(profiles), "Each figure of each environment, with its interval")


def _shown(row: dict, key: str) -> str:
    """A number to the second digit of its interval's width, with three decimals at most."""
    if row["is_percentage"]:
        return f"{row[key]:z.2%}"
    width = row.get("ci_high", 0) - row.get("ci_low", 0)
    if width == 0:
        return f"{row[key]:,g}"
    decimals = min(max(1 - math.floor(math.log10(width)), 0), 3)
    return f"{row[key]:z,.{decimals}f}"


def _plot(profiles: Sequence[Profile]) -> "Figure":
    """A panel for each figure that has an interval, and a row in it for each environment."""
    by_label: dict[str, dict[int, _Line]] = {}
    for row, profile in enumerate(profiles):
        for line in _lines(profile):
            if isinstance(line.value, Estimate):
                label = line.label
                if line.value is profile.episodes_needed:
                    label = "episodes to see the difference"
                elif line.value is next(reversed(profile.scores.values()), None):
                    label = "the best known player scores"
                by_label.setdefault(label, {})[row] = line
    columns = 3
    rows = math.ceil(len(by_label) / columns)
    figure, panels = plots.figure(rows, columns, (11, rows * (0.9 + 0.22 * len(profiles))))
    names = [plots.label(profile.name) for profile in profiles]
    for number, (label, lines) in enumerate(by_label.items()):
        axes = panels[number]
        for row, line in lines.items():
            assert isinstance(line.value, Estimate)
            colour = plots.COLOURS[row % len(plots.COLOURS)]
            axes.plot([line.value.ci_low, line.value.ci_high], [row, row], "|-", color=colour)
            axes.plot(line.value.value, row, "o", color=colour, ms=4)
        if line.is_percentage:
            plots.as_percent(axes.xaxis)
        axes.set_title(plots.literal(label), loc="left", fontsize=10)
        axes.set_yticks(range(len(names)), names if number % columns == 0 else [])
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.locator_params("x", nbins=5)
    for axes in panels[len(by_label) :]:
        axes.set_visible(False)
    return figure
