"""Which fields of a record can ever matter to some compiled functions.

This is a flow analysis of the same intermediate code that Numba compiles. A field is *dead* if its
value goes nowhere but into dead fields, as that of a log or a tally does. Every other use makes it
*live*: a branch, an index, a result, or an argument of a function that is not followed. The order
of statements is ignored, so a field may be called live needlessly, but never dead wrongly.
"""

import enum
import functools
import inspect
import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba.core import ir
from numba.core.compiler import run_frontend

from zenv.engine._numba.compile_errors import location, location_of
from zenv.engine._numba.intrinsics import clone
from zenv.engine._numba.jit import JIT_DISABLED
from zenv.engine.chance import randint, randint_among
from zenv.engine.endings import count_turn
from zenv.engine.events import emit
from zenv.engine.scripts import merge_point
from zenv.errors import NoSolverError

READ_BY_ENGINE = frozenset(("players", "actor", "ending", "max_turns", "won", "legal"))
BOOKKEEPING = frozenset(
    ("unlogged", "serial", "dice_stream", "bot_stream", "paid", "turns", "decisions", "agent")
)
"""The engine's fields that are no part of a position, unless a game's code touches them."""

_PURE_FUNCTIONS = (int, float, bool, abs, min, max)
_PURE_OPERATIONS = frozenset(("binop", "unary", "cast", "build_tuple", "exhaust_iter"))


class _Kind(enum.Enum):
    RECORD = enum.auto()  # the game itself
    COPY = enum.auto()  # a `clone` of it
    OTHER = enum.auto()  # a number, or an array that is not known to be a field


class _Place(NamedTuple):
    """A field itself. If it is an array, it can be written through."""

    name: str


@dataclass(frozen=True)
class _Constant:
    """A global or a literal, such as a function that may be called."""

    identity: int
    value: Any = field(compare=False)


Origins = set[_Kind | _Place | _Constant | str]
"""All that a variable may hold. A string is the name of a field that it was computed from."""

_RECORDS = frozenset((_Kind.RECORD, _Kind.COPY))
_RESULT = "return"  # no variable can have this name


@functools.cache
def live_fields(functions: tuple[Callable, ...], dtype: np.dtype) -> frozenset[str]:
    """The fields that can affect what these functions do. Each takes the record first.

    Raises:
        NoSolverError: If the code does something whose effect cannot be followed.
    """
    return _Analysis(functions, dtype.names or ()).run()


