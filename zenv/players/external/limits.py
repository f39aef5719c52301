"""What a bot in a process of its own may use."""

from typing import Annotated, ClassVar

from zenv.support.checking import Between, Checked


class Limits(Checked):
    key_noun: ClassVar[str] = "limit"
    move_time: Annotated[float, Between(0.001, 86_400)] = 1.0
    """Seconds for one move."""
    start_time: Annotated[float, Between(0.001, 86_400)] = 10.0
    """Seconds to load."""
    max_memory: Annotated[int, Between(1, 1 << 24)] = 1024
    """MiB in use, with any processes that it starts."""
    max_output: Annotated[int, Between(1, 1 << 20)] = 64
    """KiB printed in one move."""
    max_faults: Annotated[int, Between(1, 1_000_000)] = 5
    """The number of faults at which it is withdrawn."""


PATIENT = Limits(move_time=120, start_time=120, max_memory=1 << 24)
"""Generous limits for `exec:` outside matches and tournaments, where no flag can raise one."""
