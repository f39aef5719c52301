"""`zenv play`"""

import datetime
import functools
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from zenv.cli import arguments, output
from zenv.errors import ZenvError
from zenv.support.tables import title

if TYPE_CHECKING:
    from zenv.engine import Game
    from zenv.engine.setup import Setup
    from zenv.players.agent import Agent
    from zenv.playing.challenge import ChallengeStore, Rival
    from zenv.playing.live import LiveGame, Step
    from zenv.playing.streaks import Attempt

PERSON = "human"
TERMINAL_PLAYER = "terminal"
"""Who the terminal is in the challenge store, where a browser is its cookie."""


def command(
    game: arguments.Game,
    others: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT]...",
            help=f"One for all other seats, or one for each; `{PERSON}` is another person.",
        ),
    ] = None,
    option: arguments.Options = None,
    seat: Annotated[int | None, arguments.number_option("--seat", "Yours; 0 plays first.")] = None,
    seed: Annotated[int | None, arguments.number_option("--seed", "Repeat a deal.")] = None,
    coach: Annotated[str | None, typer.Option(metavar="AGENT", help="Who gives hints.")] = None,
    daily: Annotated[bool, typer.Option("--daily", help="Play Today's Challenge.")] = False,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the replay; by default, DATA/replays.")
    ] = None,
    data: arguments.Data = None,
) -> None:
    """Play a game in the terminal, against agents or other people."""
    from zenv.engine.game import find_game
    from zenv.playing.challenge import ChallengeStore, data_folder
    from zenv.playing.terminal import Terminal

    folder = record or data_folder(data) / "replays"
    if daily:
        if others or option or coach or seat is not None or seed is not None:
            raise ZenvError("--daily takes no agents, options, seat, seed or coach")
        _play_challenge(_with_challenge(find_game(game)), ChallengeStore(data), folder)
        return
    live = _deal(find_game(game), others or [], arguments.game_options(game, option), seat, seed)
    terminal = Terminal(output.console(), _coach(coach, live.setup))
    output.say(title(live.setup.game.title, live.setup.stored_options) + "\n", "bold")
    try:
        terminal.play(live)
    finally:
        _save(live, folder)


def _deal(
    game: "Game", others: list[str], options: dict[str, Any], seat: int | None, seed: int | None
) -> "LiveGame":
    from zenv.arena.replay import Replay, seat_names
    from zenv.engine.chance import check_seed
    from zenv.engine.setup import Setup
    from zenv.players.loading import resolve
    from zenv.playing.live import LiveGame
    from zenv.support.checking import canonical_name, check_int

    setup = Setup(game, {"players": len(others) + 1, **options} if others else options)
    count, sources = setup.players - 1, others or [game.default_opponent]
    if others and (count == 0 or len(others) not in (1, count)):
        raise ZenvError(f"players={setup.players} leaves {count} other seats, not {len(others)}")
    agents = [
        None if canonical_name(name) == PERSON else resolve(name, setup) for name in sources[:count]
    ]
    agents *= count // max(len(agents), 1)
    agents.insert(check_int("--seat", seat or 0, 0, count), None)
    names = seat_names([agent.name if agent else "Player" for agent in agents])
    return LiveGame(Replay(setup, check_seed(seed), 0, names), agents)


def _coach(name: str | None, setup: "Setup") -> Callable[[], "Agent"]:
    """A named coach is loaded at once, so that a mistake shows before the game begins."""
    from zenv.players.loading import default_coach, known_names, resolve

    load = functools.partial(resolve, setup=setup)
    if name is None:
        return functools.cache(lambda: default_coach(setup.game, known_names(setup.game), load))
    coach = load(name)
    return lambda: coach


def _save(live: "LiveGame", folder: Path) -> None:
    if live.actions:
        stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        path = folder / f"{live.setup.game.name}-{stamp}.json"
        live.replay().save(path)
        output.say(f"Replay saved: {path}", "dim")


def _with_challenge(game: "Game") -> "Game":
    from zenv.catalogue import game_names
    from zenv.engine.game import find_game

    if not game.daily:
        others = ", ".join(name for name in game_names() if find_game(name).daily)
        raise ZenvError(f"{game.name} has no daily challenge; these games do: {others}")
    return game


def _play_challenge(game: "Game", store: "ChallengeStore", folder: Path) -> None:
    from zenv.playing.terminal import Terminal

    day = store.begin(TERMINAL_PLAYER, game)
    live = store.resume(TERMINAL_PLAYER, game, day)
    was_over = live.over

    def move(action: int) -> "list[Step]":
        store.play(TERMINAL_PLAYER, game, day, len(live.actions), action)
        return live.play(action)

    output.say(f"{game.title}: the challenge of {day}\n", "bold")
    Terminal(output.console()).play(live, move)
    if not live.over:
        output.say("Your moves are kept. Run the same command to go on, by the day after it began.")
        return
    _print_standing(store, live.setup, day)
    if not was_over:
        _save(live, folder)


def _print_standing(store: "ChallengeStore", setup: "Setup", day: datetime.date) -> None:
    from zenv.players.loading import known_names, resolve
    from zenv.playing.challenge import rival, summary

    standing = store.standing(TERMINAL_PLAYER, setup.game)
    output.say(f"\nStreak: {standing.streak}   Best streak: {standing.best_streak}\n", "bold")

    def row(heading: object, result: "Attempt | Rival") -> list[str]:
        words = summary(setup.game, result, standing.today)
        return [str(heading), words[0].lower() + words[1:], str(result.moves)]

    output.print_table(
        ["day", "result", "moves"], (row(a.day, a) for a in standing.history[:14]), 2
    )
    output.say()
    rivals = (rival(resolve(name, setup), day) for name in known_names(setup.game))
    output.print_table(["on this deal", "result", "moves"], (row(r.name, r) for r in rivals), 2)
    waiting = day != standing.today
    output.say(f"\n{'Run this again for today' if waiting else 'Come back tomorrow'}.")
