"""The list of commands, grouped by job as `zenv --help` shows them."""

import inspect
from collections.abc import Callable
from typing import Any

from typer.core import TyperGroup

from zenv.cli import analysis, exports, games, matches, playing, training

Command = Callable[..., None]

COMMANDS_BY_JOB: dict[str, dict[str, Command]] = {
    "Train": {
        "train": training.train,
        "tune": training.tune,
        "compare": training.compare,
    },
    "Evaluate": {
        "eval": matches.evaluate,
        "tournament": matches.tournament,
        "exploit": training.exploit,
        "fit-luck": analysis.fit_luck,
        "bench": games.bench,
    },
    "Analyse": {
        "solve": analysis.solve,
        "review": analysis.review,
        "advise": analysis.advise,
        "sweep": matches.sweep,
    },
    "Play": {
        "list": games.list_games,
        "play": playing.play,
        "serve": playing.serve,
        "replay": playing.replay,
    },
    "Extend": {
        "check": games.check,
        "deck": games.deck,
        "export": exports.export,
        "convert": exports.convert,
    },
}


def summary(command: Command) -> str:
    """The first line of a command's docstring, which must fit beside its name in 80 columns."""
    return (inspect.getdoc(command) or "").splitlines()[0]


class GroupedHelp(TyperGroup):
    """Lists the commands under a heading for each job, and cuts no summary short."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        name_width = max(len(name) for name in self.list_commands(ctx))
        for job, commands in COMMANDS_BY_JOB.items():
            rows = [
                (name.ljust(name_width), summary(command)) for name, command in commands.items()
            ]
            with formatter.section(job):
                formatter.write_dl(rows)
