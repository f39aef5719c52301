"""The tables and notes that the reports of matches, groups and tournaments have in common."""

from collections.abc import Iterable, Iterator
from typing import Any

from zenv.support.tables import Column, Table

AGENT = Column.text("agent", "name")
WINS = Column.percent("wins", "win_rate"), Column.interval()


def adjusted_table(agents: Iterable[Any]) -> Table:
    """A row for each of these agents' results that is luck-adjusted."""
    rows = ({"name": agent.name, **vars(agent.adjusted)} for agent in agents if agent.adjusted)
    columns = (
        Column.percent("gives up a game", "given_up"),
        Column.number("games saved", "games_saved"),
    )
    return Table(rows, [AGENT, *WINS, *columns], "With the luck taken out")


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
