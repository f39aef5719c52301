"""Released import paths that have since moved. Programs and pickles may still use them."""

import importlib.abc
import importlib.machinery
import pkgutil
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

MOVED = {
    # A whole module, or one `module:name`, relative to the package; and where it is now.
    "players.architecture": "networks.architecture",
    "players.networks": "networks.torch_network",
    "players.networks:FlatNetwork": "networks.torch_network:TorchNetwork",
    "players.networks:SharedNetwork": "networks.torch_network:TorchNetwork",
    "players.networks:build_network": "networks.torch_network:TorchNetwork",
    "players.stored:roster": "players.roster:roster",
    "players.stored:set_weights": "networks.torch_network:set_weights",
    "players.stored:weights_of": "networks.torch_network:weights_of",
    "training.ppo:Learner": "training.sb3_learner:SB3Learner",
    "training.ppo:Rollout": "training.rollout:Tally",
}

_MODULES = {f"zenv.{old.partition(':')[0]}" for old in MOVED}


def _forward(module: ModuleType) -> None:
    """Make a module look up the names that it no longer has."""
    old = module.__name__.removeprefix("zenv.")

    def find(name: str) -> Any:
        if new := MOVED.get(f"{old}:{name}"):
            return pkgutil.resolve_name(f"zenv.{new}")
        if old in MOVED and not name.startswith("__"):
            return pkgutil.resolve_name(f"zenv.{MOVED[old]}:{name}")
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module).setdefault("__getattr__", find)


class _Loader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        _forward(module)


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in _MODULES:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # it has gone, or left only a __pycache__ behind
            return importlib.machinery.ModuleSpec(name, _Loader(name, ""), is_package=True)
        spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
