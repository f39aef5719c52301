"""`zenv tournament`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError


def command(
    game: arguments.Game,
    agents: arguments.Agents,
    games: Annotated[int, arguments.number_option("--games", "Games at each table.")] = 10_000,
    seed: arguments.Seed = 0,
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
) -> None:
    """Play all against all on the same deals, and rate the agents.

    Ctrl-C stops early, and reports what is finished.
    """
    from zenv.arena import reports
    from zenv.arena.tournaments import tournament
    from zenv.support import files

    options = arguments.game_options(game, option)
    formats = (csv, reports.to_csv), (html, reports.to_html)
    wanted = [(path, report) for path, report in formats if path]
    for path, _ in wanted:
        files.require_writable(path, overwrite)
    if csv and html and csv.resolve() == html.resolve():
        raise ZenvError("--csv and --html name the same file")
    with output.progress("playing") as show:
        result = tournament(
            game,
            agents,
            games,
            seed,
            threads=threads,
            ray=ray,
            progress=show,
            luck_adjusted=luck_adjusted,
            options=options,
        )
    for path, report in wanted:
        files.write(path, report(result))

    if json:
        print(result.to_json())
    else:
        output.say(reports.heading(result) + "\n", "bold")
        headings, *rows = reports.leaderboard(result)
        output.print_table(headings, rows, text_columns=2)
        output.say(f"\n{reports.cross_caption(result)}:\n")
        headings, *rows = reports.cross_table(result)
        output.print_table(headings, rows, text_columns=2)
        for caption, (headings, *rows) in reports.adjusted_tables(result):
            output.say(f"\n{caption}:\n")
            output.print_table(headings, rows, text_columns=2)
        for note in reports.notes(result):
            output.say(f"\n{note}")
    if not result.complete:
        raise typer.Exit(130)
