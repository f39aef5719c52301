"""The figures of a profile that need players: the room for skill, the first seat, and luck."""

import warnings
from typing import Any, NamedTuple

from zenv.analysis.advice import strongest_coach
from zenv.analysis.exact_values import best_response
from zenv.arena.luck.methods import is_ready
from zenv.benchmarking.tasks import BEST_REPLY
from zenv.engine.setup import Setup
from zenv.engine.variants import Variants, Vary
from zenv.errors import ZenvWarning
from zenv.measuring.evaluation import evaluate
from zenv.measuring.match_results import Evaluation
from zenv.players.bots import bot_names
from zenv.players.loading import AgentLike, name_of
from zenv.stats.estimate import Estimate
from zenv.stats.samples import (
    sample_mean,
    sample_variance,
    samples_needed,
    share_of_variance_removed,
)

GAMES = 10_000
LUCK_GAMES = 400


class Contestants(NamedTuple):
    """A game, and who else plays when an agent is measured in it."""

    setup: Setup
    vary: Vary
    opponent: str | None = None
    teammate: str | None = None
    best: str | None = None
    """The best known player; by default, the strongest that zenv has for these options."""

    def play(self, agent: AgentLike, games: int, **settings: Any) -> Evaluation:
        """A match of one agent. `rival` in the settings takes the opponent's place."""
        rival = settings.pop("rival", self.opponent)
        has_rival = rival is not None and not self.setup.is_team
        with warnings.catch_warnings(action="ignore", category=ZenvWarning):  # of other options
            return evaluate(
                self.setup.game,
                [agent, rival] if has_rival else [agent],
                games,
                teammates=self.teammate,
                progress=False,
                vary=self.vary,
                options=Variants(self.setup, self.vary).fixed_options,
                **settings,
            )

    def references(self) -> dict[str, AgentLike]:
        """By name: `random`, `heuristic` or else the default opponent, and the best player."""
        game = self.setup.game
        middle = "heuristic" if "heuristic" in bot_names(game) else game.default_opponent
        best: AgentLike | None = self.best
        with warnings.catch_warnings(action="ignore", category=ZenvWarning):
            if self.best == BEST_REPLY:
                best = best_response(game, self.opponent or "", options=self.setup.stored_options)
            best = best or strongest_coach(self.setup)
        return {"random": "random", middle: middle, self.best or name_of(best): best}


def figures_of_players(contestants: Contestants, difference: float) -> dict[str, Any]:
    """The fields of a `Profile` from `episodes_needed` on."""
    references = contestants.references()
    matches = {
        name: contestants.play(agent, GAMES, outcomes=True) for name, agent in references.items()
    }
    scores = {name: match.agents[0].rates.score for name, match in matches.items()}
    best = max(scores, key=lambda name: scores[name].value)
    outcomes = matches[best].outcomes
    assert outcomes
    variance = sample_variance(outcomes.score[:, 0], span=1)
    return {
        "episodes_needed": samples_needed(variance, difference) if variance.value else None,
        "first_seat_advantage": _first_seat_advantage(contestants, references[best]),
        "luck_share": _luck_share(contestants, references[best]),
        "scores": scores,
    }


def _first_seat_advantage(contestants: Contestants, best: AgentLike) -> Estimate | None:
    if contestants.setup.is_team:
        return None
    outcomes = contestants.play(best, GAMES, rival=best, outcomes=True).outcomes
    assert outcomes
    return sample_mean(outcomes.score[outcomes.seat == 0] - 1 / contestants.setup.players, span=1)


def _luck_share(contestants: Contestants, best: AgentLike) -> Estimate | None:
    """None where zenv would first have to fit a win-chance network, or the result never varies."""
    setup = contestants.setup
    if contestants.vary or not is_ready(setup):
        return None
    outcomes = contestants.play(best, LUCK_GAMES, luck_adjusted=True, outcomes=True).outcomes
    assert outcomes
    assert outcomes.adjusted is not None
    won = outcomes.won[:, 0].astype(float)
    return share_of_variance_removed(won, outcomes.adjusted[:, 0]) if won.var() else None
