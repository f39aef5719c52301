"""What a review of one recorded game finds."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from zenv.analysis.measure import WIN_CHANCE
from zenv.analysis.review.mistakes import ReplayMistake, mistake_columns
from zenv.analysis.review.verdicts import Verdict, points
from zenv.arena.ending_words import DeadEnd
from zenv.engine.phrases import counted
from zenv.errors import ZenvError
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Row, Table, field_values, title
from zenv.stats.estimate import Estimate
from zenv.support.paths import StrPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CHART_COLUMNS = 70
CHART_STEPS = 10  # from a win chance of 0 to one of 1


@dataclass(frozen=True)
class SeatReview(Result):
    """In an exact review, `start + skill + luck == end`. An estimated one leaves those None.

    A seat that was not reviewed has only its name. Where games can be drawn or wins shared, every
    win chance here is an expected score.
    """

    name: str
    given_up: Estimate | None
    """What each move gave up in win chance next to the coach's, summed. It can exceed 1."""
    mistakes: list[ReplayMistake]
    """The costliest first."""
    start: float | None = None
    """The seat's win chance before any die was rolled."""
    skill: float | None = None
    """What the opponent gave up, less what this seat did."""
    luck: float | None = None
    end: float | None = None
    """The seat's score; or its win chance as it stood, in an unfinished game."""
    win_chances: list[float] | None = None
    """After each number of moves, from none to all, if the coach played every seat from there.
    None if there is no chart."""
    without_luck: list[float] | None = None
    """The same, had only the moves changed it: from `start` to `start + skill`, less any part of
    that which came from a forfeit or a cut-off."""
    decisions: int = 0
    """The moves at which it had a choice, up to any dead end."""
    verdict: Verdict | None = None
    """Next to the coach: `worse`, `better`, `same` or `cannot tell`."""
    summary: str | None = None
    """The verdict in sentences, as the report and the browser show it."""


@dataclass(frozen=True)
class ReplayReview(Result):
    """What `review_replay` returns."""

    game: str
    options: dict[str, Any]
    exact: bool
    coach: str
    """Who plays every seat after the move that is being judged."""
    moves: int
    ending: str
    winners: list[int]
    seats: list[SeatReview]
    seed: int | None = None
    """That of an estimated review's rollouts."""
    correction: str | None = None
    """If the replay ends in a win that the rules no longer give, a line that says so."""
    result: str = ""
    """How the game ended, in words."""
    dead_end: DeadEnd | None = None
    """The `move` after which the game could no longer be won, and the `reason`."""
    measure: str = WIN_CHANCE
    """`win chance`; or `expected score`, where games can be drawn or wins shared."""
    method: str = ""
    """How the figures were found, in words."""
    chart_note: str = ""
    """Whose play the win chances assume, or why there are none."""

    def save_chart(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Draw each seat's win chance through the game (PNG, SVG or PDF)."""
        if not self._charted_seats():
            raise ZenvError(self.chart_note)
        plots.save(self._figure(), path, overwrite)

    def _reviewed_seats(self) -> list[SeatReview]:
        return [seat for seat in self.seats if seat.verdict]

    def _charted_seats(self) -> list[SeatReview]:
        return [seat for seat in self.seats if seat.win_chances]

    def _report(self) -> Iterator[Part]:
        heading = title(self.game, self.options)
        yield Heading(f"{heading}: {counted(self.moves, 'move')}. {self.result}.")
        if self.dead_end:
            yield _in_lines(self.dead_end.in_hindsight)
        yield from (_in_lines(seat.summary) for seat in self.seats if seat.summary)
        left_out = [seat.name for seat in self.seats if not seat.verdict]
        if left_out:
            yield f"Not reviewed: {', '.join(left_out)}. See --seat and --all-hands."
        yield self._table_of_seats()
        yield _in_lines(" ".join(self._notes()))
        charted = self._charted_seats()
        if charted and self.moves:
            text = "\n".join(_text_chart(charted[0], self.moves, self.measure))
            yield Picture(self._figure, f"Each seat's {self.measure}, move by move", text)
        yield _in_lines(self.chart_note)
        yield from self._report_mistakes()

    def _notes(self) -> Iterator[str]:
        if not self.exact:
            yield f"Estimated by rollouts of {self.coach}, seed {self.seed}."
        yield self.method
        yield (
            f"Points lost adds up the percentage points of {self.measure} that each move gave up. "
            "Luck can give them back, to be lost again, so the sum can pass 100."
        )

    def _table_of_seats(self) -> Table:
        """A row for each seat: what it gave up, and in an exact review its skill and luck."""
        columns = [
            Column.text("seat", "name"),
            Column("points lost", "given_up", lambda row: points(row["given_up"])),
        ]
        if self.exact:
            columns += [
                Column.percent("start", "start"),
                Column.percent("skill", "skill", sign="+"),
                Column.percent("luck", "luck", sign="+"),
                Column.percent("end", "end"),
            ]
        else:
            columns += [
                Column("95% interval", "given_up_ci_low", _interval_in_points),
                Column.text("verdict", "verdict"),
            ]
        keys = ("name", "given_up", "start", "skill", "luck", "end", "decisions", "verdict")
        rows = [{key: getattr(seat, key) for key in keys} for seat in self._reviewed_seats()]
        return Table(rows, columns)

    def _report_mistakes(self) -> Iterator[Part]:
        """A table of all seats' mistakes, then each one's position, and then any notes."""
        mistakes = [(seat.name, mistake) for seat in self.seats for mistake in seat.mistakes]
        rows = [{"name": name, **field_values(mistake)} for name, mistake in mistakes]
        columns = [
            Column.text("move", "number"),
            Column.text("seat", "name"),
            *mistake_columns(self.exact, self.measure),
        ]
        yield Table(rows, columns)
        for name, mistake in mistakes:
            verdict = f"{name} played {mistake.move}; {mistake.better_move} was better."
            yield Heading(f"Move {mistake.number}: {verdict}")
            yield Preformatted(mistake.position, indent=3)
            if mistake.note:
                lines = f"Note from {name}: {mistake.note}".splitlines()
                yield Preformatted("\n".join(map(textwrap.fill, lines)), indent=3)
        if not self.exact and mistakes:
            yield "Each loss is measured by fresh rollouts, so one can exceed the estimated total."
        for seat in self._reviewed_seats():
            if not seat.mistakes and seat.verdict != Verdict.SAME:
                yield f"No single move of {seat.name} was clearly a mistake."

    def _figure(self) -> "Figure":
        seats = self._charted_seats()
        figure, all_axes = plots.figure(rows=len(seats), size=(8, 2.9 * len(seats)))
        label = self.measure
        if not self.exact:
            label += f" if {plots.label(self.coach)} played on"
        for axes, seat in zip(all_axes, seats, strict=True):
            _plot_seat(axes, seat, label)
            if self.dead_end:
                axes.axvline(self.dead_end.move, color=plots.MUTED, label="no way left to win")
        handles, labels = all_axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=4)
        return figure


