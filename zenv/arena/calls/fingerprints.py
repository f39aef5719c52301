"""Noticing that an agent is no longer the one whose answers a journal holds."""

import dis
import functools
import hashlib
import inspect
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MethodType

from zenv.players.agent import Agent
from zenv.players.policy import Policy
from zenv.players.sources import is_model
from zenv.players.spec import parse_agent

MAX_DEPTH = 4
_PLAIN = (str, bytes, int, float, type(None))


def fingerprint(agent: Agent) -> str:
    """A digest of the agent's file or code, and of the arguments that it was made with.

    It is the same in every process, and leaves out whatever an agent changes as it plays.
    """
    digest = hashlib.sha256()
    source = agent.source
    if isinstance(source, str | os.PathLike):
        path = parse_agent(source, agent.setup.game).path
        if path and path.is_file():
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
    else:
        for part in _parts(source, MAX_DEPTH):
            digest.update(part if isinstance(part, bytes) else ascii(part).encode())
    return digest.hexdigest()[:16]


def _parts(thing: object, depth: int) -> Iterator[object]:
    """The plain values that make a thing what it is. Lists and dicts may be its working memory."""
    if isinstance(thing, _PLAIN):
        yield thing
    elif is_model(thing):
        weights = getattr(thing, "policy", thing).state_dict()  # type: ignore[attr-defined]
        yield from (tensor.cpu().numpy().tobytes() for tensor in weights.values())
    elif isinstance(thing, CodeType):
        yield from (thing.co_code, thing.co_names)
        for constant in thing.co_consts:
            yield from _parts(constant, depth)
    elif depth > 0:
        for inner in _made_of(thing):
            yield from _parts(inner, depth - 1)


def _made_of(thing: object) -> list[object]:
    if isinstance(thing, tuple):
        return list(thing)
    if isinstance(thing, Policy):
        return [thing.function, thing.encoding, thing.sample]
    if isinstance(thing, functools.partial):
        return [thing.func, *thing.args, *sorted(thing.keywords.items())]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, FunctionType):
        keyword_defaults = (thing.__kwdefaults__ or {}).items()
        return [thing.__code__, thing.__defaults__, *keyword_defaults, *_outer_values(thing)]
    kind = thing if isinstance(thing, type) else type(thing)
    methods = [
        inspect.getattr_static(kind, name, None) for name in ("act", "act_batch", "__call__")
    ]
    own = [method for method in methods if isinstance(method, FunctionType)]
    return [*own, *_arguments_kept(thing)] if own else []


def _outer_values(function: FunctionType) -> list[object]:
    """Those of its closure, and global texts such as a prompt, less any that it assigns to."""
    names_by_operation = defaultdict(set)
    for instruction in dis.get_instructions(function):
        if isinstance(instruction.argval, str):
            names_by_operation[instruction.opname].add(instruction.argval)
    values = {
        name: function.__globals__[name]
        for name in names_by_operation["LOAD_GLOBAL"]
        if isinstance(function.__globals__.get(name), str)
    }
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            values[name] = cell.cell_contents
    assigned = names_by_operation["STORE_DEREF"] | names_by_operation["STORE_GLOBAL"]
    return [values[name] for name in sorted(values.keys() - assigned)]


def _arguments_kept(instance: object) -> list[object]:
    """Its attributes that are named after the arguments of its `__init__`."""
    init = inspect.getattr_static(type(instance), "__init__")
    if not isinstance(init, FunctionType):
        return []
    attributes = getattr(instance, "__dict__", {})
    names = inspect.signature(init).parameters
    return [attributes.get(name, attributes.get(f"_{name}")) for name in names]
