"""`LABEL=AGENT` in `zenv eval`."""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from zenv import files
from zenv.cli import output
from zenv.cli.output import interval, percent
from zenv.errors import ZenvError

if TYPE_CHECKING:
    from zenv.arena.evaluation import Difference
    from zenv.arena.groups import GroupEvaluation


def parse_groups(agents: Sequence[str]) -> dict[str, list[str]] | None:
    """Agents by label, or None if none has a label. A folder of `--seeds` stands for its runs."""
    from zenv.players.stored import seed_folders

    groups: dict[str, list[str]] = {}
    unlabelled = []
    for agent in agents:
        found = None if files.exists(agent) else re.fullmatch(r"([\w -]+)=(.+)", agent)
        label, name = found.groups() if found else (agent, agent)
        seeds = [os.path.join(name, run.name) for run in seed_folders(name)]  # noqa: PTH118 (keeps a ./)
        groups.setdefault(label, []).extend(seeds or [name])
        if not (found or seeds):
            unlabelled.append(agent)
    if len(unlabelled) == len(agents):
        return None
    if repeated := [agent for agent in unlabelled if len(groups[agent]) > 1]:
        raise ZenvError(f"{repeated[0]} is named twice: give each a label, as in a={repeated[0]}")
    return groups


def print_groups(result: "GroupEvaluation") -> None:
    matches = f"{result.matches} × {result.games:,} games, from seed {result.seed}"
    output.say(f"{output.title(result.game, result.options)}: {matches}\n", "bold")
    rows = []
    for group in result.agents:
        rates = [rate for _, rate in group.members]
        spread = interval(min(rates), max(rates)) if len(rates) > 1 else ""
        mean = percent(group.win_rate), interval(group.ci_low, group.ci_high)
        rows.append([group.name, str(len(rates)), *mean, spread])
    output.table(["agent", "runs", "wins", "95% interval", "worst to best run"], rows)
    print_footnotes(result.truncated, result.differences)


def print_footnotes(truncated: int, differences: Sequence["Difference"]) -> None:
    if truncated:
        output.say(f"\n{truncated:,} games were truncated; they count as nobody's win.")
    if differences:
        rows = (
            [
                f"{pair.first} minus {pair.second}",
                percent(pair.difference, "+"),
                interval(pair.ci_low, pair.ci_high, "+"),
            ]
            for pair in differences
        )
        output.say()
        output.table(["on the same deals", "difference", "95% interval"], rows)
