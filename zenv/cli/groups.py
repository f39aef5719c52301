"""`LABEL=AGENT` in `zenv eval`."""

from typing import TYPE_CHECKING

from zenv.arena.wording import ADJUSTED_CAPTION, adjusted_table
from zenv.cli import output
from zenv.cli.output import interval, percent

if TYPE_CHECKING:
    from zenv.analysis.groups import GroupEvaluation
    from zenv.arena.evaluation import Evaluation


def print_groups(result: "GroupEvaluation") -> None:
    matches = f"{result.matches} × {result.games:,} games, from seed {result.seed}"
    output.say(f"{output.title(result.game, result.options)}: {matches}\n", "bold")
    rows = []
    for group in result.agents:
        rates = [rate for _, rate in group.members]
        spread = interval(min(rates), max(rates)) if len(rates) > 1 else ""
        mean = percent(group.win_rate), interval(group.ci_low, group.ci_high)
        rows.append([group.name, str(len(rates)), *mean, spread])
    output.print_table(["agent", "runs", "wins", "95% interval", "worst to best run"], rows)
    print_footnotes(result)


def print_footnotes(result: "Evaluation | GroupEvaluation") -> None:
    if adjusted := adjusted_table(result.agents):
        output.say(f"\n{ADJUSTED_CAPTION}:\n")
        output.print_table(adjusted[0], adjusted[1:])
    output.say_unfinished(result.truncated, result.forfeited, result.agents)
    for fault in filter(None, (agent.first_fault for agent in result.agents)):
        output.say(f"\n{fault}")
    if result.differences:
        rows = (
            [
                f"{pair.first} minus {pair.second}",
                percent(pair.difference, "+"),
                interval(pair.ci_low, pair.ci_high, "+"),
            ]
            for pair in result.differences
        )
        output.say()
        output.print_table(["on the same deals", "difference", "95% interval"], rows)
