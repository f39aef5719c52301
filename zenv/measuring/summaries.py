"""The tables and notes that the reports of matches, groups and tournaments have in common."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from zenv.reports import plots
from zenv.reports.tables import Column, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AGENT = Column.text("agent", "name")
WINS = Column.percent("wins", "win_rate"), Column.interval()
METHODS = {"solver": "the solver", "network": "a learnt win-chance network"}


def adjusted_table(agents: Iterable[Any]) -> Table:
    """A row for each of these agents' results that is luck-adjusted."""
    rows = [{"name": agent.name, **vars(agent.adjusted)} for agent in agents if agent.adjusted]
    is_exact = all(row["method"] == "solver" for row in rows)
    columns = [AGENT, *WINS, *[Column.percent("gives up a game", "given_up")] * is_exact]
    caption = f"With the luck taken out, by {METHODS['solver' if is_exact else 'network']}"
    return Table(rows, [*columns, Column.number("games saved", "games_saved")], caption)


def rates_plot(agents: Sequence[Any]) -> "Figure":
    """Each of these agents' or groups' win rates with its interval: as counted, and as adjusted."""
    figure, (axes,) = plots.figure(size=(7, 1.3 + 0.45 * len(agents)))
    series = {"counted": agents, "luck-adjusted": [a.adjusted for a in agents if a.adjusted]}
    for offset, (label, rates) in enumerate(series.items()):
        errors = [[r.win_rate - r.ci_low for r in rates], [r.ci_high - r.win_rate for r in rates]]
        x, y = [rate.win_rate for rate in rates], [row + offset / 4 for row in range(len(rates))]
        if rates:
            axes.errorbar(x, y, xerr=errors, fmt="o", capsize=4, label=label)
    axes.set_yticks(range(len(agents)), [plots.label(agent.name) for agent in agents])
    axes.set(xlabel="games won, with 95% interval", ylim=(len(agents) - 0.4, -0.6))
    plots.as_percent(axes.xaxis)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def conduct_table(agents: Iterable[Any]) -> Table:
    """A row for each of these agents' results that is of a bot in another process."""
    rows = (
        {
            "name": agent.name,
            "status": "withdrawn" if agent.withdrawn else "played",
            "milliseconds_per_move": agent.seconds_per_move and 1000 * agent.seconds_per_move,
            "faults": agent.faults,
            "forfeits": agent.forfeits,
        }
        for agent in agents
        if agent.seconds_per_move is not None or agent.faults
    )
    columns = [
        Column.text("bot", "name"),
        Column.text("status", "status"),
        Column.number("time a move, ms", "milliseconds_per_move", ",.3f"),
        Column.number("faults", "faults"),
        Column.number("games forfeited", "forfeits"),
    ]
    return Table(rows, columns)


def unfinished_notes(
    truncated: int, forfeited: int = 0, agents: Iterable[Any] = ()
) -> Iterator[str]:
    """Notes on the games that did not end by the rules, naming those of `agents` that forfeited."""
    if truncated:
        yield f"{truncated:,} games were truncated; they count as nobody's win."
    if forfeited:
        whose = "".join(f"; {a.name} forfeited {a.forfeits:,}" for a in agents if a.forfeits)
        yield f"{forfeited:,} games were forfeited by an illegal action or a fault{whose}."
