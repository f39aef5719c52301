"""The commands that describe, customise, check and benchmark a game."""

import json as json_text
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError

if TYPE_CHECKING:
    from zenv.engine import Game


def list_games(json: arguments.Json = False) -> None:
    """List the games, with their options, bots, presets and policies."""
    from zenv.catalogue import game_names
    from zenv.engine.game import find_game

    games = [describe(find_game(name)) for name in game_names()]
    if json:
        print(json_text.dumps({"games": games}, indent=2))
        return
    for game in games:
        _print_description(game)


def _print_description(game: dict[str, Any]) -> None:
    """Print what `describe` returns."""
    output.say(f"{game['name']}  ({game['env_id']})", "bold")
    output.say(f"{game['summary']}\n")
    option_rows = [
        [option["name"], str(option["default"]), option["range"], option["meaning"]]
        for option in game["options"]
    ]
    output.print_table(["option", "default", "range", ""], option_rows, text_columns=4)
    output.say()
    bot_rows = [[bot["name"], bot["plays"]] for bot in game["bots"]]
    output.print_table(["agent", "plays"], bot_rows, text_columns=2)
    output.say(f"\npresets: {', '.join(game['presets']) or 'none'}")
    output.say(f"roster:  {', '.join(game['roster']) or 'none'}\n")


def describe(game: "Game") -> dict[str, Any]:
    """A game's entry in `zenv list --json`."""
    from zenv import catalogue
    from zenv.engine._numba.build import all_bots
    from zenv.players import search
    from zenv.players.roster import roster
    from zenv.training.presets import load_config, presets

    return {
        "name": game.name,
        "env_id": catalogue.env_id(game.name),
        "summary": game.summary,
        "default_opponent": game.default_opponent,
        "options": game.options.describe(),
        "bots": [
            *({"name": bot.name, "plays": bot.summary} for bot in all_bots(game)),
            {"name": "search", "plays": search.SUMMARY},
        ],
        "presets": [name for name in presets() if load_config(name).game == game.name],
        "roster": list(roster(game.name)),
    }


def deck(
    game: arguments.Game,
    option: Annotated[
        str, typer.Argument(metavar="OPTION", help="The game's option that takes the deck.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file; by default, standard output.")
    ] = None,
) -> None:
    """Write out a house deck, to start your own from."""
    from zenv.engine.game import find_game
    from zenv.support.checking import choice
    from zenv.support.paths import quoted
    from zenv.support.reading import read_text
    from zenv.support.writing import write

    found = find_game(game)
    if not found.house_files:
        raise ZenvError(f"{found.name} has no option that takes a deck")
    option = choice("deck option", option, found.house_files)
    text = read_text(found.house_files[option])
    if out is None:
        print(text, end="")
        return
    if os.path.lexists(out):
        raise ZenvError(f"{out} already exists; give --out the name of a new file")
    write(out, text, overwrite=False)
    output.say(f"Wrote {out}. Edit it, then use --option {option}={quoted(out)}")


def check(
    game: arguments.Game,
    options: arguments.Options = None,
    json: arguments.Json = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="Only the checks in plain Python; compile nothing.")
    ] = False,
) -> None:
    """Test a game of your own: zenv --load FILE check GAME.

    The status is 1 if it has faults.
    """
    from zenv.conformance.suite import find_faults, report, setups_to_check

    setups = setups_to_check(game, arguments.game_options(game, options))
    with output.progress("checking") as show:
        faults = find_faults(setups, show, quick)
    found = setups[0].game
    counts = sorted(setup.players for setup in setups)
    if json:
        print(json_text.dumps({"game": found.name, "players": counts, "faults": faults}, indent=2))
    elif faults:
        output.say(report(found, faults))
    else:
        checks = "the quick checks" if quick else "every check"
        output.say(f"{found.name} passes {checks} (players: {', '.join(map(str, counts))})")
    if faults:
        raise typer.Exit(1)


def bench(
    game: Annotated[str | None, typer.Argument(metavar="GAME", help="By default, all.")] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Any Gymnasium id; may be repeated.")
    ] = None,
    only: Annotated[
        str | None,
        typer.Option(
            metavar="PART,...",
            help="Of single, vector, self-play, pettingzoo, calls, bots, ppo, ppo-sb3, start-up; "
            "or profile, for how long, wide and noisy an environment is.",
        ),
    ] = None,
    batch_sizes: Annotated[
        str | None, typer.Option(metavar="N,...", help="Sizes of the vector environment.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="The length of each repeat.")] = 0.3,
    repeats: Annotated[int, arguments.number_option("--repeats", "Repeats of each figure.")] = 5,
    option: arguments.Options = None,
    encoding: Annotated[str, typer.Option(help="features, raw, onehot or dict.")] = "features",
    reward: Annotated[str, typer.Option(help="win or shaped.")] = "win",
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A task of the benchmark to profile; may be repeated."),
    ] = None,
    difference: Annotated[
        float | None, typer.Option(help="How small a difference a profile plans episodes for.")
    ] = None,
    plot: arguments.Plot = None,
    overwrite: arguments.Overwrite = False,
    json: arguments.Json = False,
) -> None:
    """Time an environment, or profile it as a problem."""
    from zenv.benchmarking.bench import benchmark
    from zenv.benchmarking.speed.suite import PARTS
    from zenv.reports import plots

    if option and not game:
        raise ZenvError("--option needs a GAME")
    if plot:
        plots.check_path(plot, overwrite)
    sizes = [arguments.count(size) for size in batch_sizes.split(",")] if batch_sizes else None
    with output.progress("measuring") as show:
        result = benchmark(
            game,
            envs=env or (),
            parts=only.split(",") if only else PARTS,
            batch_sizes=sizes,
            seconds=seconds,
            repeats=repeats,
            tasks=task or (),
            encoding=encoding,
            reward=reward,
            difference=difference,
            progress=show,
            options=arguments.game_options(game, option) if game else None,
        )
    if plot:
        result.plot(plot, overwrite=overwrite)
    output.print_result(result, json)
