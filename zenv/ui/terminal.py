"""Playing and watching in a terminal, a line of input at a time."""

import datetime
import functools
import secrets
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rich.columns import Columns
from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from zenv.arena.replay import Replay, seat_names
from zenv.catalogue import game_names
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.game import find_game
from zenv.engine.narration import Step
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import default_coach, resolve
from zenv.players.spec import known_names
from zenv.reports.tables import Column, Table, title
from zenv.support.checking import canonical_name, check_int
from zenv.support.wording import brief, printable
from zenv.ui.challenge import Attempt, ChallengeStore, Rival, Standing, rival, summary
from zenv.ui.coach import LOSES, Hint, final_moves, hint
from zenv.ui.live import LiveGame

_MAX_LINE = 1000


def new_game(
    game: Game, others: list[str | None], options: Mapping[str, object], seat: int, seed: int | None
) -> LiveGame:
    """Deal a game with a person in `seat`. `others` has one entry for all other seats, or one each.

    An entry is an agent's name, or None for another person. With none, the default opponent plays.
    """
    setup = Setup(game, {"players": len(others) + 1, **options} if others else options)
    count, names = setup.players - 1, others or [game.default_opponent]
    if others and (count == 0 or len(others) not in (1, count)):
        raise ZenvError(f"players={setup.players} leaves {count} other seats, not {len(others)}")
    agents = [None if name is None else resolve(name, setup) for name in names[:count]]
    agents = agents * count if len(agents) == 1 else agents
    agents.insert(check_int("--seat", seat, 0, count), None)
    players = seat_names([agent.name if agent else "Player" for agent in agents])
    return LiveGame(Replay(setup, check_seed(seed), 0, players), agents)


def load_coach(name: str | None, setup: Setup) -> Callable[[], Agent]:
    """A named coach loads now, so that a mistake shows early; the default one at the first hint."""
    load = functools.partial(resolve, setup=setup)
    if name is None:
        return functools.cache(lambda: default_coach(setup.game, known_names(setup.game), load))
    coach = load(name)
    return lambda: coach


