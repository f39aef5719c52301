"""How a learner is measured: the same matches for our trainer and for anybody else's."""

import warnings
from collections.abc import Sequence
from typing import Any

from zenv.analysis.exact_values import solve
from zenv.arena.luck.methods import is_quick
from zenv.engine.setup import Setup
from zenv.engine.solver import has_solver
from zenv.engine.variants import Variants
from zenv.errors import NoSolverError, ZenvError, ZenvWarning
from zenv.measuring.evaluation import evaluate
from zenv.measuring.match_results import Evaluation
from zenv.measuring.summaries import has_shares
from zenv.players.agent import Agent
from zenv.players.spec import Kind, parse_agent
from zenv.support.progress import Progress
from zenv.training.config import MAX_SEED, Evaluating
from zenv.training.metrics import Row

# Added to the run's seed. No run can have such a seed, so none has trained on these deals.
_PERIODIC_SEED_OFFSET = MAX_SEED + 1
_FINAL_SEED_OFFSET = 2 * (MAX_SEED + 1)


class EvaluationProtocol:
    """Plays a run's evaluations, on deals fixed by its seed, against `opponent` or the default."""

    def __init__(
        self,
        variants: Variants,
        seed: int,
        settings: Evaluating,
        threads: int | None,
        opponent: Agent | None = None,
    ) -> None:
        setup = variants.setups[0]
        self._setup = setup
        self._variants = variants
        self._seed = seed
        self._settings = settings
        self._threads = threads
        self._opponent = opponent
        if variants.vary and (settings.exact or settings.luck_adjusted):
            raise ZenvError("evaluation.exact and evaluation.luck_adjusted do not go with vary")
        self._is_exact = settings.exact and has_solver(setup)
        self._has_solved = False
        if settings.exact and not self._is_exact:
            cause = f"{setup.game.name} has no solver for these options"
            warnings.warn(f"evaluation.exact is ignored: {cause}", ZenvWarning, stacklevel=3)

    def measure(self, agent: Agent) -> Row:
        """Play for one point of the learning curve, and return its metrics.

        Every point of a run has the same deals.
        """
        setup = self._setup
        match = evaluate(
            setup.game,
            self._with_opponent(agent),
            self._settings.games,
            self._seed + _PERIODIC_SEED_OFFSET,
            threads=self._threads,
            progress=False,
            vary=self._variants.vary,
            options=self._variants.fixed_options,
        )
        result = match.agents[0]
        row: dict[str, Any] = {
            "eval/win_rate": result.win_rate,
            "eval/ci_low": result.ci_low,
            "eval/ci_high": result.ci_high,
        }
        with_score = has_shares([result])
        if with_score:
            row["eval/score"] = result.score
            row["eval/score_ci_low"] = result.score_ci_low
            row["eval/score_ci_high"] = result.score_ci_high
            row["eval/draws"] = result.draws / result.games
        if self._is_exact:
            row |= self._solve(agent, with_score)
        return row

    def _solve(self, agent: Agent, with_score: bool) -> dict[str, Any]:
        """The solver's metrics. Its refusal ends a run only at the first evaluation."""
        setup = self._setup
        try:
            solution = solve(
                setup.game, agent, self._opponent, progress=False, options=setup.stored_options
            )
        except NoSolverError as error:
            if not self._has_solved:
                raise
            warnings.warn(f"this evaluation is not exact: {error}", ZenvWarning, stacklevel=1)
            return {}
        self._has_solved = True
        row = {"exact/win_rate": solution.win_rate, "exact/exploitability": solution.exploitability}
        if with_score:
            row["exact/score"] = solution.score
        return row

    def final_match(
        self,
        agent: Agent,
        games: int,
        others: Sequence[Agent] = (),
        *,
        teammate: Agent | None = None,
        may_adjust_luck: bool = True,
        progress: Progress | bool = False,
    ) -> Evaluation:
        """Play deals that `measure` never uses. `others`, if given, replace the opponent."""
        agents = [agent, *others] if others else self._with_opponent(agent)
        return evaluate(
            self._setup.game,
            agents,
            games,
            self._seed + _FINAL_SEED_OFFSET,
            teammates=teammate,
            luck_adjusted=may_adjust_luck and self._should_adjust_luck(games),
            threads=self._threads,
            progress=progress,
            vary=self._variants.vary,
            options=self._variants.fixed_options,
        )

    def _with_opponent(self, agent: Agent) -> list[Agent]:
        """The agents to hand to `evaluate`, which gives a lone one the game's default opponent."""
        return [agent] if self._opponent is None else [agent, self._opponent]

    def _should_adjust_luck(self, games: int) -> bool:
        """As the settings say; or by default, if it is quick for a match of this length."""
        if self._settings.luck_adjusted is None:
            return not self._variants.vary and is_quick(self._setup, games)
        return self._settings.luck_adjusted


def is_shipped(name: str, setup: Setup) -> bool:
    """Whether this is the plain name of a built-in bot or roster policy, so runs no user code."""
    spec = parse_agent(name, setup.game)
    return spec.kind in (Kind.BOT, Kind.ROSTER) and spec.target == name.strip()
