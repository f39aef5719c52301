"""Small sets as whole numbers, with a bit for each member. Compiled, each call is one instruction.

The loop `while members: member, members = lowest(members), members & members - 1` visits them all.
"""

from typing import Any

from numba.core import cgutils, types

from zenv.engine._numba.memory import lowered


def count(members: int) -> int:
    return int(members).bit_count()


def lowest(members: int) -> int:
    """The lowest member of a set that is not empty."""
    return count((members & -members) - 1)


@lowered(count, returns=types.int64)
def _count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(context.cast(builder, values[0], signature.args[0], types.int64))


@lowered(lowest, returns=types.int64)
def _lowest(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    members = context.cast(builder, values[0], signature.args[0], types.int64)
    return builder.cttz(members, cgutils.false_bit)
