"""The matches that end a run: its policy against the bots, and the agents that it trained with."""

from collections.abc import Mapping
from contextlib import suppress

from zenv.engine.setup import Setup
from zenv.errors import NoSolverError
from zenv.measuring.match_results import Evaluation
from zenv.players.agent import Agent
from zenv.players.bots import bot_names
from zenv.players.loading import resolve
from zenv.support.progress import Progress
from zenv.training.config import Evaluating
from zenv.training.protocol import EvaluationProtocol


def play_final_matches(
    policy: Agent,
    opponents: Mapping[str, Agent],
    protocol: EvaluationProtocol,
    settings: Evaluating,
    progress: Progress,
) -> list[Evaluation]:
    """Play one long match, and then a shorter one for each other agent. Returns them in that order.

    Among rivals, the long match is against `settings.opponent`, and the others are against each
    bot and each of `opponents`. Alone or in co-op, the bots play the long match's deals too,
    and in the others each of `opponents` is the policy's teammate. If values of the options are
    held out, a second long match, on those of training, comes right after the first.
    """
    setup = policy.setup
    bots = _available_bots(setup)
    beside = list(bots.values()) if setup.is_team else []
    matches = [protocol.final_match(policy, settings.final_games, beside, progress=progress)]
    if settings.vary:
        matches.append(
            protocol.final_match(policy, settings.final_games, as_trained=True, progress=progress)
        )

    if setup.is_team:
        for name, teammate in opponents.items():
            if name != settings.teammate:
                matches.append(
                    protocol.final_match(
                        policy, settings.games, teammate=teammate, progress=progress
                    )
                )
        return matches

    main_opponent = settings.opponent or setup.game.default_opponent
    for name, rival in {**bots, **opponents}.items():
        if name != main_opponent:
            matches.append(protocol.final_match(policy, settings.games, [rival], progress=progress))
    return matches


def _available_bots(setup: Setup) -> dict[str, Agent]:
    """The game's built-in bots by name, less any that needs a solver which these options lack."""
    bots = {}
    for name in bot_names(setup.game):
        with suppress(NoSolverError):
            bots[name] = resolve(name, setup)
    return bots
