"""The command line: each command only parses its arguments, calls the library and prints.

Commands import what they need when they run, so that `--help` stays quick.
"""

import atexit
import gc
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

import zenv
from zenv.cli import analysis, games, matches, playing, training
from zenv.cli.streams import forgiving_streams
from zenv.errors import ZenvError, ZenvWarning
from zenv.support.signals import unwinding_on_sigterm
from zenv.support.wording import printable

app = typer.Typer(
    name="zenv", add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "list": games.list_games,
    "train": training.train,
    "tune": training.tune,
    "compare": training.compare,
    "eval": matches.evaluate,
    "tournament": matches.tournament,
    "exploit": training.exploit,
    "fit-luck": analysis.fit_luck,
    "solve": analysis.solve,
    "review": analysis.review,
    "advise": analysis.advise,
    "sweep": matches.sweep,
    "bench": games.bench,
    "export": training.export,
    "convert": training.convert,
    "check": games.check,
    "deck": games.deck,
    "play": playing.play,
    "replay": playing.replay,
    "serve": playing.serve,
}
for _name, _command in _COMMANDS.items():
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
    for place in load or []:
        from zenv.players.sources import run

        run(place)
    if version or context.invoked_subcommand is None:
        print(f"zenv {zenv.__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. A user's mistake is one line and status 2."""
    # With Numba and torch loaded, the interpreter's last garbage collections take over a second.
    atexit.register(gc.freeze)
    with forgiving_streams(), unwinding_on_sigterm(), warnings.catch_warnings():
        usual = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
            if issubclass(category, ZenvWarning):
                _complain(f"warning: {message}")
            else:
                usual(message, category, *where)

        warnings.showwarning = show  # type: ignore[assignment]
        try:
            return app(arguments, "zenv", standalone_mode=False) or 0
        except (ZenvError, OSError) as error:
            _complain(str(error))
        except MemoryError as error:
            _complain(f"out of memory. {error}".strip())
        except typer.Abort:
            return 130
        except typer.TyperException as error:
            message = getattr(error, "format_message", error.__str__)()
            _complain(f"{' '.join(message.split())} (see --help)")
        return 2


def _complain(message: str) -> None:
    print(f"zenv: {printable(message)}", file=sys.stderr)
