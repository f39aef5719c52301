"""Three zombie tabletop games as reinforcement-learning environments.

Importing this package registers the Gymnasium and PettingZoo ids, and little else: each public
name loads its module on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

import zenv.moved  # first, since it hooks the imports that follow

# isort: split
import zenv.games
from zenv.catalogue import game_names
from zenv.errors import (
    AgentError,
    IllegalActionError,
    NoSolverError,
    StopTraining,
    ZenvError,
    ZenvWarning,
)

if TYPE_CHECKING:
    from zenv.analysis.advice import Advice, advise
    from zenv.analysis.exact_values import Solution, solve, win_chances
    from zenv.analysis.groups import GroupEvaluation, evaluate_groups
    from zenv.analysis.review import review
    from zenv.analysis.review.one_game import review_replay
    from zenv.analysis.review.replay_report import ReplayReview
    from zenv.analysis.review.report import Review
    from zenv.arena.evaluation import Evaluation, evaluate
    from zenv.arena.standings import Tournament
    from zenv.arena.sweeps import Sweep, sweep
    from zenv.arena.tournaments import tournament
    from zenv.bench.report import Benchmark
    from zenv.bench.suite import benchmark
    from zenv.conformance.suite import check_game
    from zenv.engine.game import register_game
    from zenv.engine.position import position
    from zenv.engine.view import View
    from zenv.envs import pettingzoo_env, sb3_env, self_play_env
    from zenv.envs.simulator import Simulator
    from zenv.players.agent import Agent
    from zenv.players.loading import load_agent
    from zenv.players.policy import Policy
    from zenv.training.comparing import Comparison, compare
    from zenv.training.converting import Conversion, convert
    from zenv.training.datasets import Export, export
    from zenv.training.seeds import SeedsResult, resume_seeds, train_seeds
    from zenv.training.tracker import Tracker
    from zenv.training.trainer import TrainingInterrupted, TrainingResult, resume, train
    from zenv.training.tuning import TuningResult, resume_tuning, tune

__version__ = "0.1.0"

__all__ = [
    "Advice",
    "Agent",
    "AgentError",
    "Benchmark",
    "Comparison",
    "Conversion",
    "Evaluation",
    "Export",
    "GroupEvaluation",
    "IllegalActionError",
    "NoSolverError",
    "Policy",
    "ReplayReview",
    "Review",
    "SeedsResult",
    "Simulator",
    "Solution",
    "StopTraining",
    "Sweep",
    "Tournament",
    "Tracker",
    "TrainingInterrupted",
    "TrainingResult",
    "TuningResult",
    "View",
    "ZenvError",
    "ZenvWarning",
    "advise",
    "benchmark",
    "check_game",
    "compare",
    "convert",
    "evaluate",
    "evaluate_groups",
    "export",
    "game_names",
    "load_agent",
    "pettingzoo_env",
    "position",
    "register_game",
    "resume",
    "resume_seeds",
    "resume_tuning",
    "review",
    "review_replay",
    "sb3_env",
    "self_play_env",
    "solve",
    "sweep",
    "tournament",
    "train",
    "train_seeds",
    "tune",
    "win_chances",
]

_HOMES = {
    "arena.evaluation": ("Evaluation", "evaluate"),
    "analysis.advice": ("Advice", "advise"),
    "engine.position": ("position",),
    "analysis.review": ("review",),
    "analysis.review.one_game": ("review_replay",),
    "analysis.review.replay_report": ("ReplayReview",),
    "analysis.review.report": ("Review",),
    "analysis.exact_values": ("Solution", "solve", "win_chances"),
    "analysis.groups": ("GroupEvaluation", "evaluate_groups"),
    "arena.standings": ("Tournament",),
    "arena.sweeps": ("Sweep", "sweep"),
    "arena.tournaments": ("tournament",),
    "bench.report": ("Benchmark",),
    "bench.suite": ("benchmark",),
    "conformance.suite": ("check_game",),
    "engine.game": ("register_game",),
    "engine.view": ("View",),
    "envs": ("pettingzoo_env", "sb3_env", "self_play_env"),
    "envs.simulator": ("Simulator",),
    "players.agent": ("Agent",),
    "players.loading": ("load_agent",),
    "players.policy": ("Policy",),
    "training.converting": ("Conversion", "convert"),
    "training.tracker": ("Tracker",),
    "training.comparing": ("Comparison", "compare"),
    "training.datasets": ("Export", "export"),
    "training.seeds": ("SeedsResult", "resume_seeds", "train_seeds"),
    "training.tuning": ("TuningResult", "resume_tuning", "tune"),
    "training.trainer": ("TrainingInterrupted", "TrainingResult", "resume", "train"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"zenv.{module}"), name)
    return zenv.moved.find(__name__, name)


def __dir__() -> list[str]:
    return __all__
