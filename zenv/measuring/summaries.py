"""The tables and notes that the reports of matches, groups and tournaments have in common."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from zenv.arena.scored import SCORE_FIELDS
from zenv.reports import plots
from zenv.reports.parts import Part, Preformatted
from zenv.reports.tables import Column, Row, Table, percent, to_row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AGENT = Column.text("agent", "name")
WINS = Column.percent("wins", "win_rate"), Column.interval()
SCORE = Column.percent("score", "score"), Column.interval("score_")
METHODS = {"solver": "the solver", "network": "a learnt win-chance network"}

_ABOUT_SHARES = {"draws", "shared_wins", *SCORE_FIELDS, *(f"adjusted_{f}" for f in SCORE_FIELDS)}


def unique_names(names: Sequence[str], reserved: Collection[str] = ()) -> list[str]:
    """The names, with a number after each that has come before, or that is `reserved`."""
    unique: list[str] = []
    for name in names:
        candidate = name
        number = 1 if name in reserved else 2
        while candidate in (*unique, *reserved) or (candidate != name and candidate in names):
            candidate = f"{name} #{number}"
            number += 1
        unique.append(candidate)
    return unique


def has_shares(agents: Iterable[Any]) -> bool:
    """Whether any of these results has a draw or a shared win, so that wins do not tell all."""
    return any(agent.draws or agent.shared_wins for agent in agents)


def result_row(agent: Any, with_shares: bool, without: Collection[str] = ()) -> Row:
    """An agent's result as a row. Only `with_shares` does it speak of draws and the score."""
    left_out = {*without} if with_shares else {*without, *_ABOUT_SHARES}
    return {key: value for key, value in to_row(agent).items() if key not in left_out}


def agent_rows(agents: Sequence[Any], games: int) -> list[Row]:
    """These results as rows. Those have `games` only if it is not that of the whole match."""
    are_complete = all(0 < agent.games == games for agent in agents)
    with_shares = has_shares(agents)
    without = ["games"] if are_complete and not with_shares else []
    if not any(getattr(agent, "calls", None) for agent in agents):
        without.append("calls")
    return [result_row(agent, with_shares, without) for agent in agents]


def rate_columns(agents: Sequence[Any]) -> list[Column]:
    """For the wins of these results, and where it matters, their draws and score."""
    if not has_shares(agents):
        return [unless_idle(column) for column in WINS]
    columns = list(WINS)
    for heading, key in ("shared", "shared_wins"), ("draws", "draws"):
        if any(getattr(agent, key) for agent in agents):
            columns.append(_share_of_games(heading, key))
    return [unless_idle(column) for column in (*columns, *SCORE)]


def _share_of_games(heading: str, key: str) -> Column:
    return Column(heading, key, lambda row: percent(row[key] / row["games"]))


def unless_idle(column: Column) -> Column:
    """The same column, but with a dash for an agent that has no games."""
    return column._replace(format=lambda row: "-" if row.get("games") == 0 else column.format(row))


def adjusted_table(agents: Sequence[Any]) -> Table:
    """A row for each of these agents' results that is luck-adjusted."""
    with_shares = has_shares(agents)
    adjusted = [agent for agent in agents if agent.adjusted]
    rows = [{"name": agent.name, **result_row(agent.adjusted, with_shares)} for agent in adjusted]
    method = adjusted[0].adjusted.method if adjusted else "solver"
    columns = [AGENT, *WINS]
    if with_shares:
        columns += SCORE
    if method == "solver":
        columns.append(Column.percent("lost by its moves", "given_up"))
    columns.append(Column.number("games saved", "games_saved"))
    return Table(rows, columns, f"With the luck taken out, by {METHODS[method]}")


def differences_table(differences: Sequence[Any], agents: Iterable[Any]) -> Table:
    """It leaves out the pairs with an agent that has no games."""
    idle = {agent.name for agent in agents if not agent.games}
    differences = [each for each in differences if not {each.first, each.second} & idle]
    pair = Column("on the same deals", "first", "{first} minus {second}".format_map, is_text=True)
    columns = [pair, Column.percent("difference", "difference", "+"), Column.interval(sign="+")]
    if any(each.adjusted for each in differences):
        columns.append(Column.margin("luck-adjusted %", "adjusted", sign="+"))
    with_shares = any(each.score for each in differences)
    if with_shares:
        columns.append(Column.margin("in score, %", "score", sign="+"))
    return Table([result_row(each, with_shares) for each in differences], columns)


def rates_plot(agents: Sequence[Any]) -> "Figure":
    """Each of these agents' or groups' rates with its interval: as counted, and as adjusted."""
    played = [agent for agent in agents if agent.games]
    shows_score = has_shares(played)
    figure, (axes,) = plots.figure(size=(7, 1.3 + 0.45 * len(played)))
    series = {"counted": played, "luck-adjusted": [a.adjusted for a in played if a.adjusted]}
    for offset, (label, results) in enumerate(series.items()):
        rates = [each.rates.score if shows_score else each.rates.win_rate for each in results]
        values = [rate.value for rate in rates]
        below = [rate.value - rate.ci_low for rate in rates]
        above = [rate.ci_high - rate.value for rate in rates]
        heights = [row + offset / 4 for row in range(len(rates))]
        if rates:
            axes.errorbar(values, heights, xerr=[below, above], fmt="o", capsize=4, label=label)
    axes.set_yticks(range(len(played)), [plots.label(agent.name) for agent in played])
    axes.set_xlabel(f"{'score' if shows_score else 'games won'}, with 95% interval")
    axes.set_ylim(len(played) - 0.4, -0.6)
    plots.as_percent(axes.xaxis)
    if played:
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


def footnotes(agents: Sequence[Any], truncated: int, forfeited: int) -> Iterator[Part]:
    """What follows the win rates of `agents`, which are the results of agents or of groups."""
    yield adjusted_table(agents)
    yield from unfinished_notes(truncated, forfeited, agents)
    for agent in agents:
        if agent.withdrawn:
            yield f"{agent.name} was withdrawn. Only the rounds before that one are counted."
    for fault in dict.fromkeys(agent.first_fault for agent in agents if agent.first_fault):
        yield Preformatted(fault)


def unfinished_notes(
    truncated: int, forfeited: int = 0, agents: Iterable[Any] = ()
) -> Iterator[str]:
    """Notes on the games that did not end by the rules, naming those of `agents` that forfeited."""
    if truncated:
        yield f"{truncated:,} games were truncated; they count as nobody's win."
    if forfeited:
        whose = "".join(f"; {a.name} forfeited {a.forfeits:,}" for a in agents if a.forfeits)
        yield f"{forfeited:,} games were forfeited by an illegal action or a fault{whose}."
