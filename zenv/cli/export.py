"""`zenv export`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.arena.summaries import unfinished_notes
from zenv.cli import arguments, output


def command(
    game: arguments.Game,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Whose games to record.")],
    dataset_id: Annotated[str, typer.Argument(metavar="ID", help="Such as zenv/village-v0.")],
    games: arguments.Games = 1000,
    seed: arguments.Seed = 0,
    option: arguments.Options = None,
    opponent: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help="One for all other seats, or one for each."),
    ] = None,
    seat: Annotated[str, typer.Option(help="The agent's seat.")] = "random",
    encoding: Annotated[str, typer.Option(help="features, onehot or dict.")] = "features",
    reward: Annotated[str, typer.Option(help="win or shaped.")] = "win",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The data sets' folder; by default, Minari's."),
    ] = None,
    overwrite: arguments.Overwrite = False,
    json: arguments.Json = False,
) -> None:
    """Write an agent's games as a Minari data set, masks included."""
    from zenv.training.datasets import export

    with output.progress("recording") as show:
        result = export(
            game,
            agent,
            dataset_id,
            games,
            seed,
            out=out,
            overwrite=overwrite,
            opponents=opponent or None,
            seat=seat,
            encoding=encoding,
            reward=reward,
            progress=show,
            options=arguments.game_options(game, option),
        )
    if json:
        print(result.to_json())
    else:
        size = f"{result.episodes:,} episodes ({result.steps:,} steps, {result.win_rate:.1%} won)"
        output.say(f"Wrote {size} to {result.folder}")
        output.say("\n".join(unfinished_notes(result.truncated, result.forfeited)))
