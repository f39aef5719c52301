"""The matrix product and sum, for compiled code: small float32 matrices, on one thread.

The result is cut into tiles that fit the processor's registers. Each row of a tile is one LLVM
vector, which LLVM splits over whatever registers there are. Every element adds its terms in the
same order, whichever tile it falls in, so a row's result does not depend on the other rows.

BLAS promises no such thing, and it brings threads of its own.
"""

import platform
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, registry, types
from numba.extending import intrinsic, overload

MAX_HEIGHT = 8  # more rows would need more address registers than x86 has

_MATRIX = types.float32[:, :]


def matmul(out: np.ndarray, start: np.ndarray, a: np.ndarray, b: np.ndarray, floor: Any) -> None:
    """`out = maximum(start + a @ b, floor)`. `start` may be `out`.

    Rows may lie at any stride, but only in `a` may columns. This body serves NUMBA_DISABLE_JIT=1.
    """
    out[:] = np.maximum(start + a @ b, floor)


def add(out: np.ndarray, start: np.ndarray, b: np.ndarray, scale: Any, floor: Any) -> None:
    """`out = maximum(start + scale * b, floor)`, likewise."""
    out[:] = np.maximum(start + scale * b, floor)


def _largest_tile() -> tuple[int, int]:
    """Rows and columns whose sums leave enough registers for one row of `b`."""
    _, processor, features = registry.cpu_target.target_context.codegen().magic_tuple()
    if "+avx512f" in features:
        return 4, 64
    if processor == "generic" and platform.machine().lower() in ("x86_64", "amd64"):
        return 2, 16  # SSE2
    return 6, 16  # AVX2 and NEON


def _tiles(builder: Any, length: Any, sizes: Sequence[int]) -> Iterator[tuple[Any, int]]:
    """Emit loops that cover `length`, largest size first. Yields each loop's position and size."""
    first = length.type(0)
    for size in sizes:
        step = length.type(size)
        end = builder.sub(length, builder.srem(builder.sub(length, first), step))
        with cgutils.for_range_slice(builder, first, end, step) as (position, _):
            yield position, size
        first = end


class _Matrix:
    """Emits the loads and stores of a two-dimensional array."""

    def __init__(self, context: Any, builder: Any, value: Any) -> None:
        array = context.make_array(_MATRIX)(context, builder, value)
        self.builder, self.data = builder, array.data
        self.rows, self.columns = cgutils.unpack_tuple(builder, array.shape)
        self.strides = cgutils.unpack_tuple(builder, array.strides)

    def address(self, row: Any, column: Any, width: int) -> Any:
        column_stride = self.strides[1] if width == 1 else column.type(4)
        down, across = (
            self.builder.mul(row, self.strides[0]),
            self.builder.mul(column, column_stride),
        )
        vector = ir.VectorType(ir.FloatType(), width).as_pointer()
        address = self.builder.bitcast(self.data, cgutils.voidptr_t)
        return self.builder.bitcast(
            self.builder.gep(address, [self.builder.add(down, across)]), vector
        )

    def load(self, row: Any, column: Any, width: int) -> Any:
        return self.builder.load(self.address(row, column, width), align=4)

    def store(self, row: Any, column: Any, vector: Any, floor: Any) -> None:
        is_below = self.builder.fcmp_ordered("<", vector, floor)  # so that NaN stays NaN
        address = self.address(row, column, vector.type.count)
        self.builder.store(self.builder.select(is_below, floor, vector), address, align=4)


def _broadcast(builder: Any, number: Any, width: int) -> Any:
    vector = builder.bitcast(number, ir.VectorType(ir.FloatType(), 1))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), width)(None))


def _multiply_add(builder: Any, *terms: Any) -> Any:
    vector = terms[0].type
    signature, name = ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{vector.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), terms)


def _halves(width: int) -> list[int]:
    return [width >> halvings for halvings in range(width.bit_length())]


def _emit_product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    out, start, a, b = (_Matrix(context, builder, value) for value in values[:4])
    tile_height, tile_width = _largest_tile()
    for column, width in _tiles(builder, out.columns, _halves(tile_width)):
        floor = _broadcast(builder, values[4], width)
        tallest = min(tile_height * tile_width // width, MAX_HEIGHT)
        for top, height in _tiles(builder, out.rows, sorted({tallest, tallest // 2, 1})[::-1]):
            rows = [builder.add(top, top.type(offset)) for offset in range(height)]
            sums = [cgutils.alloca_once_value(builder, start.load(i, column, width)) for i in rows]
            with cgutils.for_range(builder, a.columns) as k:
                b_row = b.load(k.index, column, width)
                for i, total in zip(rows, sums, strict=True):
                    factor = _broadcast(builder, a.load(i, k.index, 1), width)
                    builder.store(_multiply_add(builder, factor, b_row, builder.load(total)), total)
            for i, total in zip(rows, sums, strict=True):
                out.store(i, column, builder.load(total), floor)
    return context.get_dummy_value()


def _emit_sum(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    out, start, b = (_Matrix(context, builder, value) for value in values[:3])
    for column, width in _tiles(builder, out.columns, _halves(_largest_tile()[1])):
        scale, floor = (_broadcast(builder, number, width) for number in values[3:])
        with cgutils.for_range(builder, out.rows) as i:
            terms = (matrix.load(i.index, column, width) for matrix in (b, start))
            out.store(i.index, column, _multiply_add(builder, scale, *terms), floor)
    return context.get_dummy_value()


@intrinsic  # type: ignore[untyped-decorator]
def _product(_: Any, out: Any, start: Any, a: Any, b: Any, floor: Any) -> Any:
    return types.void(*[_MATRIX] * 4, types.float32), _emit_product


@intrinsic  # type: ignore[untyped-decorator]
def _sum(_: Any, out: Any, start: Any, b: Any, scale: Any, floor: Any) -> Any:
    return types.void(*[_MATRIX] * 3, types.float32, types.float32), _emit_sum


@overload(matmul, jit_options={"_nrt": False})
def _compiled_matmul(out, start, a, b, floor):  # type: ignore[no-untyped-def]
    return lambda out, start, a, b, floor: _product(out, start, a, b, floor)


@overload(add, jit_options={"_nrt": False})
def _compiled_add(out, start, b, scale, floor):  # type: ignore[no-untyped-def]
    return lambda out, start, b, scale, floor: _sum(out, start, b, scale, floor)
