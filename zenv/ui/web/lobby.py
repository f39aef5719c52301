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
    """The agents on offer, by game and name. Each of `extras` is `[GAME=][NAME=]AGENT`.

    An extra is offered wherever it loads. If that is nowhere, its first error is raised.
    """
    offers = {game.name: _built_in(game) for game in games}
    for extra in extras:
        its_games, agent_name = _split_game(extra, games)
        errors: list[ZenvError] = []
        is_offered = False
        for game in its_games:
            spec = parse_agent(agent_name, game)
            player_counts = _counts_that_load(spec, game, errors)
            if player_counts:
                _add_offer(offers[game.name], spec, player_counts)
                is_offered = True
        if not is_offered:
            raise ZenvError(f"--agent: {errors[0]}")
    return offers


def _split_game(extra: str, games: Sequence[Game]) -> tuple[Sequence[Game], str]:
    """The game that a leading `GAME=` names, and the rest; or else all games, and all the text."""
    prefix, equals, rest = extra.partition("=")
    named = [game for game in games if game.name == canonical_name(prefix)]
    return (named, rest) if equals and named else (games, extra)


def players_in_words(counts: Iterable[int]) -> str:
    """`1 player`, `2 or 4 players`, `2 to 8 players`."""
    *fewer, most = sorted(counts)
    if not fewer:
        return "1 player" if most == 1 else f"{most} players"
    are_consecutive = most - fewer[0] == len(fewer)
    if are_consecutive and len(fewer) > 1:
        return f"{fewer[0]} to {most} players"
    return f"{', '.join(map(str, fewer))} or {most} players"


def _built_in(game: Game) -> dict[str, Offer]:
    """An offer for each of the game's agents that ship with zenv, by name."""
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
    has_policy_for_each_count = not (folder / POLICY_FILE).exists()
    if has_policy_for_each_count:
        return "the strongest neural network, trained for each number of players"
    summary = "a neural network, trained by reinforcement learning"
    card = folder / "card.yaml"
    results = read_yaml(card).get("results") if card.is_file() else None
    if not results:
        return summary
    first = results[0]
    against = f" against {first['against']}" if "against" in first else ""
    return f"{summary}; wins {first['win_rate']:.0%} of games{against}, with the usual options"


def _counts_that_load(spec: AgentSpec, game: Game, errors: list[ZenvError]) -> list[int]:
    """The player counts with which an agent loads. Each other count adds to `errors`."""
    counts = []
    for players in game.player_counts:
        try:
            resolve(spec.text, Setup(game, {"players": players}))
        except ZenvError as error:
            errors.append(error)
        else:
            counts.append(players)
    return counts


def _add_offer(offers: dict[str, Offer], spec: AgentSpec, player_counts: list[int]) -> None:
    """Offer a user's agent for these player counts, under its label or its file's name."""
    wanted_name = spec.label or PureWindowsPath(spec.text).name or spec.text  # splits at / and \
    name = _usable_name(wanted_name, offers, player_counts)
    offer = offers.setdefault(name, Offer(summary="", sources={}, built_in=False))
    offer.sources |= dict.fromkeys(player_counts, spec.text)
    kind = "trained network" if spec.kind in (Kind.STORED, Kind.MODEL) else "agent"
    offer.summary = f"your own {kind}, for {players_in_words(offer.sources)}"


def _usable_name(name: str, offers: dict[str, Offer], player_counts: list[int]) -> str:
    """The name with as many `+` as make it free.

    Two of a user's agents may share a name, as first spelled, if their player counts differ.
    """
    spellings = {canonical_name(other): other for other in offers}
    while canonical_name(name) in spellings:
        taken = spellings[canonical_name(name)]
        offer = offers[taken]
        if not offer.built_in and offer.sources.keys().isdisjoint(player_counts):
            return taken
        name += "+"
    return name


def describe(game: Game, offers: Mapping[str, Offer]) -> dict[str, Any]:
    """A game's entry in `/api/lobby`."""
    options = [_option(game, option) for option in game.options.describe()]
    return {
        "name": game.name,
        "title": game.title,
        "summary": game.summary,
        "rules": game.rules_text(),
        "has_table": game.browser_table is not None,
        "daily": game.daily,
        "cooperative": game.cooperative,
        "private_hands": game.has_private_hands,
        "agents": [{"name": name, "summary": offer.summary} for name, offer in offers.items()],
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
    name = option["name"]
    meaning = option["meaning"].replace("`", "")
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
