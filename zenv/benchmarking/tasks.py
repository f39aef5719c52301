"""The five tasks of the benchmark: `zenv.tasks`."""

from dataclasses import dataclass, field
from typing import Any

import gymnasium
from gymnasium.vector import VectorEnv

from zenv import catalogue
from zenv.errors import ZenvError
from zenv.support.checking import canonical_name, choice

ENCODING = "raw"
REWARD = "win"
MEASUREMENT_GAMES = 5_000
FINAL_GAMES = 50_000
OVERRUN = 1.02
"""A run may pass its budget by this factor, to finish a rollout."""


@dataclass(frozen=True)
class Task:
    """A problem of the [benchmark](benchmark.md). Give it to a `Tracker` in place of a game."""

    name: str
    game: str
    steps: int
    """The budget of a run, in the learner's decisions."""
    best: str
    """The best known player."""
    options: dict[str, Any] = field(default_factory=dict)
    vary: dict[str, list[Any]] = field(default_factory=dict)
    """The values of options to train on."""
    held_out: dict[str, list[Any]] = field(default_factory=dict)
    """The values to be measured on, in their place."""
    opponent: str | None = None
    """Who has the other seats in training, and among rivals also in measuring."""
    teammate: str | None = None
    """Who has the other seats of a team in measuring."""

    def make(self, **arguments: Any) -> gymnasium.Env:
        """The environment to train in. It takes any argument that does not change the task."""
        return gymnasium.make(catalogue.env_id(self.game), **self.env_arguments(**arguments))

    def make_vec(self, num_envs: int, **arguments: Any) -> VectorEnv:
        """The same as a vector environment."""
        env_id = catalogue.env_id(self.game)
        return gymnasium.make_vec(env_id, num_envs, **self.env_arguments(**arguments))

    def env_arguments(self, **arguments: Any) -> dict[str, Any]:
        """The task's arguments for any kind of environment, such as `sb3_env`, along with these."""
        own: dict[str, Any] = {
            "encoding": ENCODING,
            "reward": REWARD,
            "options": dict(self.options),
        }
        own |= {"vary": dict(self.vary), "opponents": self.opponent}
        fixed = [*own, "seat", *catalogue.load(self.game).options.model_fields]
        for name in arguments:
            if canonical_name(name) in map(canonical_name, fixed):
                raise ZenvError(f"the task {self.name} fixes {name}")
        return own | arguments

    @property
    def overrides(self) -> dict[str, Any]:
        """The `overrides` that have `train` run a preset of the task's game on the task."""
        return {
            "encoding": ENCODING,
            "reward": REWARD,
            "steps": self.steps,
            "options": dict(self.options),
            "vary": dict(self.vary),
            "opponents": self.opponent,
            "evaluation": {
                "teammate": self.teammate,
                "vary": dict(self.held_out),
                "times": 10,
                "games": MEASUREMENT_GAMES,
                "final_games": FINAL_GAMES,
                "exact": "last" if self.is_solved else False,
                "luck_adjusted": False,
            },
        }

    @property
    def partner(self) -> str | None:
        """Who has the other seats in measuring."""
        return self.teammate or self.opponent

    @property
    def rival(self) -> str | None:
        """The same, unless that is a teammate."""
        return None if self.teammate else self.opponent

    @property
    def is_solved(self) -> bool:
        """Whether a solver gives a policy's exact gap to the best reply."""
        return self.best == BEST_REPLY


BEST_REPLY = "best reply"


def tasks() -> list[Task]:
    """The five tasks of the [benchmark](benchmark.md)."""
    return [
        Task("zombie-dice", "zombie-dice", 2_000_000, BEST_REPLY, opponent="stop-at-2"),
        Task("undead-dice", "undead-dice", 10_000_000, "ppo-v2", opponent="heuristic"),
        Task("village", "village", 10_000_000, "ppo-v2"),
        Task(
            "village-strangers",
            "village",
            10_000_000,
            "ppo-v2",
            options={"players": 3},
            opponent="heuristic",
            teammate="ppo-v2",
        ),
        Task(
            "village-held-out",
            "village",
            10_000_000,
            "ppo-v2",
            vary={"reserve": [6, 8], "zombie_pile": [16, 24]},
            held_out={"reserve": [5, 7, 9], "zombie_pile": [12, 20, 28]},
        ),
    ]


def find_task(name: str) -> Task:
    by_name = {task.name: task for task in tasks()}
    return by_name[choice("task", name, by_name)]
