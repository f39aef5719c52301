"""A tournament as tables of text, as CSV, and as one self-contained HTML page."""

import csv
import dataclasses
import io
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from zenv.arena.adjusted import Adjusted
from zenv.arena.standings import Standing, Tournament
from zenv.arena.wording import (
    ADJUSTED_CAPTION,
    adjusted_table,
    conduct_table,
    interval,
    percent,
    title,
    unfinished,
    with_margin,
)
from zenv.support import plots
from zenv.support.reporting import html_image, html_page, html_table, inert

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TextRows = list[list[str]]
"""Headings, then rows. The first two columns are text, and the rest numbers."""


_CONDUCT = ("seconds_per_move", "faults", "withdrawn", "first_fault")


def heading(result: Tournament) -> str:
    where = "at 1 table" if result.tables == 1 else f"at each of {result.tables:,} tables"
    games = f"{result.games:,} games {'for each agent' if result.cooperative else where}"
    return f"{title(result.game, result.options)}: {games}, seed {result.seed}"


def leaderboard(result: Tournament) -> TextRows:
    table = [["", "agent", "rating", "95% interval", "wins", "95% interval"]]
    for place, number in enumerate(result.ranking(), 1):
        agent = result.agents[number]
        rating = f"{agent.rating:.0f}", f"{agent.rating_low:.0f} to {agent.rating_high:.0f}"
        rating = ("-", "withdrawn") if agent.withdrawn else rating
        wins = percent(agent.win_rate), interval(agent.ci_low, agent.ci_high)
        table.append([str(place), agent.name, *rating, *wins])
    return table


def cross_caption(result: Tournament) -> str:
    if result.cooperative:
        return "The row's win rate minus the column's, on the same deals"
    return "The row's share of the games that it or the column won"


def _compared(result: Tournament) -> list[int]:
    """The ranking without those that were withdrawn, if that leaves a pair."""
    stayed = [agent for agent in result.ranking() if not result.agents[agent].withdrawn]
    return stayed if len(stayed) > 1 else result.ranking()


def cross_table(result: Tournament) -> TextRows:
    order, sign = _compared(result), "+" if result.cooperative else ""
    table = [["", "%", *(f"v. {place}" for place in range(1, len(order) + 1))]]
    for place, i in enumerate(order, 1):
        cells = (with_margin(result.cross_table[i][j], 1, sign=sign) for j in order)
        table.append([str(place), result.agents[i].name, *cells])
    return table


def adjusted_tables(result: Tournament) -> list[tuple[str, TextRows]]:
    """Each with its caption, in the order of the adjusted rates, which are the surer."""
    if (cross := result.adjusted_cross_table) is None:
        return []
    rates = [agent.adjusted.win_rate for agent in result.agents if agent.adjusted]
    order = sorted(range(len(rates)), key=lambda agent: -rates[agent])
    places = ["", *map(str, range(1, len(order) + 1))]
    board = adjusted_table(result.agents[agent] for agent in order)
    pairs = [["%", *(f"v. {place}" for place in places[1:])]]
    pairs += [[result.agents[i].name, *(with_margin(cross[i][j], 2) for j in order)] for i in order]
    captions = ADJUSTED_CAPTION, "The row's luck-adjusted win rate against the column"
    return [
        (caption, [[place, *row] for place, row in zip(places, rows, strict=True)])
        for caption, rows in zip(captions, (board, pairs), strict=True)
    ]


def conduct(result: Tournament) -> TextRows:
    """Time a move and faults, if any bots ran in other processes."""
    return conduct_table(result.agents[agent] for agent in result.ranking())


def notes(result: Tournament) -> list[str]:
    found = [] if result.complete else ["Stopped early: these are the deals that all had finished."]
    found += unfinished(result.truncated)
    for agent in result.agents:
        if agent.withdrawn:
            count = f"{agent.forfeits:,} of {agent.games:,} games"
            found.append(f"{agent.name} was withdrawn, and forfeited {count}.\n{agent.first_fault}")
        elif agent.forfeits:
            count = f"{agent.forfeits:,} of {agent.games:,} games"
            found.append(f"{agent.name} forfeited {count}. In the first, {agent.first_fault}")
    return found


