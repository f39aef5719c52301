"""The seats of one game, reviewed by rollouts of a coach.

The chart comes from rollouts too, so it is right for any options, and for the coach that it names.
"""

import functools
import math

import numpy as np

from zenv.analysis.review.mistakes import ReplayMistake, exactly
from zenv.analysis.review.one_game_report import SeatReview
from zenv.analysis.review.played_game import PlayedGame
from zenv.analysis.review.rollouts import Candidates, Gains, Rollouts, coach_actions
from zenv.analysis.review.total_loss import measure_total_loss
from zenv.analysis.review.verdicts import estimated_summary, verdict_on
from zenv.players.agent import Agent
from zenv.stats.rates import Z
from zenv.support.progress import StagedProgress

MAX_CHARTED_MOVES = 1000
FEWEST_CHART_WORLDS = 100
ROLLOUTS_PER_CHART_WORLD = 8


class RolloutJudge:
    """Tries the coach's move wherever a seat chose another. Each seat has worlds of its own."""

    def __init__(
        self,
        game: PlayedGame,
        coach: Agent,
        top: int,
        rollouts: int,
        seed: int,
        threads: int,
        progress: StagedProgress | None,
    ) -> None:
        self._game = game
        self._coach = coach
        self._top = top
        self._rollouts = rollouts
        self._chart_worlds = max(rollouts // ROLLOUTS_PER_CHART_WORLD, FEWEST_CHART_WORLDS)
        self._trials = functools.partial(
            Rollouts, [coach], game.positions, game.actions, seed, threads, progress
        )
        self.coach = coach.name

    @property
    def method(self) -> str:
        method = (
            f"This is an estimate: {self.coach} played the game out many times, after each move "
            "that it would not have made, and after its own."
        )
        if self._game.setup.game.has_private_hands:
            method += " The other hands were dealt at random, whatever their moves gave away."
        return method

    @property
    def chart_note(self) -> str:
        game = self._game
        if self.why_no_chart:
            return f"There is no chart of the {game.measure}: {self.why_no_chart}."
        seats = "" if game.setup.players == 1 else " in every seat"
        margin = math.ceil(100 * Z * 0.5 / math.sqrt(self._chart_worlds))
        return (
            f"The chart gives the {game.measure} if {self.coach} played on{seats}. Each point is "
            f"from {self._chart_worlds:,} such games, and may be off by {margin} percentage points."
        )

    @property
    def why_no_chart(self) -> str | None:
        if self._game.setup.game.has_private_hands:
            return "it depends on hands that a player can only guess at"
        if len(self._game.actions) > MAX_CHARTED_MOVES:
            return f"the game has over {MAX_CHARTED_MOVES:,} moves"
        return None

    @functools.cached_property
    def _chances(self) -> np.ndarray:
        """`[moves + 1, seats]`. From a dead end onwards they are 0."""
        positions = self._game.positions
        chances = positions.results().scores
        rows = self._game.still_open(positions.running())
        chances[rows] = self._trials(stream=0).mean_scores(rows, self._chart_worlds, "charting")
        return chances

    def review(self, seat: int) -> SeatReview:
        game = self._game
        name = game.names[seat]
        choices = game.choices_of(seat)
        advised = Candidates(choices, coach_actions(self._coach, game.positions.take(choices)))
        differing = advised.take(advised.alternatives != game.actions[choices])
        given_up = exactly(0.0)
        mistakes = []
        if len(differing.rows):
            trials = self._trials(stream=1 + seat)
            stage_name = f"trying the coach's moves for {name}"
            given_up, gains = measure_total_loss(trials, differing, self._rollouts, stage_name)
            mistakes = self._confirmed_mistakes(trials, differing, gains)
        return SeatReview(
            name=name,
            given_up=given_up,
            mistakes=mistakes,
            win_chances=None if self.why_no_chart else self._chances[:, seat].tolist(),
            decisions=len(choices),
            verdict=verdict_on(given_up),
            summary=estimated_summary(
                name, self.coach, len(choices), len(differing.rows), given_up, game.measure
            ),
        )

    def _confirmed_mistakes(
        self, trials: Rollouts, candidates: Candidates, gains: Gains
    ) -> list[ReplayMistake]:
        """Measure the worst-looking moves afresh. Returns those that surely lose, worst first."""
        worst = np.argsort(-gains.cautious_means, kind="stable")[: self._top]
        suspects = candidates.take(worst[gains.cautious_means[worst] > 0])
        fresh = trials.run(suspects, self._rollouts, "confirming")
        confirmed = []
        for suspect, move in enumerate(suspects.rows):
            loss = fresh.loss(suspect)
            if loss.ci_low > 0:
                confirmed.append(self._game.mistake(move, suspects.alternatives[suspect], loss))
        return sorted(confirmed, key=lambda mistake: -mistake.loss)
