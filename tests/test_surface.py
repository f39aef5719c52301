"""The public names, arguments, flags and routes.

Lines may be added to `surface.txt`, with `python -m tests.test_surface`. None may ever go.
"""

import dataclasses
import inspect
import pkgutil
import tempfile
from pathlib import Path

import typer

import zenv
import zenv.cli
import zenv.engine
from zenv.engine.game import find_game
from zenv.envs import aec, conventions, sb3, seating, single, vector
from zenv.players.loading import known_names
from zenv.playing.challenge import ChallengeStore
from zenv.support.results import Result
from zenv.training.presets import presets
from zenv.web.app import create_app

RECORD = Path(__file__).with_name("surface.txt")
NAMED_BY_MODEL_ZIP = (
    "zenv.players.networks.NetworkPolicy",
    "zenv.networks.torch_network.NetworkPolicy",
    "zenv.training.soap.Soap",
)
GAMES = ("zombie-dice", "undead-dice", "village")


def signature(name, function):
    """A line for each argument, so that adding one removes nothing."""
    yield f"{name}()"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters):
        position = place if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else "*"
        simple = isinstance(parameter.default, int | float | str | None)
        yield f"{name}({position}: {parameter.name}{f'={parameter.default!r}' * simple})"


def members(name, thing):
    if not inspect.isclass(thing):
        yield from signature(name, thing) if inspect.isfunction(inspect.unwrap(thing)) else [name]
        return
    yield name
    if dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
    ours = [base for base in thing.__mro__ if base.__module__.startswith("zenv.")]
    for key, member in {k: v for base in reversed(ours) for k, v in vars(base).items()}.items():
        made_by_users = key == "__init__" and not dataclasses.is_dataclass(thing)
        if inspect.isfunction(member) and (made_by_users or not key.startswith("_")):
            yield from signature(f"{name}.{key}", member)
        elif isinstance(member, property):
            yield f"{name}.{key}"


def result_fields(base):
    for result in base.__subclasses__():
        yield from (f"result {result.__name__}.{f.name}" for f in dataclasses.fields(result))


def surface():
    for module in (zenv, zenv.engine):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    for view in (single.GameEnv, vector.GameVectorEnv, sb3.GameVecEnv, aec.GameAECEnv):
        yield from members(f"{view.__module__}.{view.__name__}", view)
    for thing in (
        "zenv.arena.replay.Replay",
        "zenv.arena.solving.best_reply",
        "zenv.arena.solving.win_chances",
    ):
        yield from members(thing, pkgutil.resolve_name(thing))
    for function in (seating.set_table, conventions.Conventions):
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
    assert not recorded - now, "programs rely on these"
    assert not now - recorded, "run `python -m tests.test_surface`"


if __name__ == "__main__":
    earlier = RECORD.read_text().splitlines() if RECORD.exists() else []
    RECORD.write_text("\n".join(sorted({*earlier, *surface()})) + "\n")
