"""Whole-record operations for compiled code, each with a twin for `NUMBA_DISABLE_JIT=1`.

Numba's own record assignment moves a byte at a time, and takes long to compile.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types, typing
from numba.core.types.misc import VarArg
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

_CACHE_LINE = 64


def assign(target: Any, source: Any) -> None:
    """Copy as many bytes as fit, between records or contiguous arrays."""
    if isinstance(target, np.ndarray):
        target[:] = np.frombuffer(source.tobytes(), target.dtype)[: len(target)]
    else:
        for name in set(source.dtype.names) & set(target.dtype.names):
            target[name] = source[name]


def clone(record: Any) -> Any:
    """Copy a record, for instance to try a move in it.

    Args:
        record: A game's record.

    Returns:
        The copy. It lives on the stack, so never return it from the function that made it.
    """
    return np.frombuffer(bytearray(record.tobytes()), record.dtype)[0]


def clear(memory: Any) -> None:
    """Set a record or a contiguous array to zeros."""
    assign(memory, np.zeros(memory.shape, memory.dtype)[()])


def prefetch(record: Any) -> None:
    """Start loading a record into the processor's cache."""


def lowered(function: Callable[..., Any], returns: Any = None) -> Callable[[Any], Any]:
    """Decorate the LLVM code that replaces a call. By default it returns its first argument's type.

    Unlike an overload, it costs no compilation of its own, and its stack space is the caller's.
    """

    @infer_global(function)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        prefer_literal = True

        def generic(self, arguments: Any, _: Any) -> Any:
            return typing.signature(returns or arguments[0], *arguments)

    return lower_builtin(function, VarArg(types.Any))


def _span(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    """The address and the size in bytes of a record or a contiguous array."""
    if isinstance(kind, types.Record):
        return value, cgutils.intp_t(kind.size)
    array = context.make_array(kind)(context, builder, value)
    return array.data, builder.mul(array.nitems, array.itemsize)


@lowered(assign, returns=types.none)
def _assign(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    to, room = _span(context, builder, signature.args[0], values[0])
    origin, size = _span(context, builder, signature.args[1], values[1])
    # A branch, so that a size that is known when compiling gets a few moves, and no call.
    with builder.if_else(builder.icmp_signed("<=", size, room), likely=True) as (fits, is_cut):
        with fits:
            cgutils.raw_memmove(builder, to, origin, size, 1)
        with is_cut:
            cgutils.raw_memmove(builder, to, origin, room, 1)
    return context.get_dummy_value()


@lowered(clone)
def _clone(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    with builder.goto_entry_block():
        copy = builder.alloca(values[0].type.pointee)
    copy.align = _CACHE_LINE
    cgutils.raw_memcpy(builder, copy, values[0], cgutils.intp_t(signature.args[0].size), 1)
    return copy


@lowered(clear, returns=types.none)
def _clear(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    cgutils.memset(builder, *_span(context, builder, signature.args[0], values[0]), 0)
    return context.get_dummy_value()


@lowered(prefetch, returns=types.none)
def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    for offset in range(0, signature.args[0].size, _CACHE_LINE):
        start_loading(builder, values[0], offset)
    return context.get_dummy_value()


def start_loading(builder: Any, address: Any, offset: int) -> None:
    """Any address will do: a prefetch never faults."""
    hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, into every level, as data
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * len(hints)])
    load = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(load, [cgutils.pointer_add(builder, address, offset, cgutils.voidptr_t), *hints])
