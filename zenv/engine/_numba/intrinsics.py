"""Intrinsics: operations on records, short vectors and bit sets, written in LLVM IR.

Each is a plain Python function, which defines the behaviour and runs when the JIT is off, and a
`lowered` implementation that replaces calls to it in compiled code.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types, typing
from numba.core.base import BaseContext
from numba.core.types.misc import VarArg
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

Values = Sequence[Value]
Memory = Any
"""A record, or a contiguous array."""

_CACHE_LINE = 64  # bytes


# Whole records. Numba's own record assignment moves a byte at a time, and is slow to compile.


def assign(target: Memory, source: Memory) -> None:
    """Copy `source` into `target` byte for byte, stopping at the end of the smaller."""
    if isinstance(target, np.ndarray):
        target[:] = np.frombuffer(source.tobytes(), target.dtype)[: len(target)]
    else:
        for name in set(source.dtype.names) & set(target.dtype.names):
            target[name] = source[name]


def clone(record: Memory) -> Memory:
    """Copy a record onto the stack, to try a move in it. Never return the copy to a caller."""
    return np.frombuffer(bytearray(record.tobytes()), record.dtype)[0]


def clear(memory: Memory) -> None:
    """Set a record or a contiguous array to zeros."""
    assign(memory, np.zeros(memory.shape, memory.dtype)[()])


def prefetch(record: Memory) -> None:
    """Start loading a record into the processor's cache."""


def lowered(
    function: Callable, returns: types.Type | None = None
) -> Callable[[Callable], Callable]:
    """Register the decorated IR builder as the compiled implementation of `function`.

    The result has the type `returns`, or by default that of the first argument. Unlike a Numba
    overload, this is not compiled separately, and it allocates in the caller's stack frame.
    """

    @infer_global(function)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        prefer_literal = True

        def generic(self, arguments: Sequence[types.Type], _: object) -> Signature:
            return typing.signature(returns or arguments[0], *arguments)

    return lower_builtin(function, VarArg(types.Any))


def _span(context: BaseContext, builder: IRBuilder, kind: types.Type, value: Value) -> Values:
    """The address and the size in bytes of a record or a contiguous array."""
    if isinstance(kind, types.Record):
        return value, cgutils.intp_t(kind.size)
    array = context.make_array(kind)(context, builder, value)
    return array.data, builder.mul(array.nitems, array.itemsize)


