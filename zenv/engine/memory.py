"""Whole-record operations for compiled code, each with a twin for `NUMBA_DISABLE_JIT=1`.

Numba's own record assignment moves a byte at a time, and takes long to compile.
"""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, overload, type_callable


def assign(target: Any, source: Any) -> None:
    """Copy as many bytes as fit, between records or contiguous arrays."""
    if isinstance(target, np.ndarray):
        target[:] = np.frombuffer(source.tobytes(), target.dtype)[: len(target)]
    else:
        for name in set(source.dtype.names) & set(target.dtype.names):
            target[name] = source[name]


def clone(record: Any) -> Any:
    """A scratch copy of a record. It lives on the stack: never return it from the function."""
    return np.frombuffer(bytearray(record.tobytes()), record.dtype)[0]


@intrinsic  # type: ignore[untyped-decorator]
def _move(_: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def span(kind: Any, value: Any) -> tuple[Any, Any]:
            if isinstance(kind, types.Record):
                return value, cgutils.intp_t(kind.size)
            array = context.make_array(kind)(context, builder, value)
            return array.data, builder.mul(array.nitems, array.itemsize)

        (to, room), (origin, size) = map(span, signature.args, values)
        fitting = builder.select(builder.icmp_signed("<", size, room), size, room)
        cgutils.raw_memmove(builder, to, origin, fitting, 1)
        return context.get_dummy_value()

    return types.void(target, source), generate


@overload(assign)
def _compiled_assign(target, source):  # type: ignore[no-untyped-def]
    return lambda target, source: _move(target, source)


# Lowered in place, so that the copy sits in the caller's frame. An inlined overload would do that
# too, but Numba then prunes the caller's "dead" code, and with it writes to the copy's arrays.
@type_callable(clone)  # type: ignore[untyped-decorator]
def _type_of_clone(_: Any) -> Any:
    return lambda record: record


@lower_builtin(clone, types.Record)  # type: ignore[untyped-decorator]
def _compiled_clone(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    copy = cgutils.alloca_once(builder, values[0].type.pointee)
    copy.align = 8
    cgutils.raw_memcpy(builder, copy, values[0], cgutils.intp_t(signature.args[0].size), 1)
    return copy
