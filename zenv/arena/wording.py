"""Numbers and titles as every report writes them."""

from collections.abc import Iterable, Mapping
from typing import Any

from zenv.support.results import Estimate


def percent(rate: float | None, sign: str = "") -> str:
    return "-" if rate is None else f"{rate:{sign}.2%}"


def interval(low: float, high: float, sign: str = "") -> str:
    return f"{100 * low:{sign}.2f} to {percent(high, sign)}"


def with_margin(at: Estimate | None, digits: int, scale: int = 100, sign: str = "") -> str:
    """A value, and the longer side of its interval."""
    if at is None:
        return ""
    margin = max(at.ci_high - at.value, at.value - at.ci_low)
    return f"{scale * at.value:{sign}.{digits}f} ±{scale * margin:.{digits}f}"


ADJUSTED_CAPTION = "With the luck taken out"


def adjusted_table(agents: Iterable[Any]) -> list[list[str]]:
    """Headings, and a row for each of these results that is luck-adjusted; or nothing."""
    rows = [
        [
            agent.name,
            percent(rate.win_rate),
            interval(rate.ci_low, rate.ci_high),
            percent(rate.given_up),
            f"{rate.games_saved:,}",
        ]
        for agent in agents
        if (rate := agent.adjusted)
    ]
    return rows and [["agent", "wins", "95% interval", "gives up a game", "games saved"], *rows]


def conduct_table(agents: Iterable[Any]) -> list[list[str]]:
    """Headings, and a row for each of these results that ran in another process; or nothing."""
    rows = [
        [
            agent.name,
            "withdrawn" if agent.withdrawn else "played",
            "-" if agent.seconds_per_move is None else f"{1000 * agent.seconds_per_move:,.3f} ms",
            f"{agent.faults:,}",
            f"{agent.forfeits:,}",
        ]
        for agent in agents
        if agent.seconds_per_move is not None or agent.faults
    ]
    return rows and [["bot", "status", "time a move", "faults", "games forfeited"], *rows]


def unfinished(
    truncated: int, forfeited: int = 0, culprits: Iterable[tuple[str, int]] = ()
) -> list[str]:
    """What goes under any table whose games did not all end by the rules."""
    notes = []
    if truncated:
        notes.append(f"{truncated:,} games were truncated; they count as nobody's win.")
    if forfeited:
        whose = "".join(f"; {name} forfeited {count:,}" for name, count in culprits if count)
        notes.append(f"{forfeited:,} games were forfeited by an illegal action or a fault{whose}.")
    return notes


def option_value(value: object) -> str:
    """One that is too long to print, such as a deck, is called `custom`."""
    return "custom" if isinstance(value, dict | list) else str(value)


def title(game: str, options: Mapping[str, Any]) -> str:
    shown = (f"{name}={option_value(value)}" for name, value in options.items())
    return f"{game} ({', '.join(shown)})"
