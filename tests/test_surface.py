"""The public names, arguments, flags and routes.

Lines may be added to `surface.txt`, with `python -m tests.test_surface`. None may ever go.
"""

import ast
import dataclasses
import functools
import inspect
import pkgutil
import re
import tempfile
import textwrap
import typing
from pathlib import Path

import pydantic
import typer

import zenv
import zenv.cli
import zenv.engine
from zenv.engine.game import find_game
from zenv.envs import aec, base, sb3, self_play, single, vector
from zenv.players.spec import known_names
from zenv.playing.challenge import ChallengeStore
from zenv.support.results import Result
from zenv.training.config import Config
from zenv.training.presets import presets
from zenv.web.app import create_app

RECORD = Path(__file__).with_name("surface.txt")
NAMED_BY_MODEL_ZIP = (
    "zenv.players.networks.NetworkPolicy",
    "zenv.networks.torch_network.NetworkPolicy",
    "zenv.training.soap.Soap",
)
INTERNAL = {"episodes", "batch"}
"""The engine's objects inside an environment, which training reaches for. They are no promise."""
GAMES = ("zombie-dice", "undead-dice", "village")


def signature(name, function):
    """A line for each argument, so that adding one removes nothing."""
    yield f"{name}()"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters):
        position = place if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else "*"
        simple = isinstance(parameter.default, int | float | str | None)
        yield f"{name}({position}: {parameter.name}{f'={parameter.default!r}' * simple})"
        if (position, parameter.name) == ("*", "options"):  # it was the name of the ** parameter
            yield f"{name}(*: options)"


def members(name, thing):
    if not inspect.isclass(thing):
        yield from signature(name, thing) if inspect.isfunction(inspect.unwrap(thing)) else [name]
        return
    yield name
    if dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
    ours = [kind for kind in thing.__mro__ if kind.__module__.startswith("zenv.")]
    for key, member in {k: v for kind in reversed(ours) for k, v in vars(kind).items()}.items():
        made_by_users = key == "__init__" and not dataclasses.is_dataclass(thing)
        if key.startswith("_") and not made_by_users:
            continue
        if inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            yield from signature(f"{name}.{key}", getattr(thing, key))
        elif isinstance(member, property | functools.cached_property):
            yield f"{name}.{key}"
    for kind in ours:
        yield from (f"{name}.{key}" for key in attributes(kind) - INTERNAL if key[0] != "_")


def attributes(kind):
    """What a class's body declares, and what its methods set on `self`."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    declared = [each for each in definition.body if isinstance(each, ast.Assign | ast.AnnAssign)]
    return {node.id for each in declared for node in stores(each) if isinstance(node, ast.Name)} | {
        node.attr for node in stores(definition) if ast.unparse(node).rpartition(".")[0] == "self"
    }


def stores(tree):
    targets = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
    return [node for node in targets if isinstance(node.ctx, ast.Store)]


def config_keys(annotation, prefix=""):
    """Dotted keys, also those of the models inside lists and dicts."""
    if inspect.isclass(annotation) and issubclass(annotation, pydantic.BaseModel):
        for key, field in annotation.model_fields.items():
            yield prefix + key
            yield from config_keys(field.annotation, f"{prefix}{key}.")
    for inner in typing.get_args(annotation):
        yield from config_keys(inner, prefix)


def result_fields(base):
    for result in base.__subclasses__():
        yield from (f"result {result.__name__}.{f.name}" for f in dataclasses.fields(result))


def surface():
    for module in (zenv, zenv.engine):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    views = single.GameEnv, vector.GameVectorEnv, sb3.GameVecEnv, aec.GameAECEnv
    for env in (*views, self_play.SelfPlayEnv):
        yield from members(f"{env.__module__}.{env.__name__}", env)
    for thing in (
        "zenv.arena.replay.Replay",
        "zenv.arena.solving.best_reply",
        "zenv.arena.solving.win_chances",
        "zenv.analysis.exact_values.best_response",
        "zenv.analysis.exact_values.win_chances",
    ):
        yield from members(thing, pkgutil.resolve_name(thing))
    for function in (base.LearnerEnv, base.BaseEnv):
        yield from (line for line in signature("environment", function) if "=" in line)
    yield from result_fields(Result)
    for named_by_model_zip in NAMED_BY_MODEL_ZIP:
        if inspect.isclass(pkgutil.resolve_name(named_by_model_zip)):
            yield named_by_model_zip

    for game in map(find_game, GAMES):
        yield f"{game.name} {zenv.catalogue.env_id(game.name)} against {game.default_opponent}"
        yield from (f"{game.name} agent {name}" for name in known_names(game))
        yield from (
            f"{game.name} option {o['name']}={o['default']}" for o in game.options.describe()
        )
    yield from (f"config {key}" for key in config_keys(Config))
    yield from (f"preset {name}" for name in presets())

    group = typer.main.get_command(zenv.cli.app)
    for name, command in {"": group, **group.commands}.items():
        for place, parameter in enumerate(command.params):
            flags = [flag for flag in parameter.opts if flag.startswith("-")] or [f"<{place}>"]
            yield from (f"command zenv {name} {flag}" for flag in flags)
    with tempfile.TemporaryDirectory() as data:
        for path, methods in create_app(ChallengeStore(data)).openapi()["paths"].items():
            yield from (f"route {method.upper()} {path}" for method in methods)


def test_nothing_public_has_gone_and_nothing_new_is_unrecorded():
    now, recorded = set(surface()), set(RECORD.read_text().splitlines())
    once_required = {re.sub(r"=.*\)$", ")", line) for line in now}  # it may gain a default
    assert not recorded - now - once_required, "programs rely on these"
    assert not now - recorded, "run `python -m tests.test_surface`"


if __name__ == "__main__":
    earlier = RECORD.read_text().splitlines() if RECORD.exists() else []
    RECORD.write_text("\n".join(sorted({*earlier, *surface()})) + "\n")