def _in_lines(paragraph: str) -> str:
    """With a line for each sentence, since a report's text is not wrapped."""
    return paragraph.replace(". ", ".\n")


def _interval_in_points(row: Row) -> str:
    return f"{points(row['given_up_ci_low'])} to {points(row['given_up_ci_high'])}"


def _text_chart(seat: SeatReview, moves: int, measure: str) -> Iterator[str]:
    """Yield the lines of a chart of a seat's win chance through the game, for a terminal."""
    grid = [[" "] * CHART_COLUMNS for _ in range(CHART_STEPS + 1)]
    if seat.without_luck:
        _mark_curve(grid, seat.without_luck, ".")
        yield f"{measure.capitalize()} of {seat.name}: * as it went, . by skill alone"
    else:
        yield f"Estimated {measure} of {seat.name}"
    if seat.win_chances:
        _mark_curve(grid, seat.win_chances, "*")
    for step in reversed(range(CHART_STEPS + 1)):
        yield f"{step / CHART_STEPS:>4.0%} |{''.join(grid[step])}".rstrip()
    last_move = f"move {moves:,}"
    yield "      start" + last_move.rjust(CHART_COLUMNS - len("start"))


def _mark_curve(grid: list[list[str]], chances: list[float], mark: str) -> None:
    """Draw a curve of win chances across `grid`, `[steps, columns]`, where it fits."""
    moves = len(chances) - 1
    for column in range(CHART_COLUMNS):
        move = round(column * moves / (CHART_COLUMNS - 1))
        step = round(chances[move] * CHART_STEPS)
        if 0 <= step <= CHART_STEPS:
            grid[step][column] = mark


def _plot_seat(axes: "Axes", seat: SeatReview, label: str) -> None:
    """Plot a seat's win chance move by move, with its mistakes ranked, and its luck if known."""
    chances = seat.win_chances or []
    by_skill = seat.without_luck or []
    moves = range(len(chances))
    axes.plot(moves, chances, label=label)
    if by_skill:
        axes.plot(moves, by_skill, "--", color=plots.COLOURS[2], label="skill alone")
        axes.fill_between(moves, chances, by_skill, color=plots.MUTED, alpha=0.2, label="luck")

    moves_before = [mistake.number - 1 for mistake in seat.mistakes]
    chances_before = [chances[move] for move in moves_before]
    axes.plot(moves_before, chances_before, "o", color=plots.COLOURS[1], label="costliest mistakes")
    for rank, point in enumerate(zip(moves_before, chances_before, strict=True), 1):
        axes.annotate(str(rank), point, xytext=(0, 6), textcoords="offset points", ha="center")

    axes.update_datalim([(0, 0), (1, 1)])  # always show the whole range of chances
    axes.autoscale_view()
    axes.locator_params("x", integer=True)
    summary = f"skill {seat.skill:+.1%}, luck {seat.luck:+.1%}" if by_skill else "an estimate"
    axes.set(title=f"{plots.label(seat.name)}: {summary}", xlabel="moves made")
    axes.label_outer()
    plots.as_percent(axes.yaxis)
