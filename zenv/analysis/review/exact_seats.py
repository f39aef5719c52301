"""The seats of one game, reviewed by a solver."""

import numpy as np

from zenv.analysis.review.mistakes import exactly
from zenv.analysis.review.one_game_report import SeatReview
from zenv.analysis.review.played_game import PlayedGame
from zenv.analysis.review.verdicts import Verdict, exact_summary, points
from zenv.arena.luck.exact import as_solver_sees, move_losses, seat_win_chances
from zenv.engine.endings import TRUNCATED
from zenv.engine.solver import start_chances

SMALLEST_MISTAKE = 5e-5
"""A smaller loss would be printed as 0.00%."""


class ExactJudge:
    """Splits each seat's result as `start + skill + luck`."""

    coach = "optimal"

    def __init__(self, game: PlayedGame, top: int) -> None:
        self._game = game
        self._top = top
        self._chances = _win_chances(game)
        self._losses, self._best_actions = move_losses(game.decisions, game.actions)
        self._ends = self._chances[-1] if len(game.end.running()) else game.end.results().scores[0]
        skill = "what mistakes cost"
        if not game.setup.is_team:
            skill = "what the rival's mistakes gave the seat, less what its own cost"
        self.method = (
            f"The figures are exact. Skill adds up {skill}. Luck adds up what chance did. "
            "As sums, both can pass 100%."
        )
        self.chart_note = f"The chart gives the {game.measure} with best play from each position."

    def review(self, seat: int) -> SeatReview:
        game = self._game
        losses = self._losses
        own_losses = np.where(game.actors == seat, losses, 0)
        # A rival's loss is this seat's gain. In a team, all losses count against every seat.
        gains = -losses if game.setup.is_team else losses - 2 * own_losses
        skill_so_far = np.cumsum(np.append(0, gains))  # [moves + 1]
        start = start_chances(game.setup)[seat]
        end = float(self._ends[seat])
        # A forfeit or a cut-off takes away the chance that was left, and no die has a part in that.
        by_ending = end - float(self._chances[-1, seat])
        skill = float(skill_so_far[-1]) + by_ending
        by_moves = float(own_losses.sum())
        given_up = by_moves + max(-by_ending, 0)

        mistake_count = int((own_losses > SMALLEST_MISTAKE).sum())
        worst_first = np.argsort(-own_losses, kind="stable")[:mistake_count]
        decisions = len(game.choices_of(seat))
        name = game.names[seat]
        summary = exact_summary(name, decisions, mistake_count, by_moves, game.measure)
        has_stalled = game.offender is None and -by_ending > SMALLEST_MISTAKE
        if has_stalled:
            cost = f"{points(-by_ending)} percentage points of {game.measure}"
            summary = f"The game was cut off, which cost {name} {cost}. Apart from that: {summary}"
        return SeatReview(
            name=name,
            given_up=exactly(given_up),
            mistakes=[
                game.mistake(move, self._best_actions[move], exactly(float(own_losses[move])))
                for move in worst_first[: self._top]
            ],
            start=start,
            skill=skill,
            luck=end - start - skill,
            end=end,
            win_chances=self._chances[:, seat].tolist(),
            without_luck=(start + skill_so_far).tolist(),
            decisions=decisions,
            verdict=Verdict.WORSE if mistake_count or has_stalled else Verdict.SAME,
            summary=summary,
        )


def _win_chances(game: PlayedGame) -> np.ndarray:
    """Each seat's win chance in each position, `[moves + 1, seats]`.

    A truncated game ends with the chances that it would have had without its limit on turns.
    """
    chances = seat_win_chances(game.positions)
    if game.positions.states["ending"][-1] == TRUNCATED:
        last_decision = game.decisions.take(game.decisions.rows[-1:])
        chances[-1:] = seat_win_chances(as_solver_sees(last_decision, game.actions[-1:]))
    return chances
