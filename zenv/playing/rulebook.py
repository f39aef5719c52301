"""How to play, for people: a Markdown file in `rules/` that is named after the game."""

from pathlib import Path

from zenv.engine import Game


def rules_text(game: Game) -> str:
    """Headings, paragraphs, lists and bold only. A game without a file gets its summary."""
    file = Path(__file__).parent / "rules" / f"{game.name}.md"
    return file.read_text("utf-8") if file.is_file() else game.summary
