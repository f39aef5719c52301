"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from zenv.errors import ZenvError

if TYPE_CHECKING:
    from zenv.training.config import Config


def count(text: Any) -> int:
    """A whole number, also written as `1e6` or `1_000_000`. The library checks its range."""
    from zenv.support.checking import Between

    try:
        return int(Between(0, 2**128).check(text, int))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a whole number of 0 or more") from None


def number_option(flag: str, meaning: str) -> Any:
    """An option whose value is read by `count`."""
    return typer.Option(flag, parser=count, metavar="N", help=meaning)


Game = Annotated[str, typer.Argument(metavar="GAME", help="A game's name: see `zenv list`.")]
AGENT_FORMS = (
    "A bot's name, a run folder, file.py:name, py:module:name, sb3:model.zip or exec:COMMAND."
)
Agents = Annotated[list[str], typer.Argument(metavar="AGENT...", help=AGENT_FORMS)]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="KEY=VALUE", help="A game option; may be repeated."),
]
Games = Annotated[int, number_option("--games", "How many games to play.")]
Seed = Annotated[int, number_option("--seed", "The same seed gives the same result.")]
Threads = Annotated[
    int | None, number_option("--threads", "Threads to use; by default, all cores.")
]
Data = Annotated[
    str | None,
    typer.Option(
        metavar="DIR", help="Where Today's Challenge is kept; by default, your data folder."
    ),
]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the work over a Ray cluster, or over `local`."),
]
Plot = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", help="Also draw a PNG, SVG or PDF file.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace any file that is in the way.")
]
LuckAdjusted = Annotated[
    bool, typer.Option("--luck-adjusted", help="Add win rates with the luck taken out.")
]
LuckNetwork = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Take the luck out with this network, from `zenv fit-luck`."),
]
Concurrency = Annotated[
    int, number_option("--concurrency", "Calls of slow Python bots to keep in flight.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on from the calls that --record holds.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]

ContestSeed = Annotated[
    int | None,
    number_option(
        "--seed", "The same seed gives the same result. Default: 0; in a contest, secret."
    ),
]
MoveTime = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help="Time for a move (default 1). Any limit gives Python bots processes of their own.",
    ),
]
StartTime = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Time for a bot to load (default 10).")
]
MaxMemory = Annotated[int | None, number_option("--max-memory", "MiB for a bot (default 1024).")]
MaxOutput = Annotated[
    int | None, number_option("--max-output", "KiB that a bot may print in a move (default 64).")
]
MaxFaults = Annotated[
    int | None, number_option("--max-faults", "Withdraw a bot after so many faults (default 5).")
]

Preset = Annotated[
    str | None,
    typer.Argument(metavar="PRESET_OR_FILE", help="By default, the first game's preset."),
]
RunSeed = Annotated[int | None, number_option("--seed", "Replaces the config's seed.")]
RunOut = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="A new folder; by default, one in runs/."),
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A config value, such as ppo.gamma=0.99."),
]


def training_config(
    preset: str | None,
    steps: int | None,
    seed: int | None,
    changes: list[str] | None,
    options: list[str] | None,
    init: str | None = None,
) -> "Config":
    """The config that these arguments describe. A mistake shows before anything is compiled."""
    from zenv.catalogue import game_names
    from zenv.support.assignments import parse_assignments
    from zenv.training.footprint import require_room
    from zenv.training.presets import configure

    config = configure(
        preset or game_names()[0],
        steps=steps,
        seed=seed,
        init=init,
        overrides=parse_assignments(changes or [], "--set"),
        options=parse_assignments(options or [], "--option"),
    )
    require_room(config)
    return config


def refuse_beside_resume(*settings: object) -> None:
    """Raise if any of these arguments was given, since `--resume` would ignore it."""
    if any(setting not in (None, []) for setting in settings):
        raise ZenvError(
            "--resume goes on with the folder's own config, and takes no other settings"
        )


def game_options(game: str, assignments: list[str] | None) -> dict[str, Any]:
    """`--option` values under the options' proper names."""
    from zenv.engine.game import find_game
    from zenv.support.assignments import parse_assignments
    from zenv.support.checking import choice

    known = find_game(game).options.model_fields
    given = parse_assignments(assignments or [], "--option")
    options = {choice("option", key, known): value for key, value in given.items()}
    if len(options) < len(given):
        raise ZenvError("--option: the same option is given twice")
    return options
