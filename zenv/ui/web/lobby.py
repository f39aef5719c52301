"""What the server offers for each game: its options, its rules and its agents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from zenv.engine import Game
from zenv.engine._numba.build import all_bots
from zenv.engine.setup import Setup, option_words
from zenv.errors import ZenvError
from zenv.players import search
from zenv.players.bots import OPTIMAL, OPTIMAL_SUMMARY, bot_names
from zenv.players.loading import resolve
from zenv.players.roster import roster
from zenv.players.spec import AgentSpec, Kind, known_names, parse_agent
from zenv.players.stored import POLICY_FILE
from zenv.support.checking import canonical_name
from zenv.support.documents import read_yaml


@dataclass
class Offer:
    summary: str
    sources: dict[int, str]
    """By the number of players, what to load. These may be paths, so the page never sees them."""
    built_in: bool = True


def gather_offers(games: Sequence[Game], extras: Iterable[str]) -> dict[str, dict[str, Offer]]:
    """The agents on offer, by game and name. Each of `extras` is `[GAME=][NAME=]AGENT`."""
    offers = {game.name: _built_in(game) for game in games}
    for extra in extras:
        prefix, equals, rest = extra.partition("=")
        chosen = [game for game in games if equals and game.name == canonical_name(prefix)]
        errors: list[ZenvError] = []
        for game in chosen or games:
            _add(offers[game.name], parse_agent(rest if chosen else extra, game), game, errors)
        if len(errors) == sum(len(game.player_counts) for game in chosen or games):
            raise ZenvError(f"--agent: {errors[0]}")
    return offers


def players_in_words(counts: Iterable[int]) -> str:
    """`1 player`, `2 or 4 players`, `2 to 8 players`."""
    *fewer, most = sorted(counts)
    if not fewer:
        return f"{most} player{'s' * (most > 1)}"
    if len(fewer) > 1 and most - fewer[0] == len(fewer):
        return f"{fewer[0]} to {most} players"
    return f"{', '.join(map(str, fewer))} or {most} players"


def _built_in(game: Game) -> dict[str, Offer]:
    summaries = {
        OPTIMAL: OPTIMAL_SUMMARY,
        **{name: bot.summary for name, bot in zip(bot_names(game), all_bots(game), strict=True)},
        **{name: _describe_policy(folder) for name, folder in roster(game.name).items()},
        "search": search.SUMMARY,
    }
    return {
        name: Offer(summaries[name], dict.fromkeys(game.player_counts, name))
        for name in known_names(game)
    }


def _describe_policy(folder: Path) -> str:
    """A sentence about a shipped policy, with the first result on its card."""
    summary, card = "a neural network, trained by reinforcement learning", folder / "card.yaml"
    if not (folder / POLICY_FILE).exists():
        return "the strongest neural network, trained for each number of players"
    results = read_yaml(card).get("results") if card.is_file() else None
    if not results:
        return summary
    against = f" against {results[0]['against']}" if "against" in results[0] else ""
    return f"{summary}; wins {results[0]['win_rate']:.0%} of games{against}"


def _add(offers: dict[str, Offer], spec: AgentSpec, game: Game, errors: list[ZenvError]) -> None:
    """Offer a user's agent for each player count with which it loads. Other counts add an error.

    Two such agents share a name if their player counts do not overlap. Otherwise the later one's
    name gets a `+`.
    """
    sources = {}
    for players in game.player_counts:
        try:
            resolve(spec.text, Setup(game, {"players": players}))
            sources[players] = spec.text
        except ZenvError as error:
            errors.append(error)
    if not sources:
        return
    name = spec.label or PureWindowsPath(spec.text).name or spec.text  # splits at / and at \
    existing = {canonical_name(other): other for other in offers}
    while taken := existing.get(canonical_name(name)):
        if not offers[taken].built_in and offers[taken].sources.keys().isdisjoint(sources):
            break
        name += "+"
    offer = offers.setdefault(taken or name, Offer("", {}, built_in=False))
    offer.sources |= sources
    kind = "trained network" if spec.kind in (Kind.STORED, Kind.MODEL) else "agent"
    offer.summary = f"your own {kind}, for {players_in_words(offer.sources)}"


def describe(game: Game, agents: Mapping[str, Offer] | list[str]) -> dict[str, Any]:
    """A game's entry in `/api/lobby`. `agents` may also be a plain list of names."""
    offers = agents if isinstance(agents, Mapping) else _built_in(game)
    summaries = {name: offer.summary for name, offer in offers.items()}
    options = [_option(game, option) for option in game.options.describe()]
    return {
        "name": game.name,
        "title": game.title,
        "summary": game.summary,
        "rules": game.rules_text(),
        "has_table": game.browser_table is not None,
        "daily": game.daily,
        "cooperative": game.cooperative,
        "agents": [{"name": name, "summary": summaries.get(name, "")} for name in agents],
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
    """What the page needs to draw one option's form field."""
    name, meaning = option["name"], option["meaning"].replace("`", "")
    schema = game.options.model_json_schema()["properties"][name]
    if name in game.house_files:  # cut off the part about giving a file, which a page cannot do
        meaning = meaning.partition(":")[0].rstrip(".") + "."
    return {
        "name": name,
        "meaning": meaning,
        "words": option_words(game, name),
        "low": schema.get("minimum"),
        "high": schema.get("maximum"),
    }
