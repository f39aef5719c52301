"""The Rich console through which everything is printed."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import rich.console


def console(stream: Any) -> "rich.console.Console":
    """A console that prints users' text as it is, and wraps lines only in a terminal."""
    from rich.console import Console

    is_terminal = stream.isatty()
    return Console(
        file=stream,
        markup=False,
        highlight=False,
        emoji=False,
        width=None if is_terminal else 10_000,
        # Notebook kernels set FORCE_COLOR, which would put escape codes into `str(result)`.
        force_terminal=None if is_terminal else False,
        force_jupyter=False,
    )
