"""What a review of one game finds."""

from dataclasses import dataclass
from typing import Any

from zenv.errors import ZenvError
from zenv.support import plots
from zenv.support.files import StrPath
from zenv.support.results import Estimate, Result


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
        made, axes = plots.figure(len(self.seats), size=(8, 2.9 * len(self.seats)))
        for each, seat in zip(axes, self.seats, strict=True):
            _draw(each, seat)
        made.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        plots.save(made, path)


def _draw(axes: Any, seat: SeatReview) -> None:
    chances = seat.win_chances or []
    moves, before = range(len(chances)), [mistake.number - 1 for mistake in seat.mistakes]
    axes.plot(moves, chances, label="win chance")
    axes.plot(moves, seat.without_luck, "--", color=plots.COLOURS[2], label="skill alone")
    axes.fill_between(moves, chances, seat.without_luck, color=plots.MUTED, alpha=0.2, label="luck")
    at_mistakes = [chances[at] for at in before]
    axes.plot(before, at_mistakes, "o", color=plots.COLOURS[1], label="costliest mistakes")
    for rank, place in enumerate(zip(before, at_mistakes, strict=True), 1):
        axes.annotate(rank, place, (0, 6), textcoords="offset points", ha="center")
    axes.update_datalim([(0, 0), (1, 1)])
    axes.autoscale_view()
    axes.locator_params("x", integer=True)
    split = f"skill {seat.skill:+.1%}, luck {seat.luck:+.1%}"
    axes.set(title=f"{plots.label(seat.name)}: {split}", xlabel="moves made")
    axes.label_outer()
    plots.as_percent(axes.yaxis)