class _Analysis:
    """Goes over all the statements again and again, until it learns nothing new."""

    def __init__(self, functions: Iterable[Callable], fields: Iterable[str]) -> None:
        self._fields = frozenset(fields)
        self._live = set(READ_BY_ENGINE)
        self._inputs: dict[str, set[str]] = defaultdict(set)  # what is stored in each field
        self._variables: dict[tuple[Callable, str], Origins] = defaultdict(set)
        self._statements: dict[Callable, list[ir.Stmt]] = {}
        self._roots = [getattr(function, "py_func", function) for function in functions]
        self._has_learnt = False
        self._function = self._roots[0]  # the one being read
        self._where = ir.unknown_loc

    def run(self) -> frozenset[str]:
        for root in self._roots:
            self._enter(root)
            for number, name in enumerate(inspect.signature(root).parameters):
                self._add(root, name, {_Kind.RECORD if number == 0 else _Kind.OTHER})
        while self._has_learnt:
            self._has_learnt = False
            for function, statements in list(self._statements.items()):
                self._function = function
                for statement in statements:
                    self._where = statement.loc
                    self._visit(statement)
        for root in self._roots:
            self._use(self._variables[root, _RESULT])

        unvisited = list(self._live)
        while unvisited:
            found = self._inputs[unvisited.pop()] - self._live
            self._live |= found
            unvisited += found
        return frozenset(self._live)

    def _enter(self, function: Callable) -> None:
        """Have a plain function's statements visited from now on."""
        if function in self._statements:
            return
        try:
            blocks = run_frontend(function, inline_closures=True).blocks.values()
        except Exception as error:
            where = location_of(function)
            raise NoSolverError(f"{where}: Numba cannot read {function.__name__}") from error
        self._statements[function] = [statement for block in blocks for statement in block.body]
        self._has_learnt = True

    def _add(self, function: Callable, variable: str, origins: Origins) -> None:
        known = self._variables[function, variable]
        self._has_learnt |= not origins <= known
        known |= origins

    def _origins(self, *variables: ir.Var) -> Origins:
        return set().union(*(self._variables[self._function, each.name] for each in variables))

    def _refuse(self, complaint: str) -> NoSolverError:
        where = location(self._where.filename, self._where.line)
        return NoSolverError(f"{where}: {complaint}, so zenv cannot prove an exact answer")

    def _sources(self, origins: Origins) -> set[str]:
        """The fields that a value may have been computed from."""
        if origins & _RECORDS:
            raise self._refuse("the record goes elsewhere than into a @compiled function")
        places = {origin.name for origin in origins if isinstance(origin, _Place)}
        return places | {origin for origin in origins if isinstance(origin, str)}

    def _computed_from(self, origins: Origins) -> Origins:
        return {_Kind.OTHER, *self._sources(origins)}

    def _use(self, origins: Origins) -> None:
        self._live |= self._sources(origins)

    def _store(self, name: str, origins: Origins) -> None:
        self._inputs[name] |= self._sources(origins)
        if name in BOOKKEEPING:
            self._live.add(name)
        if name == "max_turns":
            self._live.add("turns")

    def _visit(self, statement: ir.Stmt) -> None:
        if isinstance(statement, ir.Assign):
            self._add(self._function, statement.target.name, self._evaluate(statement.value))
        elif isinstance(statement, ir.Return):
            self._add(self._function, _RESULT, self._origins(statement.value))
        elif isinstance(statement, ir.SetAttr):
            self._set_field(statement.target, [statement.attr], self._origins(statement.value))
        elif isinstance(statement, ir.SetItem):
            self._set_item(statement)
        elif isinstance(statement, ir.EnterWith):
            raise self._refuse("this leaves compiled code")
        else:
            self._use(self._origins(*statement.list_vars()))

    def _set_field(self, target: ir.Var, names: list[str], value: Origins) -> None:
        targets = self._origins(target)
        if targets & _RECORDS:
            for name in names:
                self._store(name, value)
        if targets - _RECORDS:
            self._use(value | targets - _RECORDS)

    def _set_item(self, statement: ir.SetItem) -> None:
        targets = self._origins(statement.target)
        written = self._origins(statement.index, statement.value)
        if targets & _RECORDS:
            self._set_field(statement.target, self._field_names(statement.index), written)
            return
        for target in targets:
            if isinstance(target, _Place):
                self._store(target.name, written)
            else:
                self._use(written | {target})

    def _field_names(self, index: ir.Var) -> list[str]:
        """The fields that `s[index]` may be."""
        names = [getattr(origin, "value", None) for origin in self._origins(index)]
        if not all(isinstance(name, str) for name in names):
            raise self._refuse("this field of the record is not given by its name")
        return [str(name) for name in names]

    def _evaluate(self, value: Any) -> Origins:
        """What the right side of an assignment may be."""
        if isinstance(value, ir.Var):
            return self._origins(value)
        if isinstance(value, ir.Arg):
            return set(self._variables[self._function, value.name])
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return {self._constant(value.value)}
        operation = getattr(value, "op", None)
        if operation == "call":
            return self._call(value)
        if operation == "getattr":
            return self._attribute(self._origins(value.value), value.attr)
        if operation == "getitem":
            return self._item(value.value, value.index)
        if operation == "inplace_binop":  # the left side may be an array that has other names
            self._use(self._origins(value.rhs))
            return self._computed_from(self._origins(value.lhs))
        operands = self._origins(*value.list_vars())
        if operation not in _PURE_OPERATIONS:
            self._use(operands)
        return self._computed_from(operands)

    def _constant(self, value: Any) -> _Constant:
        owner = getattr(value, "__self__", value)
        is_generator = isinstance(owner, random.Random | np.random.RandomState)
        if is_generator or value is random or value is np.random:
            raise self._refuse("this draws numbers without randint(s, n)")
        return _Constant(id(value), value)

    def _attribute(self, owners: Origins, name: str) -> Origins:
        found: Origins = set()
        for owner in owners:
            if owner in _RECORDS and name in self._fields:
                found.add(_Place(name))
            elif isinstance(owner, _Constant) and isinstance(owner.value, ModuleType):
                found.add(self._constant(getattr(owner.value, name, None)))
            else:
                found |= self._computed_from({owner})
        return found

    def _item(self, container: ir.Var, index: ir.Var) -> Origins:
        containers = self._origins(container)
        self._use(self._origins(index))
        if not containers & _RECORDS:
            return self._computed_from(containers)
        return set().union(
            *(self._attribute(containers, name) for name in self._field_names(index))
        )

    def _call(self, call: ir.Expr) -> Origins:
        results: Origins = set()
        for callee in self._origins(call.func):
            if isinstance(callee, _Constant) and not (call.vararg or call.varkwarg):
                results |= self._call_known(callee.value, call)
            else:
                results |= self._call_unknown(call)
        return results

    def _call_unknown(self, call: ir.Expr) -> Origins:
        origins = self._origins(*call.list_vars())
        if any(_is_compiled(getattr(origin, "value", None)) for origin in origins):
            raise self._refuse("this call cannot be followed")
        self._use(origins)
        return {_Kind.OTHER}

    def _call_known(self, function: Any, call: ir.Expr) -> Origins:
        arguments = self._origins(*call.args, *(variable for _, variable in call.kws))
        if function is emit or function is merge_point:  # in play, these change nothing
            return {_Kind.OTHER}
        if function is count_turn:  # the solver sees to the game's own limit
            if _Kind.COPY in arguments:
                self._live.add("turns")
            return {_Kind.OTHER}
        if function is randint or function is randint_among:
            if _Kind.COPY in arguments:
                raise self._refuse("this rolls on a clone, which foresees the game's own dice")
            self._use(arguments - _RECORDS)
            return {_Kind.OTHER}
        if function is clone and arguments <= _RECORDS:
            return {_Kind.COPY}
        if function is len:  # that of a whole field is fixed
            return self._computed_from({each for each in arguments if not isinstance(each, _Place)})
        if any(function is pure for pure in _PURE_FUNCTIONS):
            return self._computed_from(arguments)
        is_plain_rule = JIT_DISABLED and inspect.isfunction(function) and arguments & _RECORDS
        if _is_compiled(function) or is_plain_rule:
            return self._follow(getattr(function, "py_func", function), call)
        return self._call_unknown(call)

    def _follow(self, function: Callable, call: ir.Expr) -> Origins:
        """Pass the arguments on to a function's own statements. Returns what it may return."""
        self._enter(function)
        signature = inspect.signature(function)
        try:
            given = signature.bind(*call.args, **dict(call.kws)).arguments
        except TypeError:
            raise self._refuse("this call cannot be followed") from None
        for name, parameter in signature.parameters.items():
            if name not in given:
                origins: Origins = {self._constant(parameter.default)}
            elif parameter.kind is parameter.VAR_POSITIONAL:
                origins = self._computed_from(self._origins(*given[name]))
            else:
                origins = self._origins(given[name])
            self._add(function, name, origins)
        return set(self._variables[function, _RESULT])


def _is_compiled(function: object) -> bool:
    return inspect.isfunction(getattr(function, "py_func", None))
