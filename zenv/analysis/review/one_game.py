"""The mistakes in one recorded game: `zenv.review_replay`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from zenv.analysis.review.estimated import Candidates, Rollouts, coach_actions, rollout_coach
from zenv.analysis.review.report import mistake_columns
from zenv.arena.luck.exact import as_solver_sees, move_losses, seat_win_chances
from zenv.arena.luck.methods import network_for
from zenv.arena.replay import Replay, ending_in_words, outcome, text_for_people
from zenv.engine.batch import Batch
from zenv.engine.chance import check_seed
from zenv.engine.endings import TRUNCATED
from zenv.engine.game import find_game
from zenv.engine.solver import has_solver, start_chances
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, resolve
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, title
from zenv.stats.estimate import Estimate
from zenv.stats.rates import Z, paired_difference
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import StagedProgress, progress_bar
from zenv.support.threads import thread_count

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
        if not self.exact and mistakes:
            yield "Each loss is measured by fresh rollouts, so one can exceed the estimated total."
        yield from (f"No mistake of {s.name} was found." for s in self.seats if not s.mistakes)

    def _ending(self) -> str:
        if self.correction:
            return self.correction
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
        for column, move in enumerate(shown if chances else ()):
            if 0 <= (step := round(chances[move] * CHART_STEPS)) <= CHART_STEPS:
                grid[step][column] = mark
    if seat.without_luck:
        yield f"Win chance of {seat.name}: * as it went, . by skill alone"
    else:
        yield f"Estimated win chance of {seat.name}"
    for step, line in reversed(list(enumerate(grid))):
        yield f"{step / CHART_STEPS:>4.0%} |{''.join(line)}".rstrip()
    yield f"      start{f'move {moves:,}':>{CHART_COLUMNS - 5}}"


def _draw(axes: "Axes", seat: SeatReview) -> None:
    chances, by_skill = seat.win_chances or [], seat.without_luck or []
    moves, before = range(len(chances)), [mistake.number - 1 for mistake in seat.mistakes]
    axes.plot(moves, chances, label="win chance" if by_skill else "estimated win chance")
    if by_skill:
        axes.plot(moves, by_skill, "--", color=plots.COLOURS[2], label="skill alone")
        axes.fill_between(moves, chances, by_skill, color=plots.MUTED, alpha=0.2, label="luck")
    at_mistakes = [chances[at] for at in before]
    axes.plot(before, at_mistakes, "o", color=plots.COLOURS[1], label="costliest mistakes")
    for rank, place in enumerate(zip(before, at_mistakes, strict=True), 1):
        axes.annotate(str(rank), place, (0, 6), textcoords="offset points", ha="center")
    axes.update_datalim([(0, 0), (1, 1)])
    axes.autoscale_view()
    axes.locator_params("x", integer=True)
    split = f"skill {seat.skill:+.1%}, luck {seat.luck:+.1%}" if by_skill else "an estimate"
    axes.set(title=f"{plots.label(seat.name)}: {split}", xlabel="moves made")
    axes.label_outer()
    plots.as_percent(axes.yaxis)


MAX_MOVES = 100_000
SMALLEST_MISTAKE = 5e-5
"""A smaller loss would be printed as 0.00%."""


@entry_point
def review_replay(
    replay: Replay | StrPath,
    coach: AgentLike | None = None,
    *,
    chart: StrPath | None = None,
    top: int = 5,
    rollouts: int = 10_000,
    seed: int | None = 0,
    threads: int | None = None,
    progress: StagedProgress | bool | None = None,
) -> ReplayReview:
    """Go through one game, finished or not, for each seat's costliest mistakes.

    Args:
        replay: A replay, or the path of its file. It holds the game's options.
        coach: Estimate against this agent. Without one the review is exact where a solver
            applies, and estimated against `heuristic` elsewhere.
        chart: A PNG, SVG or PDF file to draw the win chances in.
        top: The most mistakes to list for each seat.
        rollouts: How many rollouts measure each estimated mistake.
        seed: Fixes those rollouts. None draws a new one.

    Returns:
        A `SeatReview` for each seat, with `moves + 1` win chances. Exact ones also split the result
        into skill and luck.
    """
    top = check_int("top", top, 1, 100)
    rollouts = check_int("rollouts", rollouts, 100, 10_000_000)
    seed, threads = check_seed(seed), thread_count(threads)
    replay = replay if isinstance(replay, Replay) else Replay.read(replay)
    game = _Game(replay)
    setup = game.positions.setup
    exact = coach is None and has_solver(setup)
    if chart is not None:
        plots.check_path(chart)
    agent = None if exact else resolve(rollout_coach(setup) if coach is None else coach, setup)
    with progress_bar(progress, "reviewing") as bar:
        if agent is None:
            seats = list(_exact_seats(game, top))
        else:
            trials = Rollouts([agent], game.decisions, game.actions, seed, threads, bar)
            seats = list(_estimated_seats(game, agent, trials, top, rollouts))
    result = ReplayReview(
        game=setup.game.name,
        options=setup.stored_options,
        exact=exact,
        coach=agent.name if agent else "optimal",
        moves=len(game.actions),
        **outcome(game.positions, -1),
        seats=seats,
        seed=None if exact else seed,
        correction=replay.correction,
    )
    if chart is not None:
        result.save_chart(chart)
    return result


class _Game:
    """A replay with all its positions: one before each move, and the last."""

    def __init__(self, replay: Replay) -> None:
        if len(replay.actions) > MAX_MOVES:
            raise ZenvError(
                f"a review takes up to {MAX_MOVES:,} moves, not {len(replay.actions):,}"
            )
        replay.position()  # refuses moves that do not add up
        setup, batch = replay.setup, replace(replay, actions=()).position()
        self.names = replay.names
        self.actions = np.array([setup.check_action(each) for each in replay.actions], np.int64)
        states = np.repeat(batch.states, len(self.actions) + 1)
        for done in range(len(self.actions)):
            batch.play(batch.rows, self.actions[done : done + 1])
            states[done + 1] = batch.states[0]
        self.positions, self.decisions = Batch(setup, states), Batch(setup, states[:-1])
        self.actors = self.decisions.states["actor"]

    def mistake(self, row: int, better: int, loss: float, low: float, high: float) -> ReplayMistake:
        names = self.decisions.setup.action_names
        moves = names[self.actions[row]], names[better]
        position = text_for_people(self.decisions, row, self.names)
        return ReplayMistake(int(row) + 1, position, *moves, float(loss), float(low), float(high))


def _exact_seats(game: _Game, top: int) -> Iterator[SeatReview]:
    """Each seat's review by the solver, with its result split as `start + skill + luck`."""
    setup, chances = game.positions.setup, seat_win_chances(game.positions)
    if game.positions.states["ending"][-1] == TRUNCATED:
        last = game.decisions.take(game.decisions.rows[-1:])
        chances[-1:] = seat_win_chances(as_solver_sees(last, game.actions[-1:]))
    losses, best = move_losses(game.decisions, game.actions)
    for seat, start in enumerate(start_chances(setup)):
        own = np.where(game.actors == seat, losses, 0)
        # The opponent's losses less its own; in a team, all losses count against every seat.
        skill = np.cumsum(np.append(0, -losses if setup.is_team else losses - 2 * own))
        worst = [
            row for row in np.argsort(-own, kind="stable")[:top] if own[row] > SMALLEST_MISTAKE
        ]
        given_up, end = float(own.sum()), float(chances[-1, seat])
        yield SeatReview(
            name=game.names[seat],
            given_up=Estimate(given_up, given_up, given_up),
            mistakes=[game.mistake(row, best[row], own[row], own[row], own[row]) for row in worst],
            start=start,
            skill=float(skill[-1]),
            luck=end - start - float(skill[-1]),
            end=end,
            win_chances=chances[:, seat].tolist(),
            without_luck=(start + skill).tolist(),
        )


