"""`zenv solve`"""

from typing import TYPE_CHECKING, Annotated

import typer

from zenv.cli import arguments, output

if TYPE_CHECKING:
    from zenv.analysis.exact_values import Solution


def command(
    game: arguments.Game,
    agent: Annotated[
        str | None, typer.Option(metavar="AGENT", help="An agent to judge exactly.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="AGENT", help="By default, the game's default opponent.")
    ] = None,
    rarest: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="Skip positions that arise less often than this in a game. "
            "By default 1e-10, or 1e-8 for a bot in plain Python.",
        ),
    ] = None,
    option: arguments.Options = None,
    json: arguments.Json = False,
) -> None:
    """Give exact values for a two-player game, and for an agent in it."""
    from zenv.analysis.exact_values import solve

    options = arguments.game_options(game, option)
    with output.progress("solving") as show:
        result = solve(game, agent, against, rarest=rarest, progress=show, options=options)
    if json:
        print(result.to_json())
    else:
        print_solution(result)


def print_solution(result: "Solution") -> None:
    output.say(f"{output.title(result.game, result.options)}: exact values\n", "bold")
    figures = [["seat 0 wins under best play", _percent(result.first_seat_win_rate)]]
    for each in result.statistics:
        label = f"{each.meaning} ({each.agent})" if each.agent else each.meaning
        figures.append([label, _percent(each.value) if each.is_chance else f"{each.value:.5f}"])
    output.print_table(["figure", "value"], figures)

    matches = [("best reply", result.against, result.best_by_seat)]
    if result.agent and result.by_seat and result.reply_by_seat:
        matches.insert(0, (result.agent, result.against, result.by_seat))
        matches.append(("best reply", result.agent, result.reply_by_seat))
    rows = ([one, other, *map(_percent, [sum(by) / 2, *by])] for one, other, by in matches)
    output.say()
    output.print_table(["player", "against", "wins", "seat 0", "seat 1"], rows, text_columns=2)
    output.say()
    if result.exploitability is not None:
        output.say(f"{result.agent} is exploitable by {round(result.exploitability, 6) + 0:.6f}.")
    if result.error_bound:
        output.say(f"Cut-offs move no win rate by more than {result.error_bound:.1e}.")


def _percent(rate: float) -> str:
    return f"{rate:.4%}"
