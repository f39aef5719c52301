"""Short loops over neighbouring numbers, compiled as vector instructions for any processor.

LLVM unrolls such a loop instead, and Numba turns off the pass that would vectorise the result,
which has miscompiled programs. The plain functions say what happens, and run without the JIT.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from zenv.engine._numba.memory import lowered, start_loading

LANES = 8
"""How many numbers `copy_clipped` moves at once."""

_LOOK_AHEAD = 1024  # bytes: about one observation


def add_flags(target: np.ndarray, members: int, size: int) -> None:
    """Add 1 to a contiguous array at each member of a bit set, all below a constant `size` < 32."""
    target[:size] += int(members) >> np.arange(size) & 1


def copy_scaled(target: np.ndarray, counts: np.ndarray, factor: float) -> None:
    """Multiply a record's field of signed integers, into the start of a field of `float32`."""
    target[: len(counts)] = counts * np.float64(factor)


def copy_clipped(target: Any, source: Any, low: Any, high: Any, to: int, start: int) -> None:
    """Copy `LANES` numbers between flat arrays, within bounds that are indexed like `target`."""
    places, numbers = slice(to, to + LANES), source[start : start + LANES]
    numbers = np.where(numbers < low[places], low[places], numbers)
    target[places] = np.where(numbers > high[places], high[places], numbers)


def _vector_in(context: Any, builder: Any, kind: Any, array: Any, size: int, *place: Any) -> Any:
    """A pointer to `size` numbers of an array, from its start or from a place."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), size)
    return builder.bitcast(builder.gep(data, place) if place else data, vector.as_pointer())


@lowered(add_flags, returns=types.none)
def _add_flags(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, size = signature.args[0], signature.args[2].literal_value
    target = _vector_in(context, builder, kind, values[0], size)
    numbers = builder.load(target, align=1)
    # Casting the number to a vector of bits would be shorter, but crashes LLVM without AVX-512.
    words = ir.VectorType(cgutils.int32_t, size)
    members = context.cast(builder, values[1], signature.args[1], types.int32)
    members = builder.insert_element(words(None), members, cgutils.int32_t(0))
    members = builder.shuffle_vector(members, members, words(None))
    bits = builder.and_(members, words([1 << member for member in range(size)]))
    flags = builder.icmp_unsigned("!=", bits, words(None))
    ones = builder.select(flags, numbers.type([1] * size), numbers.type([0] * size))
    add = builder.fadd if isinstance(kind.dtype, types.Float) else builder.add
    builder.store(add(numbers, ones), target, align=1)
    return context.get_dummy_value()


@lowered(copy_scaled, returns=types.none)
def _copy_scaled(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    size = signature.args[1].nitems
    target, counts = (
        _vector_in(context, builder, signature.args[i], values[i], size) for i in (0, 1)
    )
    doubles = ir.VectorType(ir.DoubleType(), size)
    factors = doubles(None)
    for lane in range(size):
        factors = builder.insert_element(factors, values[2], cgutils.int32_t(lane))
    products = builder.fmul(builder.sitofp(builder.load(counts, align=1), doubles), factors)
    builder.store(builder.fptrunc(products, target.type.pointee), target, align=1)
    return context.get_dummy_value()


@lowered(copy_clipped, returns=types.none)
def _copy_clipped(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    *arrays, to, start = values
    target, source, low, high = (
        _vector_in(context, builder, kind, array, LANES, place)
        for kind, array, place in zip(signature.args, arrays, (to, start, to, to), strict=False)
    )
    is_float = isinstance(signature.args[0].dtype, types.Float)
    compare = builder.fcmp_ordered if is_float else builder.icmp_signed
    numbers = builder.load(source, align=1)
    for beyond, bounds in (("<", low), (">", high)):
        bound = builder.load(bounds, align=1)
        numbers = builder.select(compare(beyond, numbers, bound), bound, numbers)
    builder.store(numbers, target, align=1)
    start_loading(builder, target, _LOOK_AHEAD)  # a little per call: a whole row would stall
    return context.get_dummy_value()
