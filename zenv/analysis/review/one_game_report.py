"""What a review of one recorded game finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from zenv.analysis.review.mistakes import ReplayMistake, mistake_columns
from zenv.arena.replay import ending_in_words
from zenv.engine.game import find_game
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, field_values, title
from zenv.stats.estimate import Estimate
from zenv.support.paths import StrPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CHART_COLUMNS = 70
CHART_STEPS = 10  # from a win chance of 0 to one of 1


@dataclass(frozen=True)
class SeatReview(Result):
    """In an exact review, `start + skill + luck == end`. An estimated one leaves those None."""

    name: str
    given_up: Estimate
    """The win chance that all its moves gave up, next to the coach's."""
    mistakes: list[ReplayMistake]
    """The costliest first."""
    start: float | None = None
    """The seat's win chance before any die was rolled."""
    skill: float | None = None
    """What the opponent gave up, less what this seat did."""
    luck: float | None = None
    end: float | None = None
    """1 or 0; or the win chance as it stood, if the game is unfinished or was truncated."""
    win_chances: list[float] | None = None
    """After each number of moves, from none to all, with best play from there. In an estimated
    review, they are a win-chance network's estimates."""
    without_luck: list[float] | None = None
    """The same, had only the moves changed it: from `start` to `start + skill`."""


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

    def save_chart(self, path: StrPath) -> None:
        """Draw each seat's win chance through the game (PNG, SVG or PDF)."""
        plots.save(self._figure(), path)

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: {self.moves:,} moves. {self._ending()}.")
        if self.exact:
            yield "Exact win chances. Skill is what the opponent gave up, less what the seat did."
        else:
            yield f"Estimated by rollouts of {self.coach}, seed {self.seed}."
        yield self._table_of_seats()
        if self.seats[0].win_chances and self.moves:
            lines = _text_chart(self.seats[0], self.moves)
            yield Picture(self._figure, "Each seat's win chance, move by move", "\n".join(lines))
        yield from self._report_mistakes()

    def _table_of_seats(self) -> Table:
        """A row for each seat: what it gave up, and in an exact review its skill and luck."""
        columns = [Column.text("seat", "name"), Column.percent("gave up", "given_up")]
        if self.exact:
            columns += [
                Column.percent("start", "start"),
                Column.percent("skill", "skill", sign="+"),
                Column.percent("luck", "luck", sign="+"),
                Column.percent("end", "end"),
            ]
        else:
            columns.append(Column.interval("given_up_"))
        keys = ("name", "given_up", "start", "skill", "luck", "end")
        rows = [{key: getattr(seat, key) for key in keys} for seat in self.seats]
        return Table(rows, columns)

    def _report_mistakes(self) -> Iterator[Part]:
        """A table of all seats' mistakes, then each one's position, and then any notes."""
        mistakes = [(seat.name, mistake) for seat in self.seats for mistake in seat.mistakes]
        rows = [{"name": name, **field_values(mistake)} for name, mistake in mistakes]
        columns = [
            Column.text("move", "number"),
            Column.text("seat", "name"),
            *mistake_columns(self.exact),
        ]
        yield Table(rows, columns)
        for name, mistake in mistakes:
            verdict = f"{name} played {mistake.move}; {mistake.better_move} was better."
            yield Heading(f"Move {mistake.number}: {verdict}")
            yield Preformatted(mistake.position, indent=3)
        if not self.exact and mistakes:
            yield "Each loss is measured by fresh rollouts, so one can exceed the estimated total."
        for seat in self.seats:
            if not seat.mistakes:
                yield f"No mistake of {seat.name} was found."

    def _ending(self) -> str:
        """How the game ended, in a few words."""
        if self.correction:
            return self.correction
        if self.ending == "running":
            return "Unfinished"
        if self.ending == "truncated":
            return "Truncated"
        game = find_game(self.game)
        if game.cooperative:
            return ending_in_words(game, self.ending, bool(self.winners))
        winners = ", ".join(self.seats[seat].name for seat in self.winners)
        return f"Won by {winners or 'nobody'}"

    def _figure(self) -> "Figure":
        seat_count = len(self.seats)
        figure, all_axes = plots.figure(rows=seat_count, size=(8, 2.9 * seat_count))
        for axes, seat in zip(all_axes, self.seats, strict=True):
            _plot_seat(axes, seat)
        handles, labels = all_axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=4)
        return figure


def _text_chart(seat: SeatReview, moves: int) -> Iterator[str]:
    """Yield the lines of a chart of a seat's win chance through the game, for a terminal."""
    grid = [[" "] * CHART_COLUMNS for _ in range(CHART_STEPS + 1)]
    if seat.without_luck:
        _mark_curve(grid, seat.without_luck, ".")
        yield f"Win chance of {seat.name}: * as it went, . by skill alone"
    else:
        yield f"Estimated win chance of {seat.name}"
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


def _plot_seat(axes: "Axes", seat: SeatReview) -> None:
    """Plot a seat's win chance move by move, with its mistakes ranked, and its luck if known."""
    chances = seat.win_chances or []
    by_skill = seat.without_luck or []
    moves = range(len(chances))
    axes.plot(moves, chances, label="win chance" if by_skill else "estimated win chance")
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
