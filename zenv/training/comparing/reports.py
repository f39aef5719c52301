"""A comparison as tables of text, as CSV, and as one self-contained HTML page."""

import csv
import io
from html import escape
from typing import NamedTuple

from zenv.support.reporting import html_image, html_page, html_table, inert
from zenv.support.tables import interval, percent, title
from zenv.training.comparing import pictures
from zenv.training.comparing.results import Comparison, GameComparison, Improvement


class Table(NamedTuple):
    heading: str
    caption: str
    rows: list[list[str]]
    """Headings first."""
    text_columns: int = 1
    """The others hold numbers."""


def tables(result: Comparison) -> list[Table]:
    return [*map(_final_results, result.games), *_scores(result), *_improvements(result)]


def _final_results(game: GameComparison) -> Table:
    rows = [["method", "runs", "steps", "seconds", "wins", "95% interval", "score"]]
    for each in game.methods:
        unfinished = sum(not run.finished for run in each.runs)
        rows.append(
            [
                each.method,
                f"{len(each.runs):,}" + f" ({unfinished:,} unfinished)" * bool(unfinished),
                f"{each.steps:,.0f}",
                f"{each.seconds:,.1f}",
                percent(each.win_rate),
                interval(each.ci_low, each.ci_high),
                _number(each.score),
            ]
        )
    caption = [f"Final results against {game.opponent}." if game.opponent else "Final results."]
    if scale := game.scale:
        caption += [f"Score 0 is random's {scale.random:.2%}, and 1 is ppo's {scale.ppo:.2%}."]
    return Table(title(game.game, game.options), " ".join(caption), rows)


def _scores(result: Comparison) -> list[Table]:
    rows = [
        [score.method, _number(score.iqm), _range(score.ci_low, score.ci_high)]
        for score in sorted(result.scores, key=lambda score: -score.iqm)
    ]
    headings = ["method", "interquartile mean", "95% interval"]
    caption = f"Of all runs in {', '.join(result.scored_games)}."
    return [Table("Overall score", caption, [headings, *rows])] if rows else []


def _improvements(result: Comparison) -> list[Table]:
    """Each pair once, with the likelier winner first."""
    rows = [
        [
            each.method,
            each.over,
            _number(each.probability),
            _range(each.ci_low, each.ci_high),
            str(len(each.games)),
        ]
        for each in _likelier(result)
    ]
    headings = ["method", "improves on", "probability", "95% interval", "games"]
    caption = "That a run of one method ends above a run of the other, in a game that both have."
    return [Table("Probability of improvement", caption, [headings, *rows], 2)] if rows else []


def _likelier(result: Comparison) -> list[Improvement]:
    pairs: dict[frozenset[str], Improvement] = {}
    for each in sorted(result.improvements, key=lambda each: -each.probability):
        pairs.setdefault(frozenset((each.method, each.over)), each)
    return list(pairs.values())


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:z.3f}"


def _range(low: float | None, high: float | None) -> str:
    return "-" if low is None else f"{_number(low)} to {_number(high)}"


def to_csv(result: Comparison) -> str:
    """A row for each run, with its method's mean in that game and its overall score."""
    scores = {score.method: score for score in result.scores}
    rows = [
        {
            "method": method.method,
            "game": game.game,
            "opponent": game.opponent,
            "folder": run.folder,
            "seed": run.seed,
            "finished": run.finished,
            **vars(run.final),
            "score": run.score,
            "mean_win_rate": method.win_rate,
            "mean_ci_low": method.ci_low,
            "mean_ci_high": method.ci_high,
            "iqm": (overall := scores.get(method.method)) and overall.iqm,
            "iqm_ci_low": overall and overall.ci_low,
            "iqm_ci_high": overall and overall.ci_high,
        }
        for game in result.games
        for method in game.methods
        for run in method.runs
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in row.values())
    return text.getvalue()


def to_html(result: Comparison) -> str:
    parts = [f"<h1>Comparison</h1><p>{escape(', '.join(result.methods))}</p>"]
    for table in _scores(result):
        picture = pictures.overall_scores(result)
        parts += [_section(table), html_image(picture, "The overall scores, with their intervals")]
    parts += map(_section, _improvements(result))
    for game in result.games:
        picture = pictures.learning_curves([game], result.methods)
        parts += [_section(_final_results(game)), html_image(picture, "The learning curves")]
    parts += (f"<pre>{escape(note)}</pre>" for note in result.notes)
    footer = (
        "Thin lines are runs, and a band is the 95% interval of their mean. Intervals over games "
        "are by stratified bootstrap. Made by zenv."
    )
    return html_page(f"Comparison: {', '.join(result.methods)}", parts, footer)


def _section(table: Table) -> str:
    rows = html_table(table.rows, table.text_columns)
    return f"<h2>{escape(table.heading)}</h2><p>{escape(table.caption)}</p>{rows}"