@lowered(assign, returns=types.none)
def _assign(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    target, capacity = _span(context, builder, sig.args[0], args[0])
    source, size = _span(context, builder, sig.args[1], args[1])
    # Branching, unlike min(), keeps a constant size constant, so LLVM can inline the copy.
    is_smaller = builder.icmp_signed("<=", size, capacity)
    with builder.if_else(is_smaller, likely=True) as (fits, truncated):
        with fits:
            cgutils.raw_memmove(builder, target, source, size, itemsize=1)
        with truncated:
            cgutils.raw_memmove(builder, target, source, capacity, itemsize=1)
    return context.get_dummy_value()


@lowered(clone)
def _clone(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    (record,) = args
    with builder.goto_entry_block():  # so that a `clone` in a loop reuses one piece of the stack
        copy = builder.alloca(record.type.pointee)
    copy.align = _CACHE_LINE
    size = cgutils.intp_t(sig.args[0].size)
    cgutils.raw_memcpy(builder, copy, record, size, itemsize=1)
    return copy


@lowered(clear, returns=types.none)
def _clear(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    address, size = _span(context, builder, sig.args[0], args[0])
    cgutils.memset(builder, address, size, 0)
    return context.get_dummy_value()


@lowered(prefetch, returns=types.none)
def _prefetch(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    for offset in range(0, sig.args[0].size, _CACHE_LINE):
        _emit_prefetch(builder, args[0], offset)
    return context.get_dummy_value()


def _emit_prefetch(builder: IRBuilder, address: Value, offset: int) -> None:
    """Emit a prefetch of `address + offset`. It never faults, so the address may be invalid."""
    hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, into every level, as data
    argument_types = [cgutils.voidptr_t] + [hint.type for hint in hints]
    function_type = ir.FunctionType(ir.VoidType(), argument_types)
    function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
    pointer = cgutils.pointer_add(builder, address, offset, cgutils.voidptr_t)
    builder.call(function, [pointer, *hints])


# Short vectors. LLVM would only unroll these loops, because Numba disables the SLP vectoriser.

LANES = 8
"""How many numbers `copy_clipped` moves at once."""

_LOOK_AHEAD = 1024  # bytes: about one observation


def add_flags(target: np.ndarray, members: int, size: int) -> None:
    """`target[i] += 1` for each member i of a bit set. `size` is a constant below 32."""
    target[:size] += (int(members) >> np.arange(size)) & 1


def copy_scaled(target: np.ndarray, counts: np.ndarray, factor: float) -> None:
    """`target[:n] = counts * factor`, from a record's n signed integers to a float32 field."""
    target[: len(counts)] = counts * np.float64(factor)


def copy_clipped(
    target: Memory, source: Memory, low: Memory, high: Memory, to: int, start: int
) -> None:
    """`target[to + i] = clip(source[start + i], low[to + i], high[to + i])` for i < `LANES`."""
    places = slice(to, to + LANES)
    numbers = source[start : start + LANES]
    numbers = np.where(numbers < low[places], low[places], numbers)
    target[places] = np.where(numbers > high[places], high[places], numbers)


def _vector_in(
    context: BaseContext,
    builder: IRBuilder,
    kind: types.Array,
    array: Value,
    size: int,
    start: Value | None = None,
) -> Value:
    """A pointer to `size` elements of an array as one LLVM vector, from index `start` or 0."""
    first_element = context.make_array(kind)(context, builder, array).data
    if start is not None:
        first_element = builder.gep(first_element, [start])
    vector_type = ir.VectorType(context.get_data_type(kind.dtype), size)
    return builder.bitcast(first_element, vector_type.as_pointer())


@lowered(add_flags, returns=types.none)
def _add_flags(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    target_type, members_type, size_type = sig.args
    target_array, members, _ = args
    size = size_type.literal_value
    target = _vector_in(context, builder, target_type, target_array, size)
    numbers = builder.load(target, align=1)

    # Copy the bit set to every lane, and have lane i test bit i. Casting the number to a vector of
    # bits would be shorter, but crashes LLVM without AVX-512.
    words = ir.VectorType(cgutils.int32_t, size)
    zeros = words(None)
    members = context.cast(builder, members, members_type, types.int32)
    in_first_lane = builder.insert_element(zeros, members, cgutils.int32_t(0))
    in_every_lane = builder.shuffle_vector(in_first_lane, in_first_lane, zeros)
    own_bits = builder.and_(in_every_lane, words([1 << lane for lane in range(size)]))
    is_member = builder.icmp_unsigned("!=", own_bits, zeros)

    flags = builder.select(is_member, numbers.type([1] * size), numbers.type([0] * size))
    add = builder.fadd if isinstance(target_type.dtype, types.Float) else builder.add
    builder.store(add(numbers, flags), target, align=1)
    return context.get_dummy_value()


@lowered(copy_scaled, returns=types.none)
def _copy_scaled(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    target_type, counts_type, _ = sig.args
    target_array, counts_array, factor = args
    size = counts_type.nitems
    target = _vector_in(context, builder, target_type, target_array, size)
    counts = _vector_in(context, builder, counts_type, counts_array, size)

    doubles = ir.VectorType(ir.DoubleType(), size)
    factors = doubles(None)
    for lane in range(size):
        factors = builder.insert_element(factors, factor, cgutils.int32_t(lane))
    counts_as_doubles = builder.sitofp(builder.load(counts, align=1), doubles)
    products = builder.fmul(counts_as_doubles, factors)
    builder.store(builder.fptrunc(products, target.type.pointee), target, align=1)
    return context.get_dummy_value()


@lowered(copy_clipped, returns=types.none)
def _copy_clipped(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    to, start = args[-2:]
    target = _vector_in(context, builder, sig.args[0], args[0], LANES, to)
    source = _vector_in(context, builder, sig.args[1], args[1], LANES, start)
    low = _vector_in(context, builder, sig.args[2], args[2], LANES, to)
    high = _vector_in(context, builder, sig.args[3], args[3], LANES, to)

    is_float = isinstance(sig.args[0].dtype, types.Float)
    compare = builder.fcmp_ordered if is_float else builder.icmp_signed
    numbers = builder.load(source, align=1)
    for operator, bounds in (("<", low), (">", high)):
        bound = builder.load(bounds, align=1)
        is_beyond = compare(operator, numbers, bound)
        numbers = builder.select(is_beyond, bound, numbers)
    builder.store(numbers, target, align=1)
    _emit_prefetch(builder, target, _LOOK_AHEAD)  # one line a call; a whole row would stall
    return context.get_dummy_value()


# Bit sets: integers with one bit for each member. This loop visits every member of one:
#     while members:
#         member = lowest(members)
#         members = without_lowest(members)


def count(members: int) -> int:
    """The number of members of a bit set (population count)."""
    return int(members).bit_count()


def lowest(members: int) -> int:
    """The smallest member of a non-empty bit set (count of trailing zeros)."""
    lowest_bit = members & -members
    return count(lowest_bit - 1)


def without_lowest(members: int) -> int:
    """A non-empty bit set without its smallest member."""
    return members & (members - 1)


@lowered(count, returns=types.int64)
def _count(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    members = context.cast(builder, args[0], sig.args[0], types.int64)
    return builder.ctpop(members)


@lowered(lowest, returns=types.int64)
def _lowest(context: BaseContext, builder: IRBuilder, sig: Signature, args: Values) -> Value:
    members = context.cast(builder, args[0], sig.args[0], types.int64)
    return builder.cttz(members, cgutils.false_bit)


@lowered(without_lowest, returns=types.int64)
def _without_lowest(
    context: BaseContext, builder: IRBuilder, sig: Signature, args: Values
) -> Value:
    members = context.cast(builder, args[0], sig.args[0], types.int64)
    return builder.and_(members, builder.sub(members, members.type(1)))
