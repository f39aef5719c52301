"""`zenv tournament`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError


def command(
    game: arguments.Game,
    agents: Annotated[
        list[str] | None, typer.Argument(metavar="[AGENT...]", help=arguments.AGENT_FORMS)
    ] = None,
    games: Annotated[
        int | None,
        arguments.number_option("--games", "At each table. Default: 10,000; with --bots, 1,000."),
    ] = None,
    seed: arguments.ContestSeed = None,
    option: arguments.Options = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a CSV file.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a report with plots.")
    ] = None,
    threads: arguments.Threads = None,
    ray: arguments.Ray = None,
    overwrite: arguments.Overwrite = False,
    json: arguments.Json = False,
    luck_adjusted: arguments.LuckAdjusted = False,
    bots: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Enter each .py file and subfolder here: a contest."),
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep replays of forfeits, and a few from each table."),
    ] = None,
    move_time: arguments.MoveTime = None,
    start_time: arguments.StartTime = None,
    max_memory: arguments.MaxMemory = None,
    max_output: arguments.MaxOutput = None,
    max_faults: arguments.MaxFaults = None,
) -> None:
    """Play all against all on the same deals, and rate the agents.

    Ctrl-C stops early, and reports what is finished.
    """
    from zenv.arena.contest import DEFAULT_GAMES, DEFAULT_SEED
    from zenv.arena.tournaments import tournament
    from zenv.support import files

    options = arguments.game_options(game, option)
    for path in filter(None, (csv, html)):
        files.require_writable(path, overwrite)
    if csv and html and csv.resolve() == html.resolve():
        raise ZenvError("--csv and --html name the same file")
    with output.progress("playing") as show:
        result = tournament(
            game,
            agents or [],
            DEFAULT_GAMES if games is None else games,
            DEFAULT_SEED if seed is None else seed,
            threads=threads,
            ray=ray,
            progress=show,
            luck_adjusted=luck_adjusted,
            bots=bots,
            record=record,
            overwrite=overwrite,
            move_time=move_time,
            start_time=start_time,
            max_memory=max_memory,
            max_output=max_output,
            max_faults=max_faults,
            options=options,
        )
    for file, report in (csv, result.to_csv), (html, result.to_html):
        if file:
            files.write(file, report())
    output.print_result(result, json)
    if not result.complete:
        raise typer.Exit(130)
