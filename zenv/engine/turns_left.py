"""A field for the `raw` encoding of a game that `max_turns` cuts off."""

import math

from zenv.engine._numba.jit import inlined
from zenv.engine.layout import Field
from zenv.engine.state import Record

TURNS_LEFT = Field("turns_left", "log₂(1 + the turns until `max_turns`) / 20", shows=("max_turns",))


@inlined
def turns_left(s: Record) -> float:
    """On a log scale, so that the last turns stand apart and the others hardly do."""
    return math.log2(1 + s.max_turns - s.turns) / 20
