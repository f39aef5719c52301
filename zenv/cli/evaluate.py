"""`zenv eval`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from zenv.arena.wording import conduct_table
from zenv.cli import arguments, groups, output
from zenv.cli.output import interval, percent

if TYPE_CHECKING:
    from zenv.arena.evaluation import Evaluation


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

    settings: dict[str, Any] = {
        "teammates": teammate or None,
        "batch_size": batch_size,
        "threads": threads,
        "move_time": move_time,
        "start_time": start_time,
        "max_memory": max_memory,
        "max_output": max_output,
        "max_faults": max_faults,
    }
    settings |= {"luck_adjusted": luck_adjusted, "options": arguments.game_options(game, option)}
    seed = DEFAULT_SEED if seed is None else seed
    labelled = names_groups(agents, game)
    with output.progress("playing") as show:
        play: Any = evaluate_groups if labelled else evaluate
        result = play(
            game, agents, games, seed, progress=show, record=record, overwrite=overwrite, **settings
        )
    if json:
        print(result.to_json())
    elif labelled:
        groups.print_groups(result)
    else:
        print_evaluation(result)


def print_evaluation(result: "Evaluation") -> None:
    heading = output.title(result.game, result.options)
    output.say(f"{heading}: {result.games:,} games, seed {result.seed}\n", "bold")
    rows = [
        [agent.name, percent(agent.win_rate), interval(agent.ci_low, agent.ci_high)]
        for agent in result.agents
    ]
    headings = ["agent", "wins", "95% interval"]
    if result.teammates or not result.cooperative:
        headings += [f"seat {seat}" for seat in range(result.options["players"])]
        for row, agent in zip(rows, result.agents, strict=True):
            row += map(percent, agent.by_seat)
    if result.cooperative:
        losses = {name: None for agent in result.agents for name in agent.endings if name != "won"}
        headings += losses
        for row, agent in zip(rows, result.agents, strict=True):
            row += [percent(agent.endings.get(name, 0) / result.games) for name in losses]
    output.print_table(headings, rows)

    if bots := conduct_table(result.agents):
        output.say()
        output.print_table(bots[0], bots[1:], text_columns=2)
    if result.teammates:
        output.say(f"\nTeammates: {', '.join(result.teammates)}")
    groups.print_footnotes(result)
