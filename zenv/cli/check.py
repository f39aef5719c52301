"""`zenv check`"""

import json as json_text

import typer

from zenv.cli import arguments, output


def command(
    game: arguments.Game, options: arguments.Options = None, json: arguments.Json = False
) -> None:
    """Test a game of your own: zenv --load FILE check GAME. The status is 1 if it has faults."""
    from zenv.conformance.suite import find_faults, report, setups_to_check

    setups = setups_to_check(game, arguments.game_options(game, options))
    with output.progress("checking") as show:
        faults = find_faults(setups, show)
    found, counts = setups[0].game, sorted(setup.players for setup in setups)
    if json:
        print(json_text.dumps({"game": found.name, "players": counts, "faults": faults}, indent=2))
    elif faults:
        output.say(report(found, faults))
    else:
        output.say(f"{found.name} passes every check (players: {', '.join(map(str, counts))})")
    if faults:
        raise typer.Exit(1)
