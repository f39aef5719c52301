"""`zenv sweep`"""

import functools
from typing import TYPE_CHECKING, Annotated, Any

import typer

from zenv.arena.wording import with_margin
from zenv.cli import arguments, output
from zenv.errors import ZenvError

if TYPE_CHECKING:
    from zenv.arena.sweeps import Sweep


def command(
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
    threads: arguments.Threads = None,
    json: arguments.Json = False,
) -> None:
    """Show how an option, or a deck, changes the game."""
    from zenv.arena.sweeps import sweep
    from zenv.support import plots

    options = arguments.game_options(game, option)
    if plot:
        plots.check_path(plot)
    with output.progress("playing") as show:
        result = sweep(
            game,
            agents,
            _values(vary),
            games,
            seed,
            threads=threads,
            progress=show,
            options=options,
        )
    if plot:
        result.plot(plot)
    if json:
        print(result.to_json())
    else:
        _print(result)


def _values(assignments: list[str]) -> dict[str, list[Any]]:
    from zenv.players.spec import parse_value

    varied: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, equals, values = assignment.partition("=")
        if not equals or key in varied:
            raise ZenvError(f"--vary: expected each option once, as key=a,b,c, not {assignment!r}")
        varied[key] = [parse_value(value, f"--vary {key}") for value in values.split(",")]
    return varied


def _print(result: "Sweep") -> None:
    margin = functools.partial(with_margin, digits=2)
    varied = ", ".join(result.varied)
    output.say(f"{result.game}: {result.games:,} games a point, seed {result.seed}\n", "bold")
    output.print_table(
        [varied, "agent", "wins", "95% interval"],
        (
            [point.label, a.name, output.percent(a.win_rate), output.interval(a.ci_low, a.ci_high)]
            for point in result.points
            for a in point.evaluation.agents
        ),
        text_columns=2,
    )

    seats = range(max(len(point.seats) for point in result.points))
    endings = {name: None for p in result.points for course in p.courses for name in course.endings}
    rows = [
        [
            point.label,
            agent.name if point.evaluation.cooperative else "",
            margin(course.turns, scale=1),
            *(margin(point.seats[seat]) if seat < len(point.seats) else "" for seat in seats),
            *(margin(course.endings.get(name)) for name in endings),
        ]
        for point in result.points
        for agent, course in zip(point.evaluation.agents, point.courses, strict=False)
    ]
    output.say("\nTurns a game, and in % the seats' wins and the endings, with 95% margins:\n")
    output.print_table(
        [varied, "", "turns", *(f"seat {seat}" for seat in seats), *endings], rows, 2
    )
    matches = [point.evaluation for point in result.points]
    output.say_unfinished(sum(m.truncated for m in matches), sum(m.forfeited for m in matches))
