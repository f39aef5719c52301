"""The command line: each command only parses its arguments, calls the library and prints.

Commands import what they need when they run, so that `--help` stays quick.
"""

import atexit
import gc
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import zenv
from zenv.cli.commands import COMMANDS_BY_JOB, GroupedHelp
from zenv.cli.streams import forgiving_streams
from zenv.errors import ZenvError, ZenvWarning
from zenv.support.signals import unwinding_on_sigterm
from zenv.support.wording import printable

app = typer.Typer(
    name="zenv",
    cls=GroupedHelp,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _commands in COMMANDS_BY_JOB.values():
    for _name, _command in _commands.items():
        app.command(_name)(_command)


@app.callback(invoke_without_command=True)
def _zenv(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    load: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE_OR_MODULE", help="Run code that registers a game of your own."),
    ] = None,
) -> None:
    """Three zombie tabletop games as reinforcement-learning environments."""
    if load:
        from zenv.players.sources import run

        for file_or_module in load:
            run(file_or_module)
    if version:
        print(f"zenv {zenv.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. A user's mistake is one line and status 2."""
    # With Numba and torch loaded, the interpreter's last garbage collections take over a second.
    atexit.register(gc.freeze)
    gc.set_threshold(100_000)  # and importing them sets off hundreds more
    with forgiving_streams(), unwinding_on_sigterm(), _one_line_warnings():
        try:
            words = sys.argv[1:] if arguments is None else list(arguments)
            return app(arguments, "zenv", standalone_mode=False, obj=words) or 0
        except (ZenvError, OSError) as error:
            _complain(str(error))
        except MemoryError as error:
            _complain(f"out of memory. {error}".strip())
        except typer.Abort:  # Ctrl-C
            return 130
        except typer.TyperException as error:
            message = error.format_message() if hasattr(error, "format_message") else str(error)
            _complain(f"{' '.join(message.split())} (see --help)")
        return 2


@contextmanager
def _one_line_warnings() -> Iterator[None]:
    """Inside the block, zenv's own warnings are printed without a file and a line of code."""
    with warnings.catch_warnings():
        show_as_usual = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
            if issubclass(category, ZenvWarning):
                _complain(f"warning: {message}")
            else:
                show_as_usual(message, category, *where)

        warnings.showwarning = show  # type: ignore[assignment]
        yield


def _complain(message: str) -> None:
    print(f"zenv: {printable(message)}", file=sys.stderr)
