"""The errors and warnings that zenv raises on purpose."""

from typing import Any


class ZenvError(ValueError):
    """A mistake in what the user asked for. The message names the cause."""


class IllegalActionError(ZenvError):
    """An action that the rules do not allow in this position."""


class AgentError(ZenvError):
    """An agent raised, or chose something that is not a legal action."""

    result: Any = None
    """If that has ended a match, the `Evaluation` of the games before."""


class NoSolverError(ZenvError):
    """A solver was asked for where none applies."""


class DivergedError(ZenvError):
    """Training has made the network's weights infinite or NaN."""


class StopTraining(Exception):
    """Raised by a `watch` function to end a run early. It is saved, and plays its final matches."""


class ZenvWarning(UserWarning):
    """Something that works, but may not be what the user meant."""
