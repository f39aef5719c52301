"""Released import paths that have since moved. Programs and pickles may still use them."""

import functools
import importlib
import importlib.abc
import importlib.machinery
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

MODULES = {
    # A released module, relative to the package; and the modules that hold its names now.
    "analysis.review.replay_report": "analysis.review.one_game",  # pickles name it
    "arena.evaluation": "arena.match",
    "arena.groups": "analysis.groups",
    "arena.plots": "support.plots",
    "arena.replay": "support.checking",
    "arena.reports": "arena.standings support.tables",
    "arena.results": "support.results",
    "arena.review": "analysis.review",
    "arena.reviewing": "analysis.review",
    "arena.reviewing.estimated": "analysis.review.estimated",
    "arena.reviewing.exact": "analysis.review",
    "arena.reviewing.report": "analysis.review.report",
    "arena.reviewing.watching": "analysis.review.estimated",
    "arena.schedule": "arena.match",
    "arena.signals": "support.signals",
    "arena.solving": "analysis.exact_values engine.solver",
    "arena.standings": "arena.ratings arena.tournaments",
    "arena.wording": "support.tables",
    "arena.workers": "support.workers",
    "catalogue": "engine.game",
    "checking": "support.checking",
    "cli.bench": "cli.games",
    "cli.deck": "cli.games",
    "cli.evaluate": "cli.matches",
    "cli.export": "cli.training",
    "cli.groups": "cli.output",
    "cli.listing": "cli.games",
    "cli.play": "cli.playing",
    "cli.replay": "cli.playing",
    "cli.review": "cli.analysis",
    "cli.serve": "cli.playing",
    "cli.solve": "cli.analysis",
    "cli.sweep": "cli.matches",
    "cli.tournament": "cli.matches",
    "cli.train": "cli.training",
    "cli.tune": "cli.training",
    "documents": "support.documents",
    "engine.build": "engine._numba.build",
    "engine.exploring": "games.zombie_dice.solver.turn",
    "engine.jit": "engine._numba.jit engine._numba.code_cache",
    "engine.kernels": "engine.encoding_kernel",
    "engine.memory": "engine._numba.intrinsics",
    "engine.solved": "engine.solution_cache",
    "engine.solver": "engine.exact.interface",
    "engine.table": "engine.episodes",
    "engine.threads": "support.threads",
    "envs.conventions": "envs.base",
    "envs.seating": "envs.base",
    "envs.time_limit": "envs.many",  # pickles name it
    "files": "support.files",
    "games.undead_dice.answers": "games.undead_dice.features",
    "games.undead_dice.odds": "games.undead_dice.estimates",
    "games.undead_dice.ring": "engine._numba.intrinsics",
    "games.undead_dice.solved": "games.undead_dice.bots games.undead_dice.numbering",
    "games.undead_dice.steps": "games.undead_dice.piles",
    "games.undead_dice.symmetry": "games.undead_dice.features",
    "games.undead_dice.tables": "games.undead_dice.estimates",
    "games.undead_dice.wording": "games.undead_dice.scene",
    "games.village.odds": "games.village.features games.village.reserve",
    "games.village.outlook": "games.village.rank_costs",
    "games.village.places": "games.village.rules",
    "games.village.wording": "games.village.scene",
    "games.zombie_dice.observation": "games.zombie_dice.rules",
    "games.zombie_dice.odds": "games.zombie_dice.features",
    "games.zombie_dice.solved": "games.zombie_dice.bots games.zombie_dice.numbering",
    "games.zombie_dice.solver.best": "games.zombie_dice.solver.scoreboard",
    "games.zombie_dice.solver.calls": "games.zombie_dice.solver.turn",
    "games.zombie_dice.wording": "games.zombie_dice.scene",
    "players.architecture": "networks.architecture",
    "players.loading": "players.spec",
    "players.names": "players.spec",
    "players.networks": "networks.torch_network",
    "players.stored": "players.roster networks.torch_network",
    "players.zombiedice_turns": "players.zombiedice",
    "playing.streaks": "playing.challenge",
    "progress": "support.progress",
    "tensors": "support.tensors",
    "training.trainer": "training.sb3_learner",
    "web.lobby": "web.app",
    "web.rooms": "web.games",
    "web.stable": "web.agent_service",
}

