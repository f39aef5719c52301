"""How a learner is measured: the same matches for our trainer and for anybody else's."""

import warnings
from collections.abc import Sequence
from typing import Any

from zenv.analysis.exact_values import solve
from zenv.arena.luck.methods import is_quick
from zenv.engine.setup import Setup
from zenv.engine.solver import has_solver
from zenv.engine.variants import Variants, Vary
from zenv.errors import NoSolverError, ZenvError, ZenvWarning
from zenv.measuring.evaluation import evaluate
from zenv.measuring.match_results import Evaluation
from zenv.measuring.summaries import has_shares
from zenv.players.agent import Agent
from zenv.players.network import NetworkAgent
from zenv.players.spec import Kind, parse_agent
from zenv.support.progress import Progress
from zenv.training.config import MAX_SEED, Evaluating
from zenv.training.metrics import Row

# Added to the run's seed. No run can have such a seed, so none has trained on these deals.
_PERIODIC_SEED_OFFSET = MAX_SEED + 1
_FINAL_SEED_OFFSET = 2 * (MAX_SEED + 1)


class EvaluationProtocol:
    """Plays a run's evaluations, on deals fixed by its seed.

    `partner` has the other seats, as opponent or teammate. Without one, a rival is the game's
    default opponent, and a team is the agent in every seat.
    """

    def __init__(
        self,
        variants: Variants,
        seed: int,
        settings: Evaluating,
        threads: int | None,
        partner: Agent | None = None,
    ) -> None:
        setup = variants.setups[0]
        self._setup = setup
        self._variants = variants
        self._seed = seed
        self._settings = settings
        self._threads = threads
        self._opponent = None if setup.is_team else partner
        self._teammate = partner if setup.is_team else None
        self._measured_vary = variants.vary | settings.vary
        if variants.vary and (settings.exact or settings.luck_adjusted):
            raise ZenvError("evaluation.exact and evaluation.luck_adjusted do not go with vary")
        self._is_exact = bool(settings.exact) and has_solver(setup)
        self._has_solved = False
        if settings.exact and not self._is_exact:
            cause = f"{setup.game.name} has no solver for these options"
            warnings.warn(f"evaluation.exact is ignored: {cause}", ZenvWarning, stacklevel=3)

    def measure(self, agent: Agent, is_last: bool = False) -> Row:
        """Play for one point of the learning curve, and return its metrics.

        Every point of a run has the same deals.
        """
        setup = self._setup
        match = evaluate(
            setup.game,
            self._with_opponent(self._loaded_for(agent, self._measured_vary)),
            self._settings.games,
            self._seed + _PERIODIC_SEED_OFFSET,
            teammates=self._teammate,
            threads=self._threads,
            progress=False,
            vary=self._measured_vary,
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
        if self._is_exact and (is_last or self._settings.exact != "last"):
            row |= self.solve(agent, with_score)
        return row

    def solve(self, agent: Agent, with_score: bool = False) -> dict[str, Any]:
        """The solver's metrics. Its refusal ends a run only at the first evaluation."""
        setup = self._setup
        try:
            partner = self._opponent or self._teammate
            solution = solve(
                setup.game, agent, partner, progress=False, options=setup.stored_options
            )
        except NoSolverError as error:
            if not self._has_solved:
                raise
            warnings.warn(f"this evaluation is not exact: {error}", ZenvWarning, stacklevel=1)
            return {}
        self._has_solved = True
        row = {"exact/win_rate": solution.win_rate, "exact/exploitability": solution.exploitability}
        row["exact/gap"] = solution.best_score - (solution.score or 0.0)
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
        as_trained: bool = False,
        progress: Progress | bool = False,
    ) -> Evaluation:
        """Play deals that `measure` never uses. `others`, if given, replace the opponent.

        `as_trained` draws the options from the values of training, and not the held-out ones.
        """
        vary = self._variants.vary if as_trained else self._measured_vary
        agent = self._loaded_for(agent, vary)
        agents = [agent, *others] if others else self._with_opponent(agent)
        return evaluate(
            self._setup.game,
            agents,
            games,
            self._seed + _FINAL_SEED_OFFSET,
            teammates=teammate or self._teammate,
            luck_adjusted=may_adjust_luck and self._should_adjust_luck(),
            threads=self._threads,
            progress=progress,
            vary=vary,
            options=self._variants.fixed_options,
        )

    def _loaded_for(self, agent: Agent, vary: Vary) -> Agent:
        """A network in training has no file that a match with other options could load it from."""
        if not (self._settings.vary and isinstance(agent, NetworkAgent) and agent.source is None):
            return agent
        setup = Variants(self._variants.base, vary).setups[0]
        return NetworkAgent(agent.name, setup, agent.network, agent.encoding)

    def _with_opponent(self, agent: Agent) -> list[Agent]:
        """The agents to hand to `evaluate`, which gives a lone one the game's default opponent."""
        return [agent] if self._opponent is None else [agent, self._opponent]

    def _should_adjust_luck(self) -> bool:
        """As the settings say; or by default, if it is quick."""
        if self._settings.luck_adjusted is None:
            return not self._variants.vary and is_quick(self._setup)
        return self._settings.luck_adjusted


def is_shipped(name: str, setup: Setup) -> bool:
    """Whether this is the plain name of a built-in bot or roster policy, so runs no user code."""
    spec = parse_agent(name, setup.game)
    return spec.kind in (Kind.BOT, Kind.ROSTER) and spec.target == name.strip()
