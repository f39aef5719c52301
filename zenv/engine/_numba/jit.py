"""Compiling with Numba, and keeping the result on disk.

Numba cannot cache a function that receives compiled functions as arguments or closes over them,
and it notices edits only to the calling file. So generic code is written as a *template* module
that calls `game.apply(...)`, and `specialise` makes a copy of it for each game, cached in a folder
named after the game and a digest of all the source that went into it.
"""

import contextvars
import functools
import hashlib
import inspect
import itertools
import os
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import bytecode, event, types
from numba.core.types.misc import unliteral

from zenv.engine._numba.code_cache import enable_cache, folder_for, patch
from zenv.engine._numba.compile_errors import ExplainingCompiler
from zenv.engine._numba.linking import CalleeCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

JIT_DISABLED = bool(numba.config.DISABLE_JIT)

_SETTINGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_interpreting = contextvars.ContextVar("interpreting", default=JIT_DISABLED)


def _number_symbols_apart() -> None:
    """Numba tells the copies of a function apart by a counter that starts at 1 in every process.

    Two games cached by different processes could then link to each other's copy.
    """
    patch(bytecode.FunctionIdentity, "_unique_ids", itertools.count(secrets.randbits(48)))


_number_symbols_apart()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_number_symbols_apart)


@contextmanager
def interpreted() -> Iterator[None]:
    """Meanwhile, compiled functions run as plain Python, and so do the kernels that are built."""
    token = _interpreting.set(True)
    try:
        yield
    finally:
        _interpreting.reset(token)


def compiled(function: Function) -> Function:
    """Mark a rule, an observation or a bot, to be compiled when it is first needed.

    Args:
        function: Written in Numba's subset of Python.

    Returns:
        A function that both compiled code and Python can call.
    """
    return _compile(function, forceinline=False)


def inlined(function: Function) -> Function:
    """Like `compiled`, but copied into its callers: quicker to run, and slower to compile.

    Args:
        function: Written in Numba's subset of Python.

    Returns:
        A function that both compiled code and Python can call.
    """
    return _compile(function, forceinline=True)


def inlined_in_kernel(function: Function) -> Function:
    """`inlined`, for code that makes no array, and so need not count references to arrays."""
    return _compile(function, forceinline=True, _nrt=False)


def _compile(function: Function, **settings: bool) -> Function:
    return function if JIT_DISABLED else cast(Function, _Compiled(function, settings))


class _Compiled:
    """A function for compiled code to call. Its wrapper for Python is built only if it is used.

    That wrapper holds a second copy of the function and all its callees, for LLVM to optimise.
    """

    def __init__(self, function: Callable[..., Any], settings: Mapping[str, bool]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        settings = {"_nrt": True, "no_cpython_wrapper": True, **settings}
        self._inner = inner = numba.njit(
            function, pipeline_class=CalleeCompiler, **settings, **_SETTINGS
        )
        self._numba_type_ = numba.typeof(inner)
        # Numba would compile a copy for every width of integer and for every literal passed in.
        usual = inner.get_call_template
        patch(inner, "get_call_template", lambda args, kws: usual(tuple(map(_widen, args)), kws))

    @functools.cached_property
    def _from_python(self) -> Any:
        return numba.njit(self.py_func, _nrt=True, pipeline_class=ExplainingCompiler, **_SETTINGS)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return (self.py_func if _interpreting.get() else self._from_python)(*args, **keywords)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__  # by name, like a plain function


def _widen(kind: Any) -> Any:
    kind = unliteral(kind)
    is_integer = isinstance(kind, types.Integer | types.IntEnumMember)
    return types.int64 if is_integer and kind != types.uint64 else kind


def kernel(function: Function) -> Function:
    """Mark a template's function as one that Python calls. It may not allocate arrays."""
    function.is_kernel = True  # type: ignore[attr-defined]
    return function


def bind_arguments(built_kernel: Any, *arguments: Any) -> Callable[[], Any]:
    """A call with fixed arguments, which skips Numba's type check: that costs more than a move."""
    if not inspect.isfunction(built_kernel):
        built_kernel = built_kernel.compile(tuple(map(numba.typeof, arguments)))
    return functools.partial(built_kernel, *arguments)


def specialise(
    template: ModuleType,
    name: str,
    bindings: Mapping[str, Any],
    sources: Iterable[Path],
    variant: str = "",
) -> Any:
    """A compiled copy of `template`, with `bindings` in place of its globals of the same names.

    `name` is the game's, and `variant` tells several copies for one game apart.
    """
    engine = Path(__file__).parents[1].rglob("*.py")
    sources = [*sources, *engine, Path(inspect.getfile(template))]
    family = "-".join(filter(None, (name, template.__name__.rpartition(".")[2], variant)))
    folder = folder_for(family, digest(sources))
    module = ModuleType(template.__name__)
    scope = vars(module)
    scope.update({**vars(template), **bindings})
    for function in vars(template).values():
        if isinstance(function, FunctionType) and function.__module__ == template.__name__:
            copy = FunctionType(function.__code__, scope, argdefs=function.__defaults__)
            copy.__qualname__ = f"{folder.name.replace('-', '_')}.{function.__name__}"
            is_kernel = hasattr(function, "is_kernel")
            built = _cached(copy, name, folder) if is_kernel else inlined_in_kernel(copy)
            scope[function.__name__] = built
    return module


def digest(files: Iterable[Path]) -> str:
    """Code with no file, as in a notebook, may have changed unseen: it never matches again."""
    contents = sorted({f.read_bytes() if f.is_file() else secrets.token_bytes() for f in files})
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]


def _cached(function: FunctionType, name: str, folder: Path) -> Any:
    if _interpreting.get():
        return function
    # Without the runtime, arguments carry no reference counts into the rules.
    dispatcher = numba.njit(function, _nrt=False, pipeline_class=ExplainingCompiler, **_SETTINGS)
    enable_cache(dispatcher, folder)
    dispatcher.compiling_for = name
    return dispatcher


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause when a kernel is not in the cache."""

    def __init__(self) -> None:
        self.announced: set[str] = set()

    def on_start(self, event: Any) -> None:
        name = getattr(event.data["dispatcher"], "compiling_for", None)
        if name and name not in self.announced:
            self.announced.add(name)
            print(f"zenv: compiling {name}; later starts reuse the result", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
