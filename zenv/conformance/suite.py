"""Running the checks: first in plain Python, where errors have line numbers, and then compiled."""

import dataclasses
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from zenv.conformance import interfaces, observations, rules, spaces
from zenv.conformance.faults import describe, faults_in_source, stopping_endless_loops
from zenv.conformance.sample import Sample, random_play, short_random_play
from zenv.engine import Game
from zenv.engine._numba.jit import interpreted
from zenv.engine.setup import Setup, merge_options
from zenv.errors import ZenvError
from zenv.support.entry_points import entry_point
from zenv.support.progress import Progress

Check = Callable[[Sample], None]

PLAIN_CHECKS: tuple[Check, ...] = (
    rules.check_actions,
    rules.check_bots,
    rules.check_payoffs,
    spaces.check_bounds,
    observations.check_hidden_fields,
    observations.check_resample,
)
"""These also run in plain Python. Between them, they call the rules, observations and bots."""

CHECKS: tuple[Check, ...] = (
    *PLAIN_CHECKS,
    rules.check_limits,
    rules.check_repeatable,
    rules.check_endings,
    rules.check_draws,
    rules.check_stalling,
    rules.check_events,
    rules.check_transitions,
    spaces.check_spaces,
    spaces.check_pictures,
)

INTERFACE_CHECKS: tuple[Check, ...] = (
    interfaces.check_with_gymnasium,
    interfaces.check_with_pettingzoo,
    interfaces.check_render_modes,
)


@entry_point
def check_game(
    game: Game | str,
    options: Mapping[str, Any] | None = None,
    *,
    quick: bool = False,
    **more_options: Any,
) -> None:
    """Test a game of your own, registered or not. Raises `ZenvError` with a line for each fault.

    Unless the options set `players`, it tries the fewest, the default and the most players. With
    `quick`, it stops after the checks in plain Python, and so compiles nothing.
    """
    setups = setups_to_check(game, merge_options(options, more_options))
    faults = find_faults(setups, quick=quick)
    if faults:
        raise ZenvError(report(setups[0].game, faults))


def setups_to_check(game: Game | str, options: Mapping[str, Any]) -> list[Setup]:
    """The given options with the default, fewest and most players, unless they fix `players`."""
    setup = Setup(game, options)
    if "players" in setup.options.model_fields_set:
        return [setup]
    counts = setup.game.player_counts
    setups = [setup]
    for players in sorted({counts[0], counts[-1]} - {setup.players}):
        try:
            setups.append(Setup(game, {**options, "players": players}))
        except ZenvError:
            if not options:  # given options may suit only some numbers of players
                raise
    return setups


def find_faults(
    setups: Sequence[Setup], progress: Progress | None = None, quick: bool = False
) -> list[str]:
    """A line for each fault of a game in these setups, of which the first is the main one.

    The checks run in stages: in plain Python, compiled, and then under other libraries' checkers.
    They stop after a stage that finds faults, on which a later one might crash or hang.
    """
    faults = list(faults_in_source(setups[0].game))
    stages: list[Callable[[Setup], list[str]]] = [run_in_plain_python]
    if not quick:
        stages += [run_compiled, partial(run_compiled, checks=INTERFACE_CHECKS)]
    runs_done = 0
    for stage in stages:
        for number, setup in enumerate(setups):
            known = {_without_values(fault) for fault in faults}
            suffix = f" (with {setup.players} players)" if number > 0 else ""
            for fault in stage(setup):
                if _without_values(fault) not in known:
                    faults.append(fault + suffix)
            runs_done += 1
            if progress:
                progress(runs_done, len(stages) * len(setups))
        if faults:
            break
    return list(dict.fromkeys(faults))


def _without_values(fault: str) -> str:
    """A fault without its numbers, to recognise the same mistake with another player count."""
    return re.sub(r"(?<!line) -?\d[\d.]*| \(with .*", "", fault)


def report(game: Game, faults: Sequence[str]) -> str:
    """The faults as a list under a heading that counts them."""
    count = f"{len(faults)} faults" if len(faults) > 1 else "1 fault"
    return "\n".join([f"{game.name} has {count}:", *(f"- {fault}" for fault in faults)])


def run_in_plain_python(setup: Setup, checks: Sequence[Check] = PLAIN_CHECKS) -> list[str]:
    """Run checks on an uncompiled copy of the game, in which a bad index raises."""
    with interpreted(), warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        uncompiled = Setup(dataclasses.replace(setup.game), setup.stored_options)
        return _run(uncompiled, checks, short_random_play, stopping_endless_loops)


def run_compiled(setup: Setup, checks: Sequence[Check] = CHECKS) -> list[str]:
    return _run(setup, checks, random_play, nullcontext)


def _run(
    setup: Setup,
    checks: Sequence[Check],
    play: Callable[[Setup], Sample],
    guard: Callable[[Game], AbstractContextManager[object]],
) -> list[str]:
    """Make a sample with `play`, and run each check on it inside `guard`. Returns the faults."""
    try:
        with guard(setup.game):
            sample = play(setup)
    except Exception as error:
        return describe(error, setup.game)
    faults = []
    for check in checks:
        try:
            with guard(setup.game):
                check(sample)
        except Exception as error:
            faults += describe(error, setup.game)
    return faults
