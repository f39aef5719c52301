"""`zenv compare`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output


def command(
    methods: Annotated[
        list[str],
        typer.Argument(
            metavar="LABEL=FOLDER...",
            help="A run folder, a folder of runs, or a pattern such as 'dqn=runs/dqn-*'. "
            "A label may be repeated. The word `baseline` adds the shipped runs of plain PPO.",
        ),
    ],
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write one page, with the curves.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a row for each run.")
    ] = None,
    plot: arguments.Plot = None,
    seed: arguments.Seed = 0,
    json: arguments.Json = False,
) -> None:
    """Put methods side by side, over seeds and games."""
    from zenv.training.comparing import compare, reports

    with output.progress("playing random and ppo") as show:
        result = compare(methods, seed=seed, html=html, csv=csv, plot=plot, progress=show)
    if json:
        print(result.to_json())
        return
    for table in reports.tables(result):
        output.say(table.heading, "bold")
        output.say(f"{table.caption}\n")
        output.print_table(table.rows[0], table.rows[1:], table.text_columns)
        output.say()
    for note in result.notes:
        output.say(note)