def _estimated_seats(
    game: _Game, coach: Agent, trials: Rollouts, top: int, rollouts: int
) -> Iterator[SeatReview]:
    """Try the coach's move wherever it differs. Fresh rollouts then measure the worst cases."""
    advice = coach_actions(coach, game.decisions)
    chances = network_for(game.positions.setup)(game.positions)[:, 0]  # [moves + 1, sides]
    for seat, name in enumerate(game.names):
        rows = np.flatnonzero((game.actors == seat) & (advice != game.actions))
        candidates = Candidates(rows, advice[rows])
        each = max(1, rollouts * top // max(len(rows), top))
        better, worse = trials.run(candidates, each, f"trying the coach's moves for {name}")
        total = float((better - worse).sum() / each)
        margin = Z * math.sqrt((better + worse).sum() + 2) / each if len(rows) else 0.0

        worst = candidates.take(np.argsort(worse - better, kind="stable")[: 2 * top])
        counts = trials.run(worst, rollouts, "confirming").tolist()
        measured = [
            game.mistake(row, action, *vars(paired_difference(up, down, rollouts)).values())
            for row, action, up, down in zip(*worst, *counts, strict=True)
        ]
        confirmed = sorted((m for m in measured if m.ci_low > 0), key=lambda m: -m.loss)
        given_up, own = Estimate(total, total - margin, total + margin), seat % chances.shape[1]
        yield SeatReview(name, given_up, confirmed[:top], win_chances=chances[:, own].tolist())
