"""The commands that judge an agent's decisions: exactly, or by rollouts."""

from pathlib import Path
from typing import Annotated, Any

import typer

import zenv
from zenv.cli import arguments, output
from zenv.errors import ZenvError
from zenv.reports.results import Result


def solve(
    game: arguments.Game,
    agent: Annotated[
        str | None, typer.Option(metavar="AGENT", help="An agent to judge exactly.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="AGENT", help="By default, the game's default opponent.")
    ] = None,
    rarest: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="Skip positions that arise less often than this in a game. "
            "By default 1e-10, or 1e-8 for a bot in plain Python.",
        ),
    ] = None,
    option: arguments.Options = None,
    json: arguments.Json = False,
) -> None:
    """Give exact values for a small game, and for an agent in it."""
    options = arguments.game_options(game, option)
    with output.progress("solving") as show:
        result = zenv.solve(game, agent, against, rarest=rarest, progress=show, options=options)
    output.print_result(result, json)


def review(
    game: Annotated[str | None, typer.Argument(metavar="GAME", help="See `zenv list`.")] = None,
    agent: Annotated[
        str | None, typer.Argument(metavar="AGENT", help="The agent to review.")
    ] = None,
    coach: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Estimate by rollouts of this agent.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Who plays the other seats.")
    ] = None,
    top: Annotated[int, arguments.number_option("--top", "How many mistakes to list.")] = 5,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the chart as PNG, SVG or PDF.")
    ] = None,
    games: Annotated[
        int | None, arguments.number_option("--games", "Games to watch; 1000 by default.")
    ] = None,
    rollouts: Annotated[
        int | None,
        arguments.number_option("--rollouts", "For each mistake: 10000, or 3000 with --replay."),
    ] = None,
    seed: arguments.Seed = 0,
    option: arguments.Options = None,
    threads: arguments.Threads = None,
    json: arguments.Json = False,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Review this one game, and not an agent.")
    ] = None,
    seat: Annotated[
        int | None, arguments.number_option("--seat", "With --replay, review only this seat.")
    ] = None,
    all_hands: Annotated[
        bool, typer.Option("--all-hands", help="With --replay, show private hands of all seats.")
    ] = False,
    overwrite: arguments.Overwrite = False,
) -> None:
    """List the costliest mistakes of an agent, or in a recorded game.

    They are exact where a solver applies and no coach is named, and estimated elsewhere.
    """
    result: Result
    effort: dict[str, Any] = {} if rollouts is None else {"rollouts": rollouts}
    with output.progress("reviewing") as show:
        if replay is not None:
            if game or against or option or games is not None:
                raise ZenvError("--replay takes no GAME, AGENT, --against, --games or --option")
            result = zenv.review_replay(
                replay,
                coach,
                chart=chart,
                overwrite=overwrite,
                seat=seat,
                all_hands=all_hands,
                top=top,
                seed=seed,
                threads=threads,
                progress=show,
                **effort,
            )
        elif game is None or agent is None:
            raise ZenvError("name a GAME and an AGENT to review, or give --replay FILE")
        elif seat is not None or all_hands:
            raise ZenvError("--seat and --all-hands are for a review of one game, with --replay")
        else:
            result = zenv.review(
                game,
                agent,
                coach,
                against=against,
                chart=chart,
                overwrite=overwrite,
                top=top,
                games=1000 if games is None else games,
                seed=seed,
                threads=threads,
                progress=show,
                options=arguments.game_options(game, option),
                **effort,
            )
    output.print_result(result, json)


def advise(
    game: arguments.Game,
    position: Annotated[
        Path,
        typer.Argument(metavar="POSITION", help="A YAML file with fields of the game's view."),
    ],
    agent: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Whom to ask; by default, the strongest at hand."),
    ] = None,
    option: arguments.Options = None,
    json: arguments.Json = False,
) -> None:
    """Say what an agent would play in a position typed by hand."""
    options = arguments.game_options(game, option)
    with output.progress("thinking"):
        advice = zenv.advise(game, position, agent, options=options)
    output.print_result(advice, json)


def fit_luck(
    game: arguments.Game,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the network and its card.")],
    agent: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Whose play to learn the win chances of.")
    ] = None,
    steps: Annotated[int, arguments.number_option("--steps", "Moves to learn from.")] = 6_000_000,
    games: Annotated[int, arguments.number_option("--games", "To measure the saving.")] = 1000,
    seed: arguments.Seed = 0,
    option: arguments.Options = None,
    overwrite: arguments.Overwrite = False,
    json: arguments.Json = False,
) -> None:
    """Fit a win-chance network, for taking the luck out of games.

    Give its folder to --luck-network, in `zenv eval` or `zenv tournament`.
    """
    options = arguments.game_options(game, option)
    with output.progress("fitting") as show:
        result = zenv.fit_luck(
            game,
            out,
            agent=agent,
            steps=steps,
            games=games,
            seed=seed,
            overwrite=overwrite,
            progress=show,
            options=options,
        )
    output.print_result(result, json)
