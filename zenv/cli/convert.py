"""`zenv convert`"""

from pathlib import Path
from typing import Annotated

import typer

from zenv.cli import arguments, output


def command(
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
    from zenv.training.converting import convert

    result = convert(
        game, agent, out, overwrite=overwrite, options=arguments.game_options(game, option)
    )
    if json:
        print(result.to_json())
    else:
        size = f"{result.observation_size} numbers of {result.encoding}"
        output.say(f"Wrote {result.path}: from {size} and a mask, to {len(result.actions)} actions")