def to_csv(result: Tournament) -> str:
    """A row for each agent, best first, with its line of the cross table."""
    order, text = result.ranking(), io.StringIO()
    columns = [
        field.name
        for field in dataclasses.fields(Standing)
        if field.name not in ("adjusted", *_CONDUCT)
    ]
    adjusted = [field.name for field in dataclasses.fields(Adjusted) if result.adjusted_cross_table]
    behaviour = _CONDUCT if conduct(result) else ()
    writer = csv.writer(text)
    truncated = {"truncated in all": result.truncated} if result.truncated else {}
    writer.writerow(
        [
            *columns,
            *(f"adjusted_{name}" for name in adjusted),
            *(f"against {result.agents[j].name}" for j in order),
            *truncated,
            *behaviour,
        ]
    )
    for i in order:
        name, *numbers = (getattr(result.agents[i], column) for column in columns)
        numbers += [getattr(result.agents[i].adjusted, column) for column in adjusted]
        cells = (cell and cell.value for cell in (result.cross_table[i][j] for j in order))
        facts = (getattr(result.agents[i], column) for column in behaviour)
        facts = (inert(fact) if isinstance(fact, str) else fact for fact in facts)
        writer.writerow([inert(name), *numbers, *cells, *truncated.values(), *facts])
    return text.getvalue()


def to_html(result: Tournament) -> str:
    bots = conduct(result)  # a contest has many notes, which then go below it
    parts = [
        f"<h1>Tournament</h1><p>{escape(heading(result))}</p>",
        *(f"<pre>{escape(note)}</pre>" for note in notes(result) if not bots),
        "<h2>Ratings</h2>",
        html_table(leaderboard(result)),
        html_image(_ratings_plot(result), "The ratings, with their intervals"),
        f"<h2>Head to head</h2><p>{escape(cross_caption(result))}, with its 95% margin.</p>",
        html_table(cross_table(result)),
        html_image(_cross_plot(result), "The cross table, in colour"),
        *(f"<h2>{escape(text)}</h2>{html_table(rows)}" for text, rows in adjusted_tables(result)),
        *(["<h2>Time and faults</h2>", html_table(bots)] if bots else []),
        *(f"<pre>{escape(note)}</pre>" for note in notes(result) if bots),
    ]
    footer = "Bradley-Terry ratings on the Elo scale, with bootstrap intervals. Made by zenv."
    return html_page(f"Tournament: {result.game}", parts, footer)


def _labels(result: Tournament) -> list[str]:
    return [plots.label(result.agents[agent].name) for agent in _compared(result)]


def _ratings_plot(result: Tournament) -> "Figure":
    ranked = [result.agents[agent] for agent in _compared(result)]
    figure, (axes,) = plots.figure(size=(7, 0.9 + 0.32 * len(ranked)))
    errors = np.transpose([(a.rating - a.rating_low, a.rating_high - a.rating) for a in ranked])
    axes.errorbar([a.rating for a in ranked], range(len(ranked)), xerr=errors, fmt="o", capsize=4)
    axes.set_yticks(range(len(ranked)), _labels(result))
    axes.set(xlabel="rating, with 95% interval", ylim=(len(ranked) - 0.5, -0.5))
    return figure


def _cross_plot(result: Tournament) -> "Figure":
    order = _compared(result)
    cells = [[result.cross_table[i][j] for j in order] for i in order]
    values = np.array([[cell.value if cell else np.nan for cell in row] for row in cells])
    even = 0 if result.cooperative else 0.5
    reach = max(0.01, np.nan_to_num(abs(values - even)).max())
    figure, (axes,) = plots.figure(size=(7, 1.2 + 0.4 * len(order)))
    colours = {"cmap": "RdBu", "vmin": even - reach, "vmax": even + reach}
    plots.as_percent(figure.colorbar(axes.imshow(values, aspect="auto", **colours)).ax.yaxis)
    axes.set_yticks(range(len(order)), _labels(result))
    axes.set_xticks(range(len(order)), _labels(result), rotation=30, ha="right")
    axes.grid(False)
    return figure
