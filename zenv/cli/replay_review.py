"""`zenv review --replay`"""

import textwrap
from typing import TYPE_CHECKING

from zenv.cli import output
from zenv.cli.output import interval, percent

if TYPE_CHECKING:
    from zenv.analysis.review.replay_report import ReplayReview, SeatReview

CHART_COLUMNS, CHART_STEPS = 70, 10


def print_replay_review(result: "ReplayReview") -> None:
    story = f"{result.moves:,} moves. {_ending(result)}."
    output.say(f"{output.title(result.game, result.options)}: {story}", "bold")
    if result.exact:
        _print_skill_and_luck(result)
        _print_chart(result.seats[0])
    else:
        _print_estimates(result)
    for seat in result.seats:
        for mistake in seat.mistakes:
            verdict = f"{seat.name} played {mistake.move}; {mistake.better_move} was better."
            margin = "" if result.exact else f" ({interval(mistake.ci_low, mistake.ci_high)})"
            output.say(f"\nMove {mistake.number}: {verdict}", "bold")
            output.say(f"   Win chance lost: {percent(mistake.loss)}{margin}.\n")
            output.say(textwrap.indent(mistake.position, "   "))
        if not seat.mistakes:
            output.say(f"\nNo mistake of {seat.name} was found.")


def _ending(result: "ReplayReview") -> str:
    from zenv.engine.game import find_game
    from zenv.playing.live import ending_in_words

    if result.ending in ("running", "truncated"):
        return "Unfinished" if result.ending == "running" else "Truncated"
    if (game := find_game(result.game)).cooperative:
        return ending_in_words(game, result.ending, bool(result.winners))
    return f"Won by {', '.join(result.seats[seat].name for seat in result.winners) or 'nobody'}"


def _print_skill_and_luck(result: "ReplayReview") -> None:
    output.say("Exact win chances. Skill is what the opponent gave up, less what the seat did.\n")
    rows = []
    for seat in result.seats:
        split = percent(seat.start), percent(seat.skill, "+"), percent(seat.luck, "+")
        rows.append([seat.name, percent(seat.given_up.value), *split, percent(seat.end)])
    output.print_table(["seat", "gave up", "start", "skill", "luck", "end"], rows)


def _print_estimates(result: "ReplayReview") -> None:
    output.say(f"Estimated by rollouts of {result.coach}, seed {result.seed}.")
    output.say("Telling skill from luck takes an exact review, with a solver and no coach.\n")
    rows = [
        [seat.name, percent(total.value), interval(total.ci_low, total.ci_high)]
        for seat in result.seats
        for total in [seat.given_up]
    ]
    output.print_table(["seat", f"gave up, next to {result.coach}", "95% interval"], rows)


def _print_chart(seat: "SeatReview") -> None:
    moves = len(seat.win_chances or ()) - 1
    if not moves:
        return
    shown = [round(column * moves / (CHART_COLUMNS - 1)) for column in range(CHART_COLUMNS)]
    grid = [[" "] * CHART_COLUMNS for _ in range(CHART_STEPS + 1)]
    for mark, chances in ((".", seat.without_luck or []), ("*", seat.win_chances or [])):
        for column, at in enumerate(shown):
            if 0 <= (step := round(chances[at] * CHART_STEPS)) <= CHART_STEPS:
                grid[step][column] = mark
    output.say(f"\nWin chance of {seat.name}: * as it went, . by skill alone", "bold")
    for step, line in reversed(list(enumerate(grid))):
        output.say(f"{step / CHART_STEPS:>4.0%} |{''.join(line)}".rstrip())
    output.say(f"      start{f'move {moves:,}':>{CHART_COLUMNS - 5}}")
