"""How a learner is measured: the same matches for our trainer and for anybody else's."""

import warnings
from collections.abc import Sequence
from typing import Any

from zenv.analysis.exact_values import solve
from zenv.arena.luck.methods import is_quick
from zenv.engine.setup import Setup
from zenv.engine.solver import has_solver
from zenv.errors import ZenvWarning
from zenv.measuring.evaluation import evaluate
from zenv.measuring.match_results import Evaluation
from zenv.players.agent import Agent
from zenv.players.spec import Kind, parse_agent
from zenv.training.config import MAX_SEED, Evaluating
from zenv.training.metrics import Row

# Added to the run's seed. No run can have such a seed, so none has trained on these deals.
_PERIODIC_DEALS, _FINAL_DEALS = MAX_SEED + 1, 2 * (MAX_SEED + 1)


class EvaluationProtocol:
    """Plays a run's evaluations, on deals fixed by its seed, against `opponent` or the default."""

    def __init__(
        self,
        setup: Setup,
        seed: int,
        settings: Evaluating,
        threads: int | None,
        opponent: Agent | None = None,
    ) -> None:
        self._setup, self._seed, self._games, self._threads = setup, seed, settings.games, threads
        self._opponent, self._luck_adjusted = opponent, settings.luck_adjusted
        self._is_exact = settings.exact and has_solver(setup)
        if settings.exact and not self._is_exact:
            cause = f"{setup.game.name} has no solver for these options"
            warnings.warn(f"evaluation.exact is ignored: {cause}", ZenvWarning, stacklevel=3)

    def measure(self, agent: Agent) -> Row:
        """One point of the learning curve. Every point of a run has the same deals."""
        match = self._match(agent, (), self._games, _PERIODIC_DEALS)
        mine = match.agents[0]
        row = {f"eval/{key}": getattr(mine, key) for key in ("win_rate", "ci_low", "ci_high")}
        if self._is_exact:
            setup = self._setup
            exact = solve(
                setup.game, agent, self._opponent, progress=False, options=setup.stored_options
            )
            row |= {f"exact/{key}": getattr(exact, key) for key in ("win_rate", "exploitability")}
        return row

    def final_match(
        self, agent: Agent, games: int, others: Sequence[Agent] = (), **arguments: Any
    ) -> Evaluation:
        """Play deals that `measure` never uses. `others`, if given, replace the opponent.

        Any `arguments` are for `evaluate`.
        """
        if "luck_adjusted" not in arguments:
            asked = self._luck_adjusted
            arguments["luck_adjusted"] = is_quick(self._setup, games) if asked is None else asked
        return self._match(agent, others, games, _FINAL_DEALS, **arguments)

    def _match(
        self, agent: Agent, others: Sequence[Agent], games: int, deals: int, **arguments: Any
    ) -> Evaluation:
        setup, agents = self._setup, [agent, *(others or filter(None, [self._opponent]))]
        arguments = {"threads": self._threads, "progress": False, **arguments}
        seed = self._seed + deals
        return evaluate(setup.game, agents, games, seed, options=setup.stored_options, **arguments)


def is_shipped(name: str, setup: Setup) -> bool:
    """Whether this is the plain name of a built-in bot or roster policy, so runs no user code."""
    spec = parse_agent(name, setup.game)
    return spec.kind in (Kind.BOT, Kind.ROSTER) and spec.target == name.strip()
