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
from llvmlite.binding import Linkage, ModuleRef
from numba.core import bytecode, event, types
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.types.misc import unliteral

from zenv.engine._numba.code_cache import KernelCache, folder_for, patch
from zenv.engine._numba.compile_errors import ExplainingCompiler, FieldCheckingCompiler

Function = TypeVar("Function", bound=Callable)

JIT_DISABLED = bool(numba.config.DISABLE_JIT)

_ENGINE_FOLDER = Path(__file__).parents[1]
COMPILED_FILES = [
    _ENGINE_FOLDER / name
    for name in (
        "_numba/build.py",
        "_numba/intrinsics.py",
        "_numba/jit.py",
        "chance.py",
        "endings.py",
        "events.py",
        "forms.py",
        "kernels.py",
        "scripts.py",
        "state.py",
        "turns_left.py",
    )
]
"""The engine's files that any template's machine code may depend on."""

_SETTINGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_interpreting = contextvars.ContextVar("interpreting", default=JIT_DISABLED)


def _randomise_symbol_ids() -> None:
    """Start Numba's counter for symbol names at a random value, instead of at 1.

    Otherwise two games cached by different processes could share a name, and link to wrong code.
    """
    patch(bytecode.FunctionIdentity, "_unique_ids", itertools.count(secrets.randbits(48)))


_randomise_symbol_ids()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_randomise_symbol_ids)


@contextmanager
def interpreted() -> Iterator[None]:
    """In this context, compiled functions and newly built kernels run as plain Python."""
    token = _interpreting.set(True)
    try:
        yield
    finally:
        _interpreting.reset(token)


def compiled(function: Function) -> Function:
    """Mark a rule, an observation or a bot, to be compiled by Numba when it is first needed."""
    return _compile(function, forceinline=False)


def inlined(function: Function) -> Function:
    """Like `compiled`, but copied into its callers: quicker to run, and slower to compile."""
    return _compile(function, forceinline=True)


def inlined_in_kernel(function: Function) -> Function:
    """Like `inlined`, without reference counting. The function must not allocate arrays."""
    return _compile(function, forceinline=True, _nrt=False)


def _compile(function: Function, **settings: bool) -> Function:
    return function if JIT_DISABLED else cast(Function, _Compiled(function, settings))


class _Compiled:
    """A compiled function whose entry point for Python is built only on the first Python call.

    That entry point holds a second copy of the function and its callees, which is slow to compile.
    """

    def __init__(self, function: Callable, settings: Mapping[str, bool]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        settings = {"_nrt": True, "no_cpython_wrapper": True, **settings}
        self._inner = numba.njit(function, pipeline_class=CalleeCompiler, **settings, **_SETTINGS)
        self._numba_type_ = numba.typeof(self._inner)  # so compiled callers call `_inner`

        # Numba would compile a copy for every width of integer and for every literal passed in.
        usual_call_template = self._inner.get_call_template

        def widened_call_template(argument_types: Iterable[types.Type], keywords: object) -> object:
            return usual_call_template(tuple(map(_widen, argument_types)), keywords)

        patch(self._inner, "get_call_template", widened_call_template)

    @functools.cached_property
    def _from_python(self) -> Callable:
        return numba.njit(self.py_func, _nrt=True, pipeline_class=ExplainingCompiler, **_SETTINGS)

    def __call__(self, *args: object, **keywords: object) -> object:
        function = self.py_func if _interpreting.get() else self._from_python
        return function(*args, **keywords)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__  # by name, like a plain function


def _widen(kind: types.Type) -> types.Type:
    """Map every integer type but uint64, literals included, to int64."""
    kind = unliteral(kind)
    is_integer = isinstance(kind, types.Integer | types.IntEnumMember)
    return types.int64 if is_integer and kind != types.uint64 else kind


def kernel(function: Function) -> Function:
    """Mark a template's function as one that Python calls. It may not allocate arrays."""
    function.is_kernel = True  # type: ignore[attr-defined]
    return function


def undispatched(built_kernel: Callable, *examples: object) -> Callable:
    """A kernel without Numba's slow dispatch on argument types, and so without any check of them.

    It must get arguments like `examples`: arrays of the same dtypes, and contiguous if those are.
    """
    if inspect.isfunction(built_kernel):  # a plain function has no dispatch to skip
        return built_kernel
    argument_types = tuple(numba.typeof(argument) for argument in examples)
    return cast(Dispatcher, built_kernel).compile(argument_types)


def bind_arguments(built_kernel: Callable, *arguments: object) -> Callable[[], int]:
    """`functools.partial` for a kernel, which also skips the dispatch."""
    return functools.partial(undispatched(built_kernel, *arguments), *arguments)


def specialise(
    template: ModuleType,
    name: str,
    bindings: Mapping[str, object],
    sources: Iterable[Path | str],
    variant: str = "",
) -> ModuleType:
    """A compiled copy of `template`, with `bindings` in place of its globals of the same names.

    `name` is the game's, and `variant` tells several copies for one game apart.
    """
    sources = [*sources, *COMPILED_FILES, Path(inspect.getfile(template))]
    template_name = template.__name__.rpartition(".")[2]
    family = "-".join(part for part in (name, template_name, variant) if part)
    folder = folder_for(family, digest(sources))

    module = ModuleType(template.__name__)
    scope = vars(module)
    scope.update({**vars(template), **bindings})
    for function in vars(template).values():
        if not isinstance(function, FunctionType) or function.__module__ != template.__name__:
            continue  # only the template's own functions are copied
        copy = FunctionType(function.__code__, scope, argdefs=function.__defaults__)
        copy.__qualname__ = f"{folder.name.replace('-', '_')}.{function.__name__}"
        if hasattr(function, "is_kernel"):
            scope[function.__name__] = _cached(copy, name, folder)
        else:
            scope[function.__name__] = inlined_in_kernel(copy)
    return module


def digest(sources: Iterable[Path | str]) -> str:
    """A short hash of texts and files. A missing file, as in a notebook, makes it random."""

    def content(source: Path | str) -> bytes:
        if isinstance(source, str):
            return source.encode()
        return source.read_bytes() if source.is_file() else secrets.token_bytes()

    contents = sorted({content(source) for source in sources})
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]


