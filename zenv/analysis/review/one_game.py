"""The mistakes in one recorded game: `zenv.review_replay`."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from zenv.analysis.review.mistakes import ReplayMistake, exactly
from zenv.analysis.review.one_game_report import ReplayReview, SeatReview
from zenv.analysis.review.rollouts import (
    Candidates,
    RolloutCounts,
    Rollouts,
    coach_actions,
    rollout_coach,
)
from zenv.arena.luck.exact import as_solver_sees, move_losses, seat_win_chances
from zenv.arena.luck.methods import network_for
from zenv.arena.replay import Replay, outcome, text_for_people
from zenv.engine.batch import Batch
from zenv.engine.chance import check_seed
from zenv.engine.endings import TRUNCATED
from zenv.engine.solver import has_solver, start_chances
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, resolve
from zenv.reports import plots
from zenv.stats.estimate import Estimate, as_fields
from zenv.stats.rates import Z
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.progress import StagedProgress, progress_bar
from zenv.support.threads import thread_count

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
    seed = check_seed(seed)
    threads = thread_count(threads)
    if not isinstance(replay, Replay):
        replay = Replay.read(replay)
    game = _PlayedGame(replay)
    setup = game.positions.setup
    exact = coach is None and has_solver(setup)
    if chart is not None:
        plots.check_path(chart)
    agent = None
    if not exact:
        agent = rollout_coach(setup) if coach is None else resolve(coach, setup)
    with progress_bar(progress, "reviewing") as bar:
        if agent is None:
            seats = list(_exact_seats(game, top))
        else:
            trials = Rollouts([agent], game.decisions, game.actions, seed, threads, bar)
            seats = list(_estimated_seats(game, agent, trials, top, rollouts))
    final = outcome(game.positions, -1)
    result = ReplayReview(
        game=setup.game.name,
        options=setup.stored_options,
        exact=exact,
        coach=agent.name if agent else "optimal",
        moves=len(game.actions),
        ending=final["ending"],
        winners=final["winners"],
        seats=seats,
        seed=None if exact else seed,
        correction=replay.correction,
    )
    if chart is not None:
        result.save_chart(chart)
    return result


class _PlayedGame:
    """A replay with all its positions."""

    def __init__(self, replay: Replay) -> None:
        moves = len(replay.actions)
        if moves > MAX_MOVES:
            raise ZenvError(f"a review takes up to {MAX_MOVES:,} moves, not {moves:,}")
        replay.position()  # refuses moves that do not add up
        setup = replay.setup
        self.names = replay.names
        self.actions = np.array([setup.check_action(each) for each in replay.actions], np.int64)

        batch = replace(replay, actions=()).position()
        states = np.repeat(batch.states, moves + 1)
        for move in range(moves):
            batch.play(batch.rows, self.actions[move : move + 1])
            states[move + 1] = batch.states[0]
        self.positions = Batch(setup, states)
        """The one before each move, and the last."""
        self.decisions = Batch(setup, states[:-1])
        """The same without the last."""
        self.actors = self.decisions.states["actor"]

    def mistake(self, move: int, better_action: int, loss: Estimate) -> ReplayMistake:
        """The move with this index, as a mistake."""
        action_names = self.decisions.setup.action_names
        return ReplayMistake(
            number=int(move) + 1,
            position=text_for_people(self.decisions, move, self.names),
            move=action_names[self.actions[move]],
            better_move=action_names[better_action],
            **as_fields("loss", loss),
        )


def _exact_seats(game: _PlayedGame, top: int) -> Iterator[SeatReview]:
    """Yield each seat's review by the solver, with its result split as `start + skill + luck`."""
    setup = game.positions.setup
    chances = _exact_win_chances(game)
    losses, best_actions = move_losses(game.decisions, game.actions)
    for seat, start in enumerate(start_chances(setup)):
        own_losses = np.where(game.actors == seat, losses, 0)
        # A rival's loss is this seat's gain. In a team, all losses count against every seat.
        gains = -losses if setup.is_team else losses - 2 * own_losses
        skill_so_far = np.cumsum(np.append(0, gains))  # [moves + 1]
        skill = float(skill_so_far[-1])
        end = float(chances[-1, seat])
        worst_moves = np.argsort(-own_losses, kind="stable")[:top]
        mistakes = [
            game.mistake(move, best_actions[move], exactly(float(own_losses[move])))
            for move in worst_moves
            if own_losses[move] > SMALLEST_MISTAKE
        ]
        yield SeatReview(
            name=game.names[seat],
            given_up=exactly(float(own_losses.sum())),
            mistakes=mistakes,
            start=start,
            skill=skill,
            luck=end - start - skill,
            end=end,
            win_chances=chances[:, seat].tolist(),
            without_luck=(start + skill_so_far).tolist(),
        )


def _exact_win_chances(game: _PlayedGame) -> np.ndarray:
    """Each seat's win chance in each position, `[moves + 1, seats]`.

    A truncated game ends with the chances that it would have had without its limit on turns.
    """
    chances = seat_win_chances(game.positions)
    if game.positions.states["ending"][-1] == TRUNCATED:
        last_decision = game.decisions.take(game.decisions.rows[-1:])
        chances[-1:] = seat_win_chances(as_solver_sees(last_decision, game.actions[-1:]))
    return chances


def _estimated_seats(
    game: _PlayedGame, coach: Agent, trials: Rollouts, top: int, rollouts: int
) -> Iterator[SeatReview]:
    """Yield each seat's review by rollouts of the coach's move, wherever that differs."""
    coachs_moves = coach_actions(coach, game.decisions)
    chances = network_for(game.positions.setup)(game.positions)[:, 0]  # [moves + 1, sides]
    for seat, name in enumerate(game.names):
        differing = np.flatnonzero((game.actors == seat) & (coachs_moves != game.actions))
        candidates = Candidates(differing, coachs_moves[differing])
        worlds_each = max(1, rollouts * top // max(len(differing), top))
        counts = trials.run(candidates, worlds_each, f"trying the coach's moves for {name}")
        worst_first = np.argsort(counts.worse - counts.better, kind="stable")
        suspects = candidates.take(worst_first[: 2 * top])
        side = seat % chances.shape[1]  # a team is one side
        yield SeatReview(
            name=name,
            given_up=_total_loss(counts),
            mistakes=_confirmed_mistakes(game, trials, suspects, rollouts)[:top],
            win_chances=chances[:, side].tolist(),
        )


def _total_loss(counts: RolloutCounts) -> Estimate:
    """The sum of the candidates' losses, with a normal interval."""
    if len(counts.better) == 0:
        return exactly(0.0)
    total = float((counts.better - counts.worse).sum() / counts.worlds)
    decisive_worlds = (counts.better + counts.worse).sum()
    margin = Z * math.sqrt(decisive_worlds + 2) / counts.worlds
    return Estimate(total, total - margin, total + margin)


def _confirmed_mistakes(
    game: _PlayedGame, trials: Rollouts, suspects: Candidates, rollouts: int
) -> list[ReplayMistake]:
    """Measure the suspects by fresh rollouts. Returns those that surely lose, the worst first."""
    counts = trials.run(suspects, rollouts, "confirming")
    confirmed = []
    for suspect, move in enumerate(suspects.rows):
        loss = counts.loss(suspect)
        if loss.ci_low > 0:
            confirmed.append(game.mistake(move, suspects.alternatives[suspect], loss))
    return sorted(confirmed, key=lambda mistake: -mistake.loss)
