"""The matrix product and sum, for compiled code: small float32 matrices, on one thread.

The result is cut into tiles that fit the processor's registers. Each row of a tile is one LLVM
vector, which LLVM splits over whatever registers there are. Every element adds its terms in the
same order, whichever tile it falls in, so a row's result does not depend on the other rows.

BLAS does not guarantee that, and it starts threads of its own.
"""

import platform
from collections.abc import Iterator, Sequence

import numpy as np
from llvmlite.ir import FloatType, FunctionType, IntType, IRBuilder, Value, VectorType
from numba.core import cgutils, registry, types
from numba.core.base import BaseContext
from numba.extending import intrinsic, overload
from numpy import float32, ndarray

MAX_HEIGHT = 8  # more rows would need more address registers than x86 has

_MATRIX = types.float32[:, :]
_FLOAT_BYTES = 4


def matmul(out: ndarray, start: ndarray, a: ndarray, b: ndarray, floor: float32) -> None:
    """`out = maximum(start + a @ b, floor)`. A floor of 0 is a ReLU. `start` may be `out`.

    Each row must be contiguous, except in `a`. This Python body runs only with NUMBA_DISABLE_JIT=1.
    """
    out[:] = np.maximum(start + a @ b, floor)


def add(out: ndarray, start: ndarray, b: ndarray, scale: float32, floor: float32) -> None:
    """`out = maximum(start + scale * b, floor)`, where each row is contiguous."""
    out[:] = np.maximum(start + scale * b, floor)


def _largest_tile() -> tuple[int, int]:
    """The tile's (height, width): its accumulators and one row of `b` must fit in registers."""
    _, processor, features = registry.cpu_target.target_context.codegen().magic_tuple()
    if "+avx512f" in features:
        return 4, 64
    if processor == "generic" and platform.machine().lower() in ("x86_64", "amd64"):
        return 2, 16  # SSE2
    return 6, 16  # AVX2 and NEON


def _tiles(builder: IRBuilder, length: Value, sizes: Sequence[int]) -> Iterator[tuple[Value, int]]:
    """Emit a loop for each tile size, largest first, so that together they cover `length`.

    Yields the tile's offset and size, while `builder` is inside that loop's body.
    """
    first = length.type(0)
    for size in sizes:
        step = length.type(size)
        remainder = builder.srem(builder.sub(length, first), step)  # for the smaller tiles
        end = builder.sub(length, remainder)
        with cgutils.for_range_slice(builder, first, end, step) as (position, _):
            yield position, size
        first = end


class _Matrix:
    """Emits the loads and stores of a two-dimensional array."""

    def __init__(self, context: BaseContext, builder: IRBuilder, value: Value) -> None:
        array = context.make_array(_MATRIX)(context, builder, value)
        self.builder = builder
        self.data = array.data
        self.rows, self.columns = cgutils.unpack_tuple(builder, array.shape)
        self.row_stride, self.column_stride = cgutils.unpack_tuple(builder, array.strides)

    def address(self, row: Value, column: Value, width: int) -> Value:
        """A pointer to the vector `matrix[row, column : column + width]`."""
        builder = self.builder
        # Only single numbers are read from a matrix whose rows may not be contiguous.
        column_stride = self.column_stride if width == 1 else column.type(_FLOAT_BYTES)
        offset = builder.add(builder.mul(row, self.row_stride), builder.mul(column, column_stride))
        address = builder.gep(builder.bitcast(self.data, cgutils.voidptr_t), [offset])
        return builder.bitcast(address, VectorType(FloatType(), width).as_pointer())

    def load(self, row: Value, column: Value, width: int) -> Value:
        return self.builder.load(self.address(row, column, width), align=_FLOAT_BYTES)

    def store(self, row: Value, column: Value, vector: Value, floor: Value) -> None:
        """Store `maximum(vector, floor)`."""
        is_below = self.builder.fcmp_ordered("<", vector, floor)  # so that NaN stays NaN
        address = self.address(row, column, vector.type.count)
        floored = self.builder.select(is_below, floor, vector)
        self.builder.store(floored, address, align=_FLOAT_BYTES)