def _cached(function: FunctionType, name: str, folder: Path) -> Callable:
    """Compile a kernel of the game `name` on first use, with a disk cache in `folder`."""
    if _interpreting.get():
        return function
    # `_nrt=False` turns off reference counting of arrays, which would dominate such small rules.
    dispatcher = numba.njit(function, _nrt=False, pipeline_class=ExplainingCompiler, **_SETTINGS)
    patch(dispatcher, "_cache", KernelCache(folder, function.__name__))
    dispatcher.compiling_for = name
    return dispatcher


def is_cached(built_kernel: Callable) -> bool:
    """Whether a kernel needs no compiling, as far as can be told without its arguments."""
    return inspect.isfunction(built_kernel) or cast(Any, built_kernel)._cache.has_entries()


class _Announcer(event.Listener):  # type: ignore[misc]
    """Prints one notice for each game whose kernels have to be compiled."""

    def __init__(self) -> None:
        self.announced: set[str] = set()

    def on_start(self, event: event.Event) -> None:
        name = getattr(event.data["dispatcher"], "compiling_for", None)
        if name and name not in self.announced:
            self.announced.add(name)
            print(f"zenv: compiling {name}; later starts reuse the result", file=sys.stderr)

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


class CalleeCompiler(FieldCheckingCompiler):
    """Compiles a function that only compiled code calls as far as LLVM IR, and no further.

    Each kernel links in its own copy of its callees, so optimising them separately and generating
    their machine code is wasted work. It took two fifths of a cold start.
    """

    def compile_extra(self, function: FunctionType) -> CompileResult:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """A code library that keeps its IR for callers to link, and skips optimisation."""

    def _optimize_final_module(self) -> None:
        """Numba's hook for optimising. This one only marks the IR as to be linked elsewhere."""
        module = self._final_module
        if any(found.name.startswith(RuntimeLinker.PREFIX) for found in module.global_variables):
            super()._optimize_final_module()  # recursive calls need a real address
            return
        self._shared_module = module.clone()
        _set_linkage(self._shared_module, Linkage.linkonce_odr)  # callers keep one copy
        _set_linkage(module, Linkage.available_externally)  # no machine code is made
        for variable in module.global_variables:
            if variable.linkage == Linkage.internal:
                variable.linkage = Linkage.available_externally


def _set_linkage(module: ModuleRef, linkage: Linkage) -> None:
    """Set the linkage of every function that the module defines and exports."""
    for function in module.functions:
        if not function.is_declaration and function.linkage != Linkage.internal:
            function.linkage = linkage
