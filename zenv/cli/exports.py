"""The commands that write an agent's games, or a policy, in another tool's format."""

from pathlib import Path
from typing import Annotated

import typer

import zenv
from zenv.cli import arguments, output


def export(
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
    encoding: Annotated[str, typer.Option(help="features, raw, onehot or dict.")] = "features",
    reward: Annotated[str, typer.Option(help="win or shaped.")] = "win",
    mask_in_info: Annotated[
        bool, typer.Option("--mask-in-info", help="Plain observations, with masks only in infos.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The data sets' folder; by default, Minari's."),
    ] = None,
    overwrite: arguments.Overwrite = False,
    json: arguments.Json = False,
) -> None:
    """Write an agent's games as a Minari data set, masks included."""
    with output.progress("recording") as show:
        result = zenv.export(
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
            mask_in_info=mask_in_info,
            progress=show,
            options=arguments.game_options(game, option),
        )
    output.print_result(result, json)


def convert(
    game: arguments.Game,
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="A run folder, a policy file or a roster name.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path(
        "policy.onnx"
    ),
    option: arguments.Options = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
    json: arguments.Json = False,
) -> None:
    """Write a trained policy as ONNX, for use outside zenv."""
    options = arguments.game_options(game, option)
    result = zenv.convert(game, agent, out, overwrite=overwrite, options=options)
    output.print_result(result, json)
