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

from zenv.analysis.advice import Advice, advice_from, strongest_coach
from zenv.arena.replay import NAMELESS_PERSON, Replay, seat_names
from zenv.arena.viewpoint import NoteStep, Viewer
from zenv.catalogue import game_names
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.game import find_game
from zenv.engine.narration import Step
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import resolve
from zenv.players.spec import known_names
from zenv.reports.tables import Column, Table, title
from zenv.support.checking import canonical_name, check_int
from zenv.support.wording import brief, printable
from zenv.ui.challenge import Attempt, Rival, Standing, rival, summary
from zenv.ui.challenge_store import ChallengeStore
from zenv.ui.final_moves import IN_WORDS, LOSES, final_moves
from zenv.ui.live import LiveGame

_MAX_LINE = 1000
_QUIT = ("q", "quit")
_GIVE_UP = "give-up"


class GiveUp:
    """The choice to end a game that can no longer be won."""


Choice = int | GiveUp
"""An action, or that."""


def new_game(
    game: Game, others: list[str | None], options: Mapping[str, object], seat: int, seed: int | None
) -> LiveGame:
    """Deal a game with a person in `seat`. `others` has one entry for all other seats, or one each.

    An entry is an agent's name, or None for another person. With none, the default opponent plays.
    """
    if others:
        options = {"players": len(others) + 1, **options}
    setup = Setup(game, options)
    other_seats = setup.players - 1
    if others and (other_seats == 0 or len(others) not in (1, other_seats)):
        raise ZenvError(
            f"players={setup.players} leaves {other_seats} other seats, not {len(others)}"
        )
    names = others or [game.default_opponent]
    agents = [None if name is None else resolve(name, setup) for name in names[:other_seats]]
    if len(agents) == 1:
        agents *= other_seats
    agents.insert(check_int("--seat", seat, 0, other_seats), None)
    players = seat_names([agent.name if agent else NAMELESS_PERSON for agent in agents])
    return LiveGame(Replay(setup, check_seed(seed), 0, players), agents)


def load_coach(name: str | None, setup: Setup) -> Callable[[], Agent]:
    """A function that returns the coach.

    A named coach loads now, so that a mistake shows early; the default one at the first hint.
    """
    if name is None:
        return functools.cache(lambda: strongest_coach(setup))
    coach = resolve(name, setup)
    return lambda: coach


