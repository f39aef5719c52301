"""What a review of one game finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from zenv.analysis.review.report import mistake_columns
from zenv.arena.replay import ending_in_words
from zenv.engine.game import find_game
from zenv.errors import ZenvError
from zenv.support import plots
from zenv.support.files import StrPath
from zenv.support.reports import Heading, Part, Picture, Preformatted
from zenv.support.results import Estimate, Result
from zenv.support.tables import Column, Table, title

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CHART_COLUMNS, CHART_STEPS = 70, 10


@dataclass(frozen=True)
class ReplayMistake(Result):
    number: int
    """The move's number in the game, counting all seats' moves from 1."""
    position: str
    move: str
    better_move: str
    loss: float
    """The win chance that the move gave up."""
    ci_low: float
    ci_high: float
    """The 95% interval of the loss; both equal it in an exact review."""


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
    """After each number of moves, from none to all, with best play from there."""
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

    def save_chart(self, path: StrPath) -> None:
        """Draw each seat's win chance through the game.

        Args:
            path: A PNG, SVG or PDF file to write.
        """
        if not self.exact:
            raise ZenvError("only an exact review has a chart")
        plots.save(self._figure(), path)

    def _report(self) -> Iterator[Part]:
        yield Heading(f"{title(self.game, self.options)}: {self.moves:,} moves. {self._ending()}.")
        columns = [Column.text("seat", "name"), Column.percent("gave up", "given_up")]
        if self.exact:
            yield "Exact win chances. Skill is what the opponent gave up, less what the seat did."
            signs = {"start": "", "skill": "+", "luck": "+", "end": ""}
            columns += [Column.percent(key, key, sign) for key, sign in signs.items()]
        else:
            yield f"Estimated by rollouts of {self.coach}, seed {self.seed}."
            columns.append(Column.interval("given_up_"))
        keys = "name", "given_up", "start", "skill", "luck", "end"
        yield Table(({key: getattr(seat, key) for key in keys} for seat in self.seats), columns)
        if self.seats[0].win_chances and self.moves:
            lines = _text_chart(self.seats[0], self.moves)
            yield Picture(self._figure, "Each seat's win chance, move by move", "\n".join(lines))

        mistakes = [(seat.name, mistake) for seat in self.seats for mistake in seat.mistakes]
        where = Column.text("move", "number"), Column.text("seat", "name")
        rows = ({"name": name, **vars(mistake)} for name, mistake in mistakes)
        yield Table(rows, [*where, *mistake_columns(self.exact)])
        for name, each in mistakes:
            yield Heading(
                f"Move {each.number}: {name} played {each.move}; {each.better_move} was better."
            )
            yield Preformatted(each.position, indent=3)
        yield from (f"No mistake of {s.name} was found." for s in self.seats if not s.mistakes)

    def _ending(self) -> str:
        if self.ending in ("running", "truncated"):
            return "Unfinished" if self.ending == "running" else "Truncated"
        if (game := find_game(self.game)).cooperative:
            return ending_in_words(game, self.ending, bool(self.winners))
        return f"Won by {', '.join(self.seats[seat].name for seat in self.winners) or 'nobody'}"

    def _figure(self) -> "Figure":
        figure, axes = plots.figure(len(self.seats), size=(8, 2.9 * len(self.seats)))
        for each, seat in zip(axes, self.seats, strict=True):
            _draw(each, seat)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        return figure


def _text_chart(seat: SeatReview, moves: int) -> Iterator[str]:
    """The lines of a seat's chart, for a terminal."""
    shown = [round(column * moves / (CHART_COLUMNS - 1)) for column in range(CHART_COLUMNS)]
    grid = [[" "] * CHART_COLUMNS for _ in range(CHART_STEPS + 1)]
    for mark, chances in ((".", seat.without_luck or []), ("*", seat.win_chances or [])):
        for column, move in enumerate(shown):
            if 0 <= (step := round(chances[move] * CHART_STEPS)) <= CHART_STEPS:
                grid[step][column] = mark
    yield f"Win chance of {seat.name}: * as it went, . by skill alone"
    for step, line in reversed(list(enumerate(grid))):
        yield f"{step / CHART_STEPS:>4.0%} |{''.join(line)}".rstrip()
    yield f"      start{f'move {moves:,}':>{CHART_COLUMNS - 5}}"


def _draw(axes: "Axes", seat: SeatReview) -> None:
    chances, by_skill = seat.win_chances or [], seat.without_luck or []
    moves, before = range(len(chances)), [mistake.number - 1 for mistake in seat.mistakes]
    axes.plot(moves, chances, label="win chance")
    axes.plot(moves, by_skill, "--", color=plots.COLOURS[2], label="skill alone")
    axes.fill_between(moves, chances, by_skill, color=plots.MUTED, alpha=0.2, label="luck")
    at_mistakes = [chances[at] for at in before]
    axes.plot(before, at_mistakes, "o", color=plots.COLOURS[1], label="costliest mistakes")
    for rank, place in enumerate(zip(before, at_mistakes, strict=True), 1):
        axes.annotate(str(rank), place, (0, 6), textcoords="offset points", ha="center")
    axes.update_datalim([(0, 0), (1, 1)])
    axes.autoscale_view()
    axes.locator_params("x", integer=True)
    split = f"skill {seat.skill:+.1%}, luck {seat.luck:+.1%}"
    axes.set(title=f"{plots.label(seat.name)}: {split}", xlabel="moves made")
    axes.label_outer()
    plots.as_percent(axes.yaxis)
