"""The commands that measure agents by playing matches."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import zenv
from zenv.cli import arguments, output
from zenv.errors import AgentError, ZenvError
from zenv.support.paths import quoted
from zenv.support.wording import printable


def evaluate(
    context: typer.Context,
    game: arguments.Game,
    agents: arguments.Agents,
    games: Annotated[
        int | None,
        arguments.number_option("--games", "Default: 10,000. With a stopping rule, it is the cap."),
    ] = None,
    seed: arguments.ContestSeed = None,
    option: arguments.Options = None,
    teammate: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help="In co-op: one for all other seats, or one for each."),
    ] = None,
    batch_size: Annotated[
        int | None, arguments.number_option("--batch-size", "Games in flight at once.")
    ] = None,
    threads: arguments.Threads = None,
    record: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write a replay of every game here.")
    ] = None,
    overwrite: arguments.Overwrite = False,
    json: arguments.Json = False,
    luck_adjusted: arguments.LuckAdjusted = False,
    move_time: arguments.MoveTime = None,
    start_time: arguments.StartTime = None,
    max_memory: arguments.MaxMemory = None,
    max_output: arguments.MaxOutput = None,
    max_faults: arguments.MaxFaults = None,
    luck_network: arguments.LuckNetwork = None,
    precision: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS", min=0.01, max=25, help="Play until the intervals are ± this narrow."
        ),
    ] = None,
    until_decided: Annotated[
        bool,
        typer.Option("--until-decided", help="Play until one agent is better, or both are level."),
    ] = False,
    margin: Annotated[
        float,
        typer.Option(
            metavar="POINTS", min=0.01, max=50, help="The gap that still counts as level."
        ),
    ] = 2,
    outcomes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each game's result as CSV.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,...", help="An option to draw anew for each game."),
    ] = None,
    concurrency: arguments.Concurrency = 1,
    resume: arguments.Resume = False,
) -> None:
    """Play one match, with seats rotating.

    A lone agent meets the game's default opponent. In a co-operative game, each agent plays the
    same deals. LABEL=AGENT renames an agent, and a repeated label makes a group of runs.
    """
    from zenv.measuring.arguments import DEFAULT_GAMES, DEFAULT_SEED
    from zenv.measuring.groups import has_groups
    from zenv.reports.tables import csv_purpose
    from zenv.support.writing import require_writable

    if outcomes:
        require_writable(outcomes, overwrite, csv_purpose(["game", "agent", "seat"]))
    play = zenv.evaluate_groups if has_groups(agents, game) else zenv.evaluate
    with _reporting_the_start(context, record, json), output.progress("playing") as show:
        result = play(
            game,
            agents,
            DEFAULT_GAMES if games is None else games,
            DEFAULT_SEED if seed is None else seed,
            teammates=teammate or None,
            batch_size=batch_size,
            threads=threads,
            concurrency=concurrency,
            progress=show,
            record=record,
            resume=resume,
            overwrite=overwrite,
            luck_adjusted=luck_network or luck_adjusted,
            precision=precision and precision / 100,
            until_decided=until_decided,
            margin=margin / 100,
            outcomes=bool(outcomes),
            vary=_values(vary or []),
            move_time=move_time,
            start_time=start_time,
            max_memory=max_memory,
            max_output=max_output,
            max_faults=max_faults,
            options=arguments.game_options(game, option),
        )
    if outcomes and isinstance(result, zenv.Evaluation) and result.outcomes:
        result.outcomes.to_csv(outcomes, overwrite=overwrite)
    output.print_result(result, json)


@contextmanager
def _reporting_the_start(context: typer.Context, record: object, json: bool) -> Iterator[None]:
    """If a match is cut short, print the games so far."""
    try:
        yield
    except (AgentError, KeyboardInterrupt) as error:
        result = getattr(error, "result", None)
        if result:
            output.print_result(result, json)
        _say_how_to_resume(context, record)
        raise


def _say_how_to_resume(context: typer.Context, record: object) -> None:
    if record:
        words = [word for word in context.obj if word not in ("--overwrite", "--resume")]
        command = " ".join(map(quoted, ["zenv", *words, "--resume"]))
        print(printable(f"zenv: to go on, run: {command}"), file=sys.stderr)


def tournament(
    context: typer.Context,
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
        typer.Option(
            metavar="PATH", help="Other people's bots, to be confined: a folder, or a file."
        ),
    ] = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Give the bots from --bots your own rights.")
    ] = False,
    record: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep replays of forfeits, and a few from each table."),
    ] = None,
    move_time: arguments.MoveTime = None,
    start_time: arguments.StartTime = None,
    max_memory: arguments.MaxMemory = None,
    max_output: arguments.MaxOutput = None,
    max_faults: arguments.MaxFaults = None,
    luck_network: arguments.LuckNetwork = None,
    cross_play: Annotated[
        bool, typer.Option("--cross-play", help="In co-op: every agent with every teammate.")
    ] = False,
    concurrency: arguments.Concurrency = 1,
    resume: arguments.Resume = False,
) -> None:
    """Play all against all on the same deals, and rate the agents.

    Ctrl-C stops early, and reports what is finished.
    """
    from zenv.measuring.arguments import DEFAULT_GAMES, DEFAULT_SEED
    from zenv.reports.parts import PAGE
    from zenv.reports.tables import csv_purpose
    from zenv.support.writing import require_writable

    options = arguments.game_options(game, option)
    if csv:
        require_writable(csv, overwrite, csv_purpose(["name", "rating", "rating_low"]))
    if html:
        require_writable(html, overwrite, PAGE)
    if csv and html and csv.resolve() == html.resolve():
        raise ZenvError("--csv and --html name the same file")
    with _reporting_the_start(context, record, json), output.progress("playing") as show:
        result = zenv.tournament(
            game,
            agents or (_team_entrants(game) if cross_play and not bots else []),
            DEFAULT_GAMES if games is None else games,
            DEFAULT_SEED if seed is None else seed,
            threads=threads,
            concurrency=concurrency,
            ray=ray,
            progress=show,
            luck_adjusted=luck_network or luck_adjusted,
            cross_play=cross_play,
            bots=bots,
            sandbox=not no_sandbox,
            record=record,
            resume=resume,
            overwrite=overwrite,
            move_time=move_time,
            start_time=start_time,
            max_memory=max_memory,
            max_output=max_output,
            max_faults=max_faults,
            options=options,
        )
    if csv:
        result.to_csv(csv, overwrite=overwrite)
    if html:
        result.to_html(html, overwrite=overwrite)
    output.print_result(result, json)
    if not result.complete:
        _say_how_to_resume(context, record)
        raise typer.Exit(130)


def _team_entrants(game: str) -> list[str]:
    """The policies that play at any table, and the built-in bots."""
    from zenv.engine.game import find_game
    from zenv.players.bots import bot_names
    from zenv.players.roster import for_any_table

    return [*for_any_table(find_game(game).name), *bot_names(find_game(game))]


def sweep(
    game: arguments.Game,
    agents: arguments.Agents,
    vary: Annotated[
        list[str],
        typer.Option(metavar="KEY=A,B,...", help="An option and its values; repeat for a grid."),
    ],
    games: Annotated[int, arguments.number_option("--games", "Games at each point.")] = 10_000,
    seed: arguments.Seed = 0,
    option: arguments.Options = None,
    plot: arguments.Plot = None,
    overwrite: arguments.Overwrite = False,
    threads: arguments.Threads = None,
    json: arguments.Json = False,
    concurrency: arguments.Concurrency = 1,
) -> None:
    """Show how an option, or a deck, changes the game."""
    from zenv.reports import plots

    options = arguments.game_options(game, option)
    if plot:
        plots.check_path(plot, overwrite)
    with output.progress("playing") as show:
        result = zenv.sweep(
            game,
            agents,
            _values(vary),
            games,
            seed,
            threads=threads,
            concurrency=concurrency,
            progress=show,
            options=options,
        )
    if plot:
        result.plot(plot, overwrite=overwrite)
    output.print_result(result, json)


def _values(assignments: list[str]) -> dict[str, list[Any]]:
    from zenv.support.assignments import parse_value

    varied: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, equals, values = assignment.partition("=")
        if not equals or key in varied:
            raise ZenvError(f"--vary: expected each option once, as key=a,b,c, not {assignment!r}")
        varied[key] = [parse_value(value, f"--vary {key}") for value in values.split(",")]
    return varied
