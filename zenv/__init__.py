"""Three zombie tabletop games as reinforcement-learning environments.

Importing this package registers the Gymnasium and PettingZoo ids, and little else: each public
name loads its module on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

import zenv.games  # noqa: F401
from zenv.catalogue import game_names
from zenv.errors import AgentError, IllegalActionError, NoSolverError, ZenvError, ZenvWarning

if TYPE_CHECKING:
    from zenv.arena.evaluation import Evaluation, evaluate
    from zenv.arena.solving import Solution, solve
    from zenv.engine.view import View
    from zenv.envs import pettingzoo_env, sb3_env
    from zenv.envs.simulator import Simulator
    from zenv.players.agent import Agent
    from zenv.players.loading import load_agent
    from zenv.players.policy import Policy
    from zenv.training.trainer import TrainingInterrupted, TrainingResult, resume, train

__version__ = "0.1.0"

__all__ = [
    "Agent",
    "AgentError",
    "Evaluation",
    "IllegalActionError",
    "NoSolverError",
    "Policy",
    "Simulator",
    "Solution",
    "TrainingInterrupted",
    "TrainingResult",
    "View",
    "ZenvError",
    "ZenvWarning",
    "evaluate",
    "game_names",
    "load_agent",
    "pettingzoo_env",
    "resume",
    "sb3_env",
    "solve",
    "train",
]

_HOMES = {
    "arena.evaluation": ("Evaluation", "evaluate"),
    "arena.solving": ("Solution", "solve"),
    "engine.view": ("View",),
    "envs": ("pettingzoo_env", "sb3_env"),
    "envs.simulator": ("Simulator",),
    "players.agent": ("Agent",),
    "players.loading": ("load_agent",),
    "players.policy": ("Policy",),
    "training.trainer": ("TrainingInterrupted", "TrainingResult", "resume", "train"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"zenv.{module}"), name)
    raise AttributeError(f"module 'zenv' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