def _broadcast(builder: IRBuilder, number: Value, width: int) -> Value:
    """Emit a vector that has one float in each of its `width` lanes."""
    vector = builder.bitcast(number, VectorType(FloatType(), 1))
    return builder.shuffle_vector(vector, vector, VectorType(IntType(32), width)(None))


def _multiply_add(builder: IRBuilder, a: Value, b: Value, addend: Value) -> Value:
    """Emit `a * b + addend` for vectors, fused if the processor can."""
    vector = a.type
    signature = FunctionType(vector, [vector, vector, vector])
    name = f"llvm.fmuladd.v{vector.count}f32"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, [a, b, addend])


def _halves(width: int) -> list[int]:
    """64 gives [64, 32, 16, 8, 4, 2, 1]."""
    return [width >> halvings for halvings in range(width.bit_length())]


def _emit_product(
    context: BaseContext, builder: IRBuilder, _: object, values: list[Value]
) -> Value:
    """Emit `matmul`: strips of columns, each cut into tiles of as many rows as fit in registers."""
    out, start, a, b = (_Matrix(context, builder, value) for value in values[:4])
    floor_number = values[4]
    tile_height, tile_width = _largest_tile()
    for column, width in _tiles(builder, out.columns, _halves(tile_width)):
        floor = _broadcast(builder, floor_number, width)
        tallest = min(tile_height * tile_width // width, MAX_HEIGHT)
        heights = sorted({tallest, tallest // 2, 1}, reverse=True)
        for top, height in _tiles(builder, out.rows, heights):
            rows = [builder.add(top, top.type(offset)) for offset in range(height)]
            sums = _emit_tile(builder, start, a, b, rows, column, width)
            for row, total in zip(rows, sums, strict=True):
                out.store(row, column, builder.load(total), floor)
    return context.get_dummy_value()


def _emit_tile(
    builder: IRBuilder,
    start: _Matrix,
    a: _Matrix,
    b: _Matrix,
    rows: list[Value],
    column: Value,
    width: int,
) -> list[Value]:
    """Emit one tile of `start + a @ b`, by adding `a[row, k] * b[k]` for each k in order.

    Returns a pointer to each row's vector of sums. LLVM keeps those in registers.
    """
    sums = [cgutils.alloca_once_value(builder, start.load(row, column, width)) for row in rows]
    with cgutils.for_range(builder, a.columns) as k:
        b_row = b.load(k.index, column, width)
        for row, total in zip(rows, sums, strict=True):
            factor = _broadcast(builder, a.load(row, k.index, 1), width)
            builder.store(_multiply_add(builder, factor, b_row, builder.load(total)), total)
    return sums


def _emit_sum(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> Value:
    """Emit `add`, as one vector operation for each row of each strip of columns."""
    out, start, b = (_Matrix(context, builder, value) for value in values[:3])
    scale_number, floor_number = values[3:]
    _, tile_width = _largest_tile()
    for column, width in _tiles(builder, out.columns, _halves(tile_width)):
        scale = _broadcast(builder, scale_number, width)
        floor = _broadcast(builder, floor_number, width)
        with cgutils.for_range(builder, out.rows) as row:
            b_row = b.load(row.index, column, width)
            start_row = start.load(row.index, column, width)
            out.store(row.index, column, _multiply_add(builder, scale, b_row, start_row), floor)
    return context.get_dummy_value()


@intrinsic
def _product(_, out, start, a, b, floor):  # type: ignore[no-untyped-def]
    """A Numba intrinsic for `matmul`: its signature, and the function that emits its code."""
    return types.void(_MATRIX, _MATRIX, _MATRIX, _MATRIX, types.float32), _emit_product


@intrinsic
def _sum(_, out, start, b, scale, floor):  # type: ignore[no-untyped-def]
    """A Numba intrinsic for `add`: its signature, and the function that emits its code."""
    return types.void(_MATRIX, _MATRIX, _MATRIX, types.float32, types.float32), _emit_sum


@overload(matmul, jit_options={"_nrt": False})
def _compiled_matmul(out, start, a, b, floor):  # type: ignore[no-untyped-def]
    return lambda out, start, a, b, floor: _product(out, start, a, b, floor)


@overload(add, jit_options={"_nrt": False})
def _compiled_add(out, start, b, scale, floor):  # type: ignore[no-untyped-def]
    return lambda out, start, b, scale, floor: _sum(out, start, b, scale, floor)
