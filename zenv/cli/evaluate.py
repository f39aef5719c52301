"""`zenv eval`"""

from typing import Annotated

import typer

from zenv.cli import arguments, output


def command(
    game: arguments.Game,
    agents: arguments.Agents,
    games: arguments.Games = 10_000,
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
) -> None:
    """Play one match, with seats rotating.

    A lone agent meets the game's default opponent. In a co-operative game, each agent plays the
    same deals. LABEL=AGENT, repeated, groups several runs under one label.
    """
    from zenv.analysis.groups import evaluate_groups, names_groups
    from zenv.arena.contest import DEFAULT_SEED
    from zenv.arena.evaluation import evaluate

    play = evaluate_groups if names_groups(agents, game) else evaluate
    with output.progress("playing") as show:
        result = play(
            game,
            agents,
            games,
            DEFAULT_SEED if seed is None else seed,
            teammates=teammate or None,
            batch_size=batch_size,
            threads=threads,
            progress=show,
            record=record,
            overwrite=overwrite,
            luck_adjusted=luck_adjusted,
            move_time=move_time,
            start_time=start_time,
            max_memory=max_memory,
            max_output=max_output,
            max_faults=max_faults,
            options=arguments.game_options(game, option),
        )
    output.print_result(result, json)
