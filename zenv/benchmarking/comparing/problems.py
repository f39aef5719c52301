"""What runs must share to be comparable, and what helped a run that others may have lacked."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from zenv.benchmarking.tasks import Task, tasks
from zenv.engine.setup import Setup
from zenv.engine.variants import Variants

FEATURES = "features"
SHAPED = "shaped reward"
UNDECLARED = "undeclared"
INIT = "init"
OTHER_PARTNERS = "other partners"
MORE_STEPS = "more steps"

AIDS = {
    FEATURES: "observations that hold zenv's own estimates",
    SHAPED: "rewards other than the result",
    UNDECLARED: "a tracked run that does not say its encoding or its reward",
    INIT: "a start from another agent",
    OTHER_PARTNERS: "training with other opponents or teammates than the task's",
    MORE_STEPS: "more steps than the task's budget",
}


class Problem(NamedTuple):
    """What runs must share for their win rates to be comparable."""

    game: str
    options: dict[str, Any]
    """Those that do not vary."""
    opponent: str | None
    teammate: str | None = None
    vary: dict[str, list[Any]] = {}  # noqa: RUF012
    """The values to train on."""
    held_out: dict[str, list[Any]] = {}  # noqa: RUF012

    @classmethod
    def of(cls, task: Task) -> "Problem":
        options = Variants(Setup(task.game, task.options), task.vary).fixed_options
        return cls(task.game, options, task.rival, task.teammate, task.vary, task.held_out)

    @property
    def measured_vary(self) -> dict[str, list[Any]]:
        return self.vary | self.held_out

    @property
    def task(self) -> Task | None:
        """The benchmark's task that poses this problem, if any does."""
        of_game = [task for task in tasks() if task.game == self.game]
        return next((task for task in of_game if Problem.of(task) == self), None)


def in_order(aids: Iterable[str]) -> list[str]:
    """Each of these aids once, in the order in which reports list them."""
    return sorted(set(aids), key=list(AIDS).index)
