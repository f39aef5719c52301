"""How a learner is measured: the same matches for our trainer and for anybody else's."""

import warnings
from collections.abc import Sequence

from zenv.analysis.exact_values import solve
from zenv.arena.evaluation import Evaluation, evaluate
from zenv.engine.setup import Setup
from zenv.engine.solver import has_solver
from zenv.errors import ZenvWarning
from zenv.players.agent import Agent
from zenv.players.spec import Kind, parse_agent
from zenv.training.config import MAX_SEED, Evaluating
from zenv.training.metrics import Row

# Added to the run's seed. No run can have such a seed, so none has trained on these deals.
_PERIODIC_DEALS, _FINAL_DEALS = MAX_SEED + 1, 2 * (MAX_SEED + 1)


class EvaluationProtocol:
    """Plays a run's evaluations, on deals fixed by its seed, against the default `opponent`."""

    def __init__(
        self,
        setup: Setup,
        seed: int,
        settings: Evaluating,
        threads: int | None,
        opponent: Agent | None = None,
    ) -> None:
        self._setup, self._seed, self._games, self._threads = setup, seed, settings.games, threads
        self._opponent = opponent
        self._is_exact = settings.exact and has_solver(setup)
        if settings.exact and not self._is_exact:
            cause = f"{setup.game.name} has no solver for these options"
            warnings.warn(f"evaluation.exact is ignored: {cause}", ZenvWarning, stacklevel=3)

    def measure(self, agent: Agent) -> Row:
        """One point of the learning curve. Every point of a run has the same deals."""
        match = self._match(agent, (), self._games, _PERIODIC_DEALS, luck_adjusted=False)
        mine = match.agents[0]
        row = {f"eval/{key}": getattr(mine, key) for key in ("win_rate", "ci_low", "ci_high")}
        if self._is_exact:
            setup = self._setup
            exact = solve(setup.game, agent, self._opponent, options=setup.stored_options)
            row |= {f"exact/{key}": getattr(exact, key) for key in ("win_rate", "exploitability")}
        return row

    def final_match(self, agent: Agent, games: int, others: Sequence[Agent] = ()) -> Evaluation:
        """Play deals that `measure` never uses. `others`, if given, replace the opponent."""
        return self._match(agent, others, games, _FINAL_DEALS, has_solver(self._setup))

    def _match(
        self, agent: Agent, others: Sequence[Agent], games: int, deals: int, luck_adjusted: bool
    ) -> Evaluation:
        others = others or ([self._opponent] if self._opponent else [])
        return evaluate(
            self._setup.game,
            [agent, *others],
            games,
            self._seed + deals,
            threads=self._threads,
            luck_adjusted=luck_adjusted,
            options=self._setup.stored_options,
        )


def is_shipped(name: str, setup: Setup) -> bool:
    """Whether this is the plain name of a built-in bot or roster policy, so runs no user code."""
    spec = parse_agent(name, setup.game)
    return spec.kind in (Kind.BOT, Kind.ROSTER) and spec.target == name.strip()
