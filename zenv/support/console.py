"""The Rich console through which everything is printed."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import rich.console


def console(stream: Any) -> "rich.console.Console":
    """A console that prints users' text as it is, and wraps lines only in a terminal."""
    from rich.console import Console

    settings: dict[str, Any] = {"markup": False, "highlight": False, "emoji": False}
    if not stream.isatty():
        # Notebook kernels set FORCE_COLOR, which would put escape codes into `str(result)`.
        settings |= {"width": 10_000, "force_terminal": False}
    return Console(file=stream, force_jupyter=False, **settings)