NAMES = {
    # A released module, and those of its names that have changed. `module:name` is one elsewhere.
    "arena.counts": {"Piece": "Outcomes", "count_piece": "read_outcomes"},
    "arena.reports": {
        "to_csv": "support.results:Result.to_csv",
        "to_html": "support.results:Result.to_html",
    },
    "arena.reviewing.estimated": {"HEATS": "SHORTLISTS"},
    "arena.reviewing.watching": {"Watched": "DecisionSample", "watch": "sample_decisions"},
    "arena.schedule": {"tables": "tournament_tables"},
    "arena.workers": {"Here": "Workers"},
    "checking": {"real": "check_float", "spelling": "canonical_name", "whole": "check_int"},
    "cli.evaluate": {"print_evaluation": "cli.output:print_result"},
    "cli.groups": {"print_footnotes": "print_result", "print_groups": "print_result"},
    "cli.output": {"table": "print_table"},
    "cli.review": {"print_review": "cli.output:print_result"},
    "cli.solve": {"print_solution": "cli.output:print_result"},
    "engine.encodings": {"Reader": "Encoder"},
    "engine.jit": {"prepared": "bind_arguments"},
    "engine.kernels": {
        "CARRY_ON": "NO_ACTION",
        "encode_features": "encode",
        "encode_view": "encode",
        "gather": "write_clipped",
        "seat_everybody": "start_episode",
        "step_table": "step_episodes",
    },
    "engine.solved": {
        "TABLES_VERSION": "SOLUTION_VERSION",
        "Tables": "Arrays",
        "remembered": "cached_solution",
    },
    "engine.table": {"Table": "Episodes"},
    "engine.threads": {"spread": "map_slices"},
    "engine.view": {"view_reader": "view_encoder"},
    "games.undead_dice.odds": {
        "card_outlook": "expected_from_card",
        "hand_outlook": "expected_from_hand",
        "outlook": "expected_dice",
        "LEVEL": "TIE_TOLERANCE",
    },
    "games.undead_dice.rules": {"carry_on": "advance_to_roll"},
    "games.undead_dice.solver.kernels": {"settle": "play_forced_moves"},
    "games.undead_dice.solver.solver": {"RoundOdds": "RoundProbs", "Habit": "HandPolicy"},
    "games.undead_dice.state": {"Happened": "EventKind"},
    "games.village.bots": {"settled": "cost_after_free_actions"},
    "games.village.outlook": {"OUTLOOK": "RANK_COSTS", "table": "lookup_table"},
    "games.village.state": {"Happened": "EventKind"},
    "games.zombie_dice.rules": {"Happened": "EventKind"},
    "games.zombie_dice.solver.best": {"greedy_odds": "greedy_bank_probs"},
    "games.zombie_dice.solver.kernels": {
        "pick": "select_frequent",
        "sweep_back": "backup_values",
        "sweep_on": "propagate_visits",
        "throw": "apply_roll",
    },
    "games.zombie_dice.solver.scoreboard": {
        "best_odds": "best_bank_probs",
        "SETTLED": "PAYOFF_TOLERANCE",
    },
    "players.loading": {"anchored": "with_absolute_paths"},
    "players.networks": {
        "FlatNetwork": "TorchNetwork",
        "SharedNetwork": "TorchNetwork",
        "build_network": "TorchNetwork",
    },
    "playing.coach": {
        "Advice": "Hint",
        "advise": "hint",
        "usual_coach": "players.loading:default_coach",
    },
    "playing.rulebook": {"rules_text": "engine.game:Game.rules_text"},
    "progress": {"unheard": "no_progress"},
    "training.ppo": {
        "Learner": "training.sb3_learner:SB3Learner",
        "Rollout": "training.rollout:Tally",
    },
    "training.soap": {"MOMENTUM": "BETA1", "MEMORY": "BETA2"},
    "web.rooms": {"MAX_ROOMS": "MAX_HOSTED", "Room": "HostedGame", "Rooms": "HostedGames"},
    "web.stable": {"Stable": "AgentService"},
}

# Each command had a module of its own, whose function was called `command`.
for _old, _new in MODULES.items():
    if _old.startswith("cli.") and _new != "cli.output":
        NAMES.setdefault(_old, {})["command"] = _old[4:].replace("listing", "list_games")

_CHANGED = {f"zenv.{old}" for old in (*MODULES, *NAMES)}
_HOOKED = _CHANGED | {old.rpartition(".")[0] for old in _CHANGED} - {"zenv"}


def find(module: str, name: str) -> Any:
    """What a released module or package had under a name that it no longer has."""
    old = module.removeprefix("zenv.")
    homes, renames = [*MODULES.get(old, "").split(), old], NAMES.get(old, {})
    if f"{module}.{name}" in _HOOKED:
        return importlib.import_module(f"{module}.{name}")
    if ":" in (new := renames.get(name, name)):
        return pkgutil.resolve_name(f"zenv.{new}")
    if module in _CHANGED and name == "__all__":  # for `import *`
        return [*renames, *(key for home in homes for key in _names_in(home) if key[0] != "_")]
    if module in _CHANGED and not name.startswith("__"):
        for names in map(_names_in, homes):
            if new in names:
                return names[new]
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def _names_in(module: str) -> dict[str, Any]:
    return vars(importlib.import_module(f"zenv.{module}"))


def renamed(values: Mapping[str, Any], /, **new_names: str) -> dict[str, Any]:
    """A released pickle's attributes, or a caller's keywords, under today's names."""
    return {new_names.get(name, name): value for name, value in values.items()}


def renamed_arguments(**new_names: str) -> Callable[[Function], Function]:
    """Let a function go on taking its released keywords."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            return function(*arguments, **renamed(keywords, **new_names))

        return cast(Function, call)

    return decorate


class _Loader(importlib.machinery.SourceFileLoader):
    """Runs the module's file, if it still has one, and sends missing names to `find`."""

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module).setdefault("__getattr__", functools.partial(find, module.__name__))


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in _HOOKED:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # it has gone, or left only a __pycache__ behind
            return importlib.machinery.ModuleSpec(name, _Loader(name, ""), is_package=True)
        spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
