"""What the page needs to offer a game: its options, its agents and its rules."""

from collections.abc import Mapping
from typing import Any

from zenv.engine import Game
from zenv.engine.setup import option_words
from zenv.web.offers import Offer


def describe(game: Game, agents: Mapping[str, Offer]) -> dict[str, Any]:
    options = [_option(game, option) for option in game.options.describe()]
    return {
        "name": game.name,
        "title": game.title,
        "summary": game.summary,
        "rules": game.rules_text(),
        "has_table": game.browser_table is not None,
        "daily": game.daily,
        "cooperative": game.cooperative,
        "agents": [{"name": name, "summary": offer.summary} for name, offer in agents.items()],
        "default_opponent": game.default_opponent,
        "players": list(game.player_counts),
        "default_players": game.options.check({}).players,
        "options": [option for option in options if option["name"] != "players"],
        "defaults": {
            players: game.options.check({"players": players}).model_dump(mode="json")
            for players in game.player_counts
        },
    }


def _option(game: Game, option: dict[str, Any]) -> dict[str, Any]:
    name, meaning = option["name"], option["meaning"].replace("`", "")
    schema = game.options.model_json_schema()["properties"][name]
    if name in game.house_files:  # its meaning goes on to offer a file, which the page cannot
        meaning = meaning.partition(":")[0].rstrip(".") + "."
    return {
        "name": name,
        "meaning": meaning,
        "words": option_words(game, name),
        "low": schema.get("minimum"),
        "high": schema.get("maximum"),
    }