class Terminal:
    """Plays or replays a game on a console. `coach()` returns the agent that gives hints."""

    def __init__(self, console: Console, coach: Callable[[], Agent] | None = None) -> None:
        self.console, self.coach = console, coach
        self._width = min(console.width, 80)

    def play(self, live: LiveGame, move: Callable[[int], list[Step]] | None = None) -> None:
        """Play until the game ends or the player quits. `move` takes the place of `live.play`."""
        if live.is_log_cut:
            self._say("(Earlier moves are left out.)", "dim")
        self._print_steps(live, live.log)
        at_screen = None
        while not live.over:
            if live.next_agent:
                self._print_steps(live, live.let_agent_play())
                continue
            if live.needs_handover and at_screen != live.actor:
                at_screen, name = live.actor, live.names[live.actor]
                self._clear_screen(live)
                if self._read(f"Pass the screen to {name}, and press Enter> ") is None:
                    return
            self._print_position(live)
            if (action := self._ask_for_move(live)) is None:
                return
            self.console.print()
            self._print_steps(live, (move or live.play)(action))
        if live.needs_handover:
            self._clear_screen(live)
        self._print_position(live)

    def _clear_screen(self, live: LiveGame) -> None:
        """Erase the last player's hand, from the scrollback too, and repeat the end of the log."""
        if self.console.is_terminal:
            self.console.clear()
            self.console.file.write("\x1b[3J")
            self._print_steps(live, list(live.log)[-10:])

    def play_and_save(self, live: LiveGame, folder: Path) -> None:
        """Play a game, and save its replay in `folder` however it ends."""
        self._say(title(live.setup.game.title, live.setup.stored_options) + "\n", "bold")
        try:
            self.play(live)
        finally:
            self._save(live, folder)

    def play_challenge(self, game: Game, store: ChallengeStore, player: str, folder: Path) -> None:
        """Begin or resume Today's Challenge. Once it is over, show the streak and save a replay."""
        if not game.daily:
            others = ", ".join(name for name in game_names() if find_game(name).daily)
            raise ZenvError(f"{game.name} has no daily challenge; these games do: {others}")
        day = store.begin(player, game)
        live = store.resume(player, game, day)
        was_over = live.over

        def store_and_play(action: int) -> list[Step]:
            store.play(player, game, day, len(live.actions), action)
            return live.play(action)

        self._say(f"{game.title}: the challenge of {day}\n", "bold")
        self.play(live, store_and_play)
        if not live.over:
            self._say(
                "Your moves are kept. Run the same command to go on, by the day after it began."
            )
            return
        self._print_standing(store.standing(player, game), live.setup, day)
        if not was_over:
            self._save(live, folder)

    def _print_standing(self, standing: Standing, setup: Setup, day: datetime.date) -> None:
        """Print the streak, the last two weeks' attempts, and how each agent does on this deal."""

        def print_results(heading: str, results: Mapping[str, Attempt | Rival]) -> None:
            rows = []
            for name, result in results.items():
                words = summary(setup.game, result, standing.today)
                rows.append(
                    {"name": name, "result": words[0].lower() + words[1:], "moves": result.moves}
                )
            texts = Column.text(heading, "name"), Column.text("result", "result")
            self.console.print(Table(rows, [*texts, Column.number("moves", "moves")]), "")

        self._say(f"\nStreak: {standing.streak}   Best streak: {standing.best_streak}\n", "bold")
        print_results("day", {str(attempt.day): attempt for attempt in standing.history[:14]})
        names = known_names(setup.game)
        print_results("on this deal", {name: rival(resolve(name, setup), day) for name in names})
        self._say("Come back tomorrow." if day == standing.today else "Run this again for today.")

    def _save(self, live: LiveGame, folder: Path) -> None:
        if live.actions:
            stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
            path = folder / f"{live.setup.game.name}-{stamp}.json"
            live.replay().save(path)
            self._say(printable(f"Replay saved: {path}"), "dim")

    def watch(self, replay: Replay, pause: bool) -> None:
        """Step through a replay. Without `pause`, or once the input ends, it runs to its end."""
        live, total = LiveGame(replace(replay, actions=())), len(replay.actions)
        self._print_steps(live, live.log)
        while (at := len(live.actions)) < total:
            target: int | None = total
            if pause:
                self._print_position(live)
                target = self._ask_where_to(at, total)
            if target is None:
                return
            if target < at:
                live = LiveGame(replace(replay, actions=replay.actions[:target]))
            for action in replay.actions[len(live.actions) : target]:
                self._print_steps(live, live.play(action))
        self._print_position(live)
        if not live.over:
            self._say("The replay stops here, before the end of the game.")

    def _ask_for_move(self, live: LiveGame) -> int | None:
        """Show the menu, and read input until it names a move. None if the player quits."""
        final, names = final_moves(live.batch), live.setup.action_names
        losing_last = sorted(live.legal, key=lambda action: final.get(names[action]) == LOSES)
        moves = {names[action]: action for action in losing_last}
        notes = {name: f" ({effect} the game)" for name, effect in final.items()}
        menu = (
            Text.assemble((f"{number:>2} ", "bold"), name, (notes.get(name, ""), "yellow"))
            for number, name in enumerate(moves, 1)
        )
        self.console.print(Columns(menu, padding=(0, 2)), width=self._width)
        self._say(f"{' h hint  ' if self.coach else ''} ? rules   q quit", "dim")
        while (line := self._read(f"{live.names[live.actor]}> ")) not in (None, "q", "quit"):
            if line in ("h", "hint"):
                self._hint(live)
            elif line in ("?", "rules", "help"):
                rules = Markdown(live.setup.game.rules_text())
                self.console.print(rules, width=self._width)
            elif len(found := _matching(line or "", list(moves))) == 1:
                if final.get(found[0]) != LOSES or self._confirm_loss(found[0]):
                    return moves[found[0]]
            else:
                problem = "could be" if found else "is not a legal move. Choose from"
                self._say(f"{brief(line)} {problem}: {', '.join(found or moves)}", "yellow")
        return None

    def _confirm_loss(self, move: str) -> bool:
        """A person may type a number out of habit, so ask. Piped input is not questioned."""
        question = f"{move} loses the game. Play it? [y/N] "
        return not sys.stdin.isatty() or self._read(question) in ("y", "yes")

    def _ask_where_to(self, at: int, total: int) -> int | None:
        """Read which move of a replay to go to from move `at`. None if the viewer quits."""
        prompt = f"Move {at} of {total}. Enter next, b back, a number, e end, q quit> "
        while (line := self._read(prompt)) not in ("q", "quit"):
            targets = {None: total, "e": total, "": at + 1, "n": at + 1, "b": max(at - 1, 0)}
            if line in targets:
                return targets[line]
            if line and line.isdecimal() and int(line) <= total:
                return int(line)
            self._say(f"{brief(line)} is not one of those keys, or a move up to {total}", "yellow")
        return None

    def _hint(self, live: LiveGame) -> None:
        if self.coach is None:
            self._say("There are no hints in Today's Challenge.", "yellow")
            return
        try:
            self._say(_format_hint(hint(self.coach(), live.batch)), "cyan")
        except ZenvError as error:  # a coach that fails should not cost the game
            self._say(f"No hint: {error}", "yellow")

    def _read(self, prompt: str) -> str | None:
        """A line as `canonical_name` writes it, or None at the end of input."""
        self.console.print(Text(prompt, "bold"), end="")
        try:
            line = input()[:_MAX_LINE].lstrip("\ufeff")
        except UnicodeDecodeError:
            line = "\ufffd"
        except EOFError:
            self.console.print()
            return None
        if not sys.stdin.isatty():
            self.console.print()
        return canonical_name(line)

    def _print_position(self, live: LiveGame) -> None:
        table = textwrap.indent(live.text(), "  ")
        self.console.print(coloured(live.setup.game, f"\n{table}\n"), soft_wrap=True)
        if result := live.result():
            self._say(f"Game over. {result['text']}.", "bold")

    def _print_steps(self, live: LiveGame, steps: Iterable[Step]) -> None:
        for step in steps:
            self.console.print(coloured(live.setup.game, step.text), soft_wrap=True)

    def _say(self, text: str, style: str = "") -> None:
        self.console.print(Text(text, style), soft_wrap=True)


