"""Playing and watching in a terminal, a line of input at a time."""

import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from rich.columns import Columns
from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from zenv.arena.replay import Replay
from zenv.engine import Game
from zenv.errors import ZenvError, brief
from zenv.players.agent import Agent
from zenv.playing.coach import Hint, hint
from zenv.playing.live import LiveGame, Step
from zenv.playing.lookahead import LOSES, final_moves
from zenv.support.checking import canonical_name

_MAX_LINE = 1000


class Terminal:
    """`coach` is loaded at the first hint; without one there are no hints."""

    def __init__(self, console: Console, coach: Callable[[], Agent] | None = None) -> None:
        self.console, self.coach = console, coach
        self._width = min(console.width, 80)

    def play(self, live: LiveGame, move: Callable[[int], list[Step]] | None = None) -> None:
        """Until the game ends or the player leaves. `move` stands in for `live.play`."""
        self._tell(live, live.log)
        while not live.over:
            if live.next_agent:
                self._tell(live, live.let_agent_play())
                continue
            self._show(live)
            if (action := self._ask_for_move(live)) is None:
                return
            self.console.print()
            self._tell(live, (move or live.play)(action))
        self._show(live)

    def watch(self, replay: Replay, pause: bool) -> None:
        """Step through a replay. Without `pause`, or once the input ends, it runs to its end."""
        live, total = LiveGame(replace(replay, actions=())), len(replay.actions)
        self._tell(live, live.log)
        while (at := len(live.actions)) < total:
            goal: int | None = total
            if pause:
                self._show(live)
                goal = self._ask_where_to(at, total)
            if goal is None:
                return
            if goal < at:
                live = LiveGame(replace(replay, actions=replay.actions[:goal]))
            for action in replay.actions[len(live.actions) : goal]:
                self._tell(live, live.play(action))
        self._show(live)
        if not live.over:
            self._say("The replay stops here, before the end of the game.")

    def _ask_for_move(self, live: LiveGame) -> int | None:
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
        prompt = f"Move {at} of {total}. Enter next, b back, a number, e end, q quit> "
        while (line := self._read(prompt)) not in ("q", "quit"):
            goals = {None: total, "e": total, "": at + 1, "n": at + 1, "b": max(at - 1, 0)}
            if line in goals:
                return goals[line]
            if line and line.isdecimal() and int(line) <= total:
                return int(line)
            self._say(f"{brief(line)} is not one of those keys, or a move up to {total}", "yellow")
        return None

    def _hint(self, live: LiveGame) -> None:
        if self.coach is None:
            self._say("There are no hints in Today's Challenge.", "yellow")
            return
        try:
            self._say(_in_words(hint(self.coach(), live.batch)), "cyan")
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

    def _show(self, live: LiveGame) -> None:
        table = textwrap.indent(live.text(), "  ")
        self.console.print(coloured(live.setup.game, f"\n{table}\n"), soft_wrap=True)
        if result := live.result():
            self._say(f"Game over. {result['text']}.", "bold")

    def _tell(self, live: LiveGame, steps: Iterable[Step]) -> None:
        for step in steps:
            self.console.print(coloured(live.setup.game, step.text), soft_wrap=True)

    def _say(self, text: str, style: str = "") -> None:
        self.console.print(Text(text, style), soft_wrap=True)


def coloured(game: Game, plain: str) -> Text:
    text = Text(plain)
    for pattern, style in game.drawing.highlights.items() if game.drawing else ():
        text.highlight_regex(pattern, style)
    return text


def _matching(typed: str, names: Sequence[str]) -> list[str]:
    """The moves that some input could mean: by number in the menu, by name, or by its start."""
    if typed.isdecimal() and 1 <= int(typed) <= len(names):
        return [names[int(typed) - 1]]
    exact = [name for name in names if canonical_name(name) == typed]
    return exact or [name for name in names if typed and canonical_name(name).startswith(typed)]


def _in_words(advice: Hint) -> str:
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
