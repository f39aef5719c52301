"""Which of the things that a submitted file defines are its bots.

The rule is `_select`. It is applied to a module that has been run, in the bot's own process; and
before that to the file's syntax tree, since a contest must list its entrants without running them.
"""

import ast
import inspect
import warnings
from collections.abc import Collection
from types import ModuleType
from typing import Any, NamedTuple

from zenv.errors import ZenvError
from zenv.players.policy import Policy

_BOT_METHODS = ("act", "act_batch", "turn")  # in order of precedence


class _ClassOutline(NamedTuple):
    """What the rule needs to know of a class."""

    identity: Any  # the class itself, or in a syntax tree its name
    members: Collection[str]  # inherited ones included
    bases: Collection[Any]  # as identities


def _select(classes: list[_ClassOutline]) -> list[Any]:
    """The identities of the classes that are bots.

    They are those with the first of `_BOT_METHODS` that any has; less any that is a base of
    another of them.
    """
    for method in _BOT_METHODS:
        having = [outline for outline in classes if method in outline.members]
        if having:
            bases = [base for outline in having for base in outline.bases]
            return [outline.identity for outline in having if outline.identity not in bases]
    return []


def find_bot(module: ModuleType, file_name: str) -> object:
    """The module's `act`, or else its only bot class, or else its only `Policy`."""
    for name in ("act", "act_batch"):
        if hasattr(module, name):
            return getattr(module, name)
    members = vars(module)
    policies = [member for member in members.values() if isinstance(member, Policy)]
    found = _select(_outlines_in_module(module)) or policies
    if not found:
        raise ZenvError(f"{file_name} has no function act, and no class with an act or turn method")
    if len(found) > 1:
        names = [name for name, member in members.items() if any(member is bot for bot in found)]
        raise ZenvError(
            f"{file_name} has several bots ({', '.join(names)}): choose one with a line such as "
            "act = MyBot"
        )
    return found[0]


def bot_class_names(code: bytes) -> list[str]:
    """The names of the bot classes that some code defines, found without running it.

    There are none if it has an `act` of its own; or if it does not parse, as loading will report.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    if {"act", "act_batch"} & _defined_names(statements):
        return []
    return _select(_outlines_in_syntax(statements))


def _outlines_in_module(module: ModuleType) -> list[_ClassOutline]:
    """The module's own classes that have a bot's method; or if it has none, imported ones."""
    classes = dict.fromkeys(filter(inspect.isclass, vars(module).values()))  # without aliases
    outlines = []
    for found in classes:
        methods = [method for method in _BOT_METHODS if hasattr(found, method)]
        if methods:
            outlines.append(_ClassOutline(found, methods, bases=found.__mro__[1:]))
    own = [outline for outline in outlines if outline.identity.__module__ == module.__name__]
    return own or outlines


def _outlines_in_syntax(statements: list[ast.stmt]) -> list[_ClassOutline]:
    """The classes that these statements define. Of imported bases, it knows only `zombiedice`'s."""
    outlines: dict[str, _ClassOutline] = {}
    for statement in statements:
        if not isinstance(statement, ast.ClassDef):
            continue
        members = _defined_names(statement.body)
        bases = [ast.unparse(base) for base in statement.bases]
        for base in bases:
            if "examples." in base:  # one of the bots in `zombiedice.examples`
                members.add("turn")
            elif base in outlines:
                members.update(outlines[base].members)
        outlines[statement.name] = _ClassOutline(statement.name, members, bases)
    return list(outlines.values())


def _defined_names(statements: list[ast.stmt]) -> set[str]:
    """The names of the functions and variables that these statements define."""
    names = set()
    for statement in statements:
        if isinstance(statement, ast.FunctionDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign):
            names.update(ast.unparse(target) for target in statement.targets)
    return names
