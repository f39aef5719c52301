"""`zenv list`"""

import json as json_text
from typing import TYPE_CHECKING, Any

from zenv.cli import arguments, output

if TYPE_CHECKING:
    from zenv.engine import Game


def command(json: arguments.Json = False) -> None:
    """List the games, with their options, bots, presets and trained policies."""
    from zenv.catalogue import game_names
    from zenv.engine.game import find_game

    games = [describe(find_game(name)) for name in game_names()]
    if json:
        print(json_text.dumps({"games": games}, indent=2))
        return
    for game in games:
        output.say(f"{game['name']}  ({game['env_id']})", "bold")
        output.say(f"{game['summary']}\n")
        rows = ([o["name"], str(o["default"]), o["range"], o["meaning"]] for o in game["options"])
        output.print_table(["option", "default", "range", ""], rows, text_columns=4)
        output.say()
        output.print_table(["agent", "plays"], (list(agent.values()) for agent in game["bots"]), 2)
        output.say(f"\npresets: {', '.join(game['presets']) or 'none'}")
        output.say(f"roster:  {', '.join(game['roster']) or 'none'}\n")


def describe(game: "Game") -> dict[str, Any]:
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