def coloured(game: Game, plain: str) -> Text:
    """Apply the game's highlighting patterns to some text."""
    text = Text(plain)
    for pattern, style in game.drawing.highlights.items() if game.drawing else ():
        text.highlight_regex(pattern, style)
    return text


def _matching(typed: str, names: Sequence[str]) -> list[str]:
    """The moves that `typed` could mean: a number in the menu, a name, or the start of one."""
    if typed.isdecimal() and 1 <= int(typed) <= len(names):
        return [names[int(typed) - 1]]
    exact = [name for name in names if canonical_name(name) == typed]
    return exact or [name for name in names if typed and canonical_name(name).startswith(typed)]


def _format_hint(advice: Hint) -> str:
    lines = [f"{advice.coach} would play {advice.moves[0].move}."]
    width = max(len(rating.move) for rating in advice.moves)
    for rating in advice.moves:
        notes = [f"preference {rating.probability:4.0%}"] if 0.005 < rating.probability < 1 else []
        if rating.win_chance is not None:
            notes.append(f"wins {rating.win_chance:.1%} with best play")
        if notes:
            lines.append(f"  {rating.move:<{width}}  {', '.join(notes)}")
    if advice.value is not None:
        lines.append(f"  It values the position at {advice.value:+.2f}.")
    return "\n".join(lines)