class Terminal:
    """Plays or replays a game on a console. `coach()` returns the agent that gives hints."""

    def __init__(self, console: Console, coach: Callable[[], Agent] | None = None) -> None:
        self.console = console
        self.coach = coach
        self._width = min(console.width, 80)

    def play(self, live: LiveGame, store: Callable[[Choice], object] = lambda _: None) -> None:
        """Play until the game ends or the player quits. `store` gets each choice before it acts."""
        if live.is_log_cut:
            self._say("(Earlier moves are left out.)", "dim")
        self._print_steps(live, live.log)
        seat_at_screen = None
        while not live.over:
            if live.next_agent:
                self._print_steps(live, live.let_agent_play())
                continue
            if live.needs_handover and seat_at_screen != live.actor:
                seat_at_screen = live.actor
                self._clear_screen(live)
                name = live.names[live.actor]
                if self._read(f"Pass the screen to {name}, and press Enter> ") is None:
                    return
            self._print_position(live)
            choice = self._ask_for_move(live)
            if choice is None:
                return
            self.console.print()
            store(choice)
            if isinstance(choice, GiveUp):
                live.give_up()
            else:
                self._print_steps(live, live.play(choice))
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

        def store_choice(choice: Choice) -> None:
            if isinstance(choice, GiveUp):
                store.give_up(player, game, day, len(live.actions))
            else:
                store.play(player, game, day, len(live.actions), choice)

        self._say(f"{game.title}: the challenge of {day}\n", "bold")
        self.play(live, store_choice)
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
        self._say(f"\nStreak: {standing.streak}   Best streak: {standing.best_streak}\n", "bold")
        attempts = {str(attempt.day): attempt for attempt in standing.history[:14]}
        self.console.print(_table_of_results("day", attempts, setup.game, standing.today), "")
        rivals = {name: rival(resolve(name, setup), day) for name in known_names(setup.game)}
        self.console.print(
            _table_of_results("on this deal", rivals, setup.game, standing.today), ""
        )
        self._say("Come back tomorrow." if day == standing.today else "Run this again for today.")

    def _save(self, live: LiveGame, folder: Path) -> None:
        """Save the game's replay in the folder under a new name, unless no move was made."""
        if live.actions:
            stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
            path = folder / f"{live.setup.game.name}-{stamp}.json"
            live.replay().save(path)
            self._say(printable(f"Replay saved: {path}"), "dim")

    def watch(self, replay: Replay, pause: bool, viewer: Viewer) -> None:
        """Step through a replay. Without `pause`, or once the input ends, it runs to its end."""
        total = len(replay.actions)
        live = LiveGame(replace(replay, actions=()), spectator=viewer)
        self._print_steps(live, live.log)
        while len(live.actions) < total:
            target: int | None = total
            if pause:
                self._print_position(live)
                target = self._ask_where_to(len(live.actions), total)
            if target is None:
                return
            if target < len(live.actions):  # a game cannot go back, so it is played again
                live = LiveGame(replace(replay, actions=replay.actions[:target]), spectator=viewer)
            while len(live.actions) < min(target, total):
                self._print_steps(live, live.follow(replay))
        if live.is_hopeless:
            live.give_up()
        self._print_position(live)
        if not live.over:
            self._say("The replay stops here, before the end of the game.")

    def _ask_for_move(self, live: LiveGame) -> Choice | None:
        """Show the menu, and read input until it names a choice. None if the player quits."""
        action_names = live.setup.action_names
        effects = final_moves(live.batch)
        actions = {action_names[action]: action for action in live.legal}
        menu = sorted(actions, key=lambda move: effects.get(move) == LOSES)  # losing moves last
        self._print_menu(menu, effects)
        if live.is_hopeless:
            self._say("This game can no longer be won. To end it here, type give-up.", "yellow")
        while True:
            line = self._read(f"{live.names[live.actor]}> ")
            if line is None or line in _QUIT:
                return None
            if line == _GIVE_UP and live.is_hopeless:
                return GiveUp()
            if line in ("h", "hint"):
                self._print_hint(live)
            elif line in ("?", "rules", "help"):
                rules = live.setup.game.rules_text(live.setup.options)
                self.console.print(Markdown(rules), width=self._width)
            else:
                move = self._move_meant(line, menu)
                if move and (effects.get(move) != LOSES or self._confirm_loss(move)):
                    return actions[move]

    def _print_menu(self, moves: Sequence[str], effects: Mapping[str, str]) -> None:
        """Print the numbered moves, marking those that end the game, and then the other keys."""
        entries = []
        for number, move in enumerate(moves, 1):
            note = f" ({IN_WORDS[effects[move]]})" if move in effects else ""
            entries.append(Text.assemble((f"{number:>2} ", "bold"), move, (note, "yellow")))
        self.console.print(Columns(entries, padding=(0, 2)), width=self._width)
        hint_key = " h hint  " if self.coach else ""
        self._say(f"{hint_key} ? rules   q quit", "dim")

    def _move_meant(self, typed: str, menu: Sequence[str]) -> str | None:
        """The one move that the input can mean. Failing that, it complains and returns None."""
        matches = _matching(typed, menu)
        if len(matches) == 1:
            return matches[0]
        if matches:
            self._say(f"{brief(typed)} could be: {', '.join(matches)}", "yellow")
        else:
            self._say(
                f"{brief(typed)} is not a legal move. Choose from: {', '.join(menu)}", "yellow"
            )
        return None

    def _confirm_loss(self, move: str) -> bool:
        """Whether to go ahead with a losing move, which a person may have typed out of habit.

        Piped input is not questioned.
        """
        question = f"{move} loses the game. Play it? [y/N] "
        return not sys.stdin.isatty() or self._read(question) in ("y", "yes")

    def _ask_where_to(self, at: int, total: int) -> int | None:
        """Read which move of a replay to go to from move `at`. None if the viewer quits."""
        prompt = f"Move {at} of {total}. Enter next, b back, a number, e end, q quit> "
        while True:
            line = self._read(prompt)
            if line is None or line == "e":
                return total
            if line in _QUIT:
                return None
            if line in ("", "n"):
                return at + 1
            if line == "b":
                return max(at - 1, 0)
            if line.isdecimal() and int(line) <= total:
                return int(line)
            self._say(f"{brief(line)} is not one of those keys, or a move up to {total}", "yellow")

    def _print_hint(self, live: LiveGame) -> None:
        """Print the coach's advice in this position, or why there is none."""
        if self.coach is None:
            self._say("There are no hints in Today's Challenge.", "yellow")
            return
        try:
            advice = advice_from(self.coach(), live.batch)
        except ZenvError as error:  # a coach that fails should not cost the game
            self._say(f"No hint: {error}", "yellow")
        else:
            self._say(_format_hint(advice), "cyan")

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
        position = textwrap.indent(live.text(), "  ")
        self.console.print(coloured(live.setup.game, f"\n{position}\n"), soft_wrap=True)
        result = live.result()
        if result:
            self._say(f"Game over. {result['text']}.", "bold")
            if live.dead_end:
                self._say(live.dead_end.in_hindsight)

    def _print_steps(self, live: LiveGame, steps: Iterable[Step]) -> None:
        for step in steps:
            if isinstance(step, NoteStep):  # indented, so that no line of it passes for ours
                self._say("\n    ".join(printable(step.text).splitlines()), "italic")
            else:
                self.console.print(coloured(live.setup.game, step.text), soft_wrap=True)

    def _say(self, text: str, style: str = "") -> None:
        self.console.print(Text(text, style), soft_wrap=True)


