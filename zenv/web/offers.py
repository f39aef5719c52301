"""The agents that a server offers for each game: their names, sources and descriptions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from zenv.engine import Game
from zenv.engine._numba.build import all_bots
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players import search
from zenv.players.bots import bot_names
from zenv.players.loading import known_names, resolve
from zenv.players.roster import roster
from zenv.players.spec import split_arguments
from zenv.players.stored import POLICY_FILE
from zenv.support import files
from zenv.support.checking import canonical_name
from zenv.support.documents import read_yaml


@dataclass
class Offer:
    summary: str
    sources: dict[int, str]
    """By the number of players, what to load. The page is never told these."""
    built_in: bool = True


def gather_offers(games: Sequence[Game], extras: Iterable[str]) -> dict[str, dict[str, Offer]]:
    """By game and name. `extras` are as `--agent` takes them: `[GAME=][NAME=]AGENT`."""
    offers = {game.name: _built_in(game) for game in games}
    for extra in extras:
        prefix, equals, rest = extra.partition("=")
        chosen = [game for game in games if equals and game.name == canonical_name(prefix)]
        name, source = _named(rest if chosen else extra)
        tried = {game: _try_every_count(source, game) for game in chosen or games}
        if not any(counts for counts, _ in tried.values()):
            raise ZenvError(f"--agent: {next(iter(tried.values()))[1][0]}")
        for game, (counts, _) in tried.items():
            if counts:
                _add(offers[game.name], name, source, counts)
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
        **{name: bot.summary for name, bot in zip(bot_names(game), all_bots(game), strict=True)},
        **{name: _trained(folder) for name, folder in roster(game.name).items()},
        "search": search.SUMMARY,
    }
    return {
        name: Offer(summaries[name], dict.fromkeys(game.player_counts, name))
        for name in known_names(game)
    }


def _trained(folder: Path) -> str:
    """A shipped policy, with the first result on its card."""
    summary, card = "a neural network, trained by reinforcement learning", folder / "card.yaml"
    if not (folder / POLICY_FILE).exists():
        return "the strongest neural network, trained for each number of players"
    results = read_yaml(card).get("results") if card.is_file() else None
    if not results:
        return summary
    against = f" against {results[0]['against']}" if "against" in results[0] else ""
    return f"{summary}; wins {results[0]['win_rate']:.0%} of games{against}"


def _named(extra: str) -> tuple[str, str]:
    """The name before `=`, or else the last part of the path; and the agent."""
    found = re.fullmatch(r"([\w .-]+)=(.+)", extra)
    if found and not files.exists(split_arguments(extra)[0]):
        return found[1], found[2]
    return re.split(r"[/\\]", extra.rstrip("/\\"))[-1], extra


def _try_every_count(source: str, game: Game) -> tuple[list[int], list[ZenvError]]:
    """The numbers of players with which an agent loads, and the errors with the others."""
    counts, errors = [], []
    for players in game.player_counts:
        try:
            resolve(source, Setup(game, {"players": players}))
        except ZenvError as error:
            errors.append(error)
        else:
            counts.append(players)
    return counts, errors


def _add(offers: dict[str, Offer], name: str, source: str, counts: list[int]) -> None:
    """Agents share a name if no number of players suits both. Otherwise the later gets a `+`."""
    while taken := next(
        (other for other in offers if canonical_name(other) == canonical_name(name)), None
    ):
        if not offers[taken].built_in and offers[taken].sources.keys().isdisjoint(counts):
            name = taken
            break
        name += "+"
    offer = offers.setdefault(name, Offer("", {}, built_in=False))
    offer.sources |= dict.fromkeys(counts, source)
    is_code = re.search(r"^(py|zombiedice):|\.py\b", source, re.IGNORECASE)
    is_stored = not is_code and files.exists(split_arguments(source)[0].removeprefix("sb3:"))
    kind = "trained network" if is_stored else "agent"
    offer.summary = f"your own {kind}, for {players_in_words(offer.sources)}"
