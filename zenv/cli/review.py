"""`zenv review`"""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from zenv.cli import arguments, output
from zenv.cli.output import interval, percent
from zenv.cli.replay_review import print_replay_review
from zenv.errors import ZenvError

if TYPE_CHECKING:
    from zenv.analysis.review.report import ChartData, Mistake, Review


def command(
    game: Annotated[str | None, typer.Argument(metavar="GAME", help="See `zenv list`.")] = None,
    agent: Annotated[
        str | None, typer.Argument(metavar="AGENT", help="The agent to review.")
    ] = None,
    coach: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Estimate by rollouts of this agent.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Who plays the other seats.")
    ] = None,
    top: Annotated[int, arguments.number_option("--top", "How many mistakes to list.")] = 5,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the chart as PNG, SVG or PDF.")
    ] = None,
    games: Annotated[
        int | None, arguments.number_option("--games", "Games to watch; 1000 by default.")
    ] = None,
    rollouts: Annotated[
        int, arguments.number_option("--rollouts", "Rollouts that measure each mistake.")
    ] = 10_000,
    seed: arguments.Seed = 0,
    option: arguments.Options = None,
    threads: arguments.Threads = None,
    json: arguments.Json = False,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Review this one game, and not an agent.")
    ] = None,
) -> None:
    """List an agent's costliest mistakes, or each seat's in one recorded game.

    They are exact where a solver applies and no coach is named, and estimated elsewhere.
    """
    from zenv.analysis.review import review
    from zenv.analysis.review.one_game import review_replay

    settings: dict[str, Any] = {"chart": chart, "top": top, "rollouts": rollouts, "seed": seed}
    result: Any
    with output.progress("reviewing") as show:
        settings |= {"threads": threads, "progress": show}
        if replay is not None:
            if game or against or option or games is not None:
                raise ZenvError("--replay takes no GAME, AGENT, --against, --games or --option")
            result = review_replay(replay, coach, **settings)
        elif game is None or agent is None:
            raise ZenvError("name a GAME and an AGENT to review, or give --replay FILE")
        else:
            settings |= {} if games is None else {"games": games}
            settings["options"] = arguments.game_options(game, option)
            result = review(game, agent, coach, against=against, **settings)
    if json:
        print(result.to_json())
    else:
        (print_replay_review if replay else print_review)(result)


def print_review(result: "Review") -> None:
    output.say(f"{output.title(result.game, result.options)}: {result.agent}", "bold")
    company = f" with {', '.join(result.against)} at the table" if result.against else ""
    if result.exact:
        output.say(f"Exact, for games{company}.")
        output.say(f"Its mistakes cost {result.total_cost:.4%} of win chance a game.")
    else:
        output.say(f"Estimated from {result.games:,} games{company}, seed {result.seed}.")
        output.say(
            f"Next to {result.coach}'s, its moves cost {percent(result.total_cost)} of win chance "
            f"a game (95% interval {interval(result.ci_low, result.ci_high)})."
        )
    output.say_unfinished(result.truncated, result.forfeited)
    confirmed = [mistake for mistake in result.mistakes if mistake.ci_low > 0]
    for number, mistake in enumerate(confirmed, 1):
        output.say(f"\n{number}. It plays {mistake.move}; {mistake.better_move} is better.", "bold")
        output.say(f"   {_price(mistake, result)}\n")
        output.say(textwrap.indent(mistake.position, "   "))
    if not confirmed:
        output.say("\nNo mistake was found.")
    if cleared := len(result.mistakes) - len(confirmed):
        output.say(
            f"\nSuspected moves that fresh rollouts did not confirm: {cleared} (see --json)."
        )
    if result.chart:
        _print_chart(result.chart)


def _price(mistake: "Mistake", result: "Review") -> str:
    loss = f"Win chance lost: {percent(mistake.loss)}"
    if not result.exact:
        loss += f" ({interval(mistake.ci_low, mistake.ci_high)})"
    if not mistake.frequency:
        return f"{loss}. It did not recur in {result.games:,} more games."
    common = mistake.frequency >= 0.5
    times = f"{mistake.frequency:.1f} times a game"
    often = times if common else f"once in {1 / mistake.frequency:,.0f} games"
    return f"{loss}, {often}: {mistake.cost:.4%} a game."


def _print_chart(chart: "ChartData") -> None:
    def cells(shares: list[float | None]) -> str:
        return "".join(" " if share is None else ".+#"[int(share * 2.999)] for share in shares)

    width, left = len(chart.x), str(chart.x[0])
    scale = f"{left}{chart.x[-1]:>{width - len(left)}}"
    output.say(f"\nWhere the move is {chart.action}: # mostly, + sometimes, . seldom", "bold")
    output.say(f"Up: {chart.y_label}. Across: {chart.x_label}.")
    for panel, own, best in zip(chart.panels, chart.agent, chart.optimal, strict=True):
        output.say(f"\n    {f'agent, {panel}':<{width}}    optimal")
        for y, first, second in reversed(list(zip(chart.y, own, best, strict=True))):
            if cells(first).strip():
                output.say(f"{y:>3} {cells(first)}    {cells(second)}".rstrip())
        output.say(f"    {scale}    {scale}")