def coloured(game: Game, plain: str) -> Text:
    """Apply the game's highlighting patterns to some text."""
    text = Text(plain)
    if game.drawing:
        for pattern, style in game.drawing.highlights.items():
            text.highlight_regex(pattern, style)
    return text


def _matching(typed: str, names: Sequence[str]) -> list[str]:
    """The moves that `typed` could mean: a number in the menu, a name, or the start of one."""
    if typed.isdecimal() and 1 <= int(typed) <= len(names):
        return [names[int(typed) - 1]]
    exact = [name for name in names if canonical_name(name) == typed]
    if exact or not typed:
        return exact
    return [name for name in names if canonical_name(name).startswith(typed)]


def _table_of_results(
    heading: str, results: Mapping[str, Attempt | Rival], game: Game, today: datetime.date
) -> Table:
    """A row for each named result of a challenge: how it went, and in how many moves."""
    rows = []
    for name, result in results.items():
        words = summary(game, result, today)
        rows.append({"name": name, "result": words[0].lower() + words[1:], "moves": result.moves})
    columns = [
        Column.text(heading, "name"),
        Column.text("result", "result"),
        Column.number("moves", "moves"),
    ]
    return Table(rows, columns)


def _format_hint(advice: Advice) -> str:
    """The coach's favourite move, and a line for each move about which there is more to say."""
    lines = [f"{advice.agent} would play {advice.moves[0].move}."]
    width = max(len(rating.move) for rating in advice.moves)
    for rating in advice.moves:
        notes = []
        if 0.005 < rating.probability < 1:
            notes.append(f"preference {rating.probability:4.0%}")
        if rating.win_chance is not None:
            notes.append(f"{advice.measure} {rating.win_chance:.1%} with best play")
        if notes:
            lines.append(f"  {rating.move:<{width}}  {', '.join(notes)}")
    return "\n".join(lines)
