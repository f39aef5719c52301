"""A user's own policy plays with the options that it was trained with, unless they are given."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from zenv.engine.game import Game, find_game
from zenv.engine.setup import Setup
from zenv.engine.variants import Variants, Vary
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.agent import Agent
from zenv.players.model_facts import training_of_file, training_of_model
from zenv.players.sources import is_model
from zenv.players.spec import Kind, parse_agent
from zenv.players.stored import read_policy
from zenv.players.trained_with import TrainedWith, in_words
from zenv.support.checking import canonical_name


def with_trained_options(
    game: Game | str, agents: Iterable[Any], options: Mapping[str, Any]
) -> dict[str, Any]:
    """`options`, and those of the agents' training that are not among them. It says which.

    One that varied gets its default if that was among its values, and else the first of them.
    """
    return _adopted(find_game(game), agents, options, {}, may_vary=False)[0]


def with_trained_variety(
    game: Game | str, agents: Iterable[Any], options: Mapping[str, Any], vary: Vary | None
) -> tuple[dict[str, Any], Vary | None]:
    """Like `with_trained_options`, for a caller that can vary options as the training did."""
    if vary is not None and not isinstance(vary, Mapping):  # refused when it is used
        return dict(options), vary
    return _adopted(find_game(game), agents, options, vary or {}, may_vary=True)


def _adopted(
    game: Game, agents: Iterable[Any], given: Mapping[str, Any], given_vary: Vary, may_vary: bool
) -> tuple[dict[str, Any], Vary]:
    agents = list(agents)
    options = dict(given)
    vary = dict(given_vary)
    trainings = dict(filter(None, (_named_training(agent, game) for agent in agents)))
    if not trainings:
        return options, vary
    name, first = next(iter(trainings.items()))
    defaults = Setup(game, {"players": first.options.get("players")}).stored_options
    defaults["players"] = Setup(game).players
    settled = {canonical_name(str(option)) for option in (*given, *given_vary)}

    taken = []
    for option, values in first.values().items():
        if canonical_name(option) in settled:
            continue
        _require_agreement(option, trainings)
        if values == [defaults[option]]:
            continue
        if len(values) > 1 and may_vary:
            vary[option] = values
        else:
            options[option] = defaults[option] if defaults[option] in values else values[0]
            values = [options[option]]
        taken.append(in_words(option, values))
    if taken:
        is_loaded = any(isinstance(agent, Agent) and agent.name == name for agent in agents)
        origin = "loaded for" if is_loaded else "trained with"
        message = f"playing with {', '.join(taken)}, which {name} was {origin}"
        warnings.warn(f"{message}; to play with other values, give them", ZenvWarning, stacklevel=5)
    return options, vary


def _require_agreement(option: str, trainings: Mapping[str, TrainedWith]) -> None:
    (name, first), *others = trainings.items()
    values = first.values()[option]
    for other_name, other in others:
        other_values = other.values()[option]
        if sorted(map(repr, other_values)) != sorted(map(repr, values)):
            raise ZenvError(
                f"{name} was trained with {in_words(option, values)}, and {other_name} with "
                f"{in_words(option, other_values)}: give the option {option}"
            )


def _named_training(agent: Any, game: Game) -> tuple[str, TrainedWith] | None:
    """The name and checked training of a user's policy or model of this game; else None."""
    if isinstance(agent, Agent):  # the options that it was loaded for have been chosen already
        found = _named_training(agent.source, game)
        return found and (agent.name, TrainedWith.of_variants(Variants(agent.setup)))
    name, trained = type(agent).__name__, None
    if is_model(agent):
        trained = training_of_model(agent)
    elif isinstance(agent, str | os.PathLike):
        spec = parse_agent(agent, game)
        name = spec.name
        if spec.kind is Kind.SEARCH and isinstance(spec.arguments.get("bot"), str):
            return _named_training(spec.arguments["bot"], game)
        if spec.kind is Kind.STORED and spec.path:
            trained = read_policy(spec.path)[1].trained_with
        elif spec.kind is Kind.MODEL and spec.path:
            trained = training_of_file(spec.path)
    if trained is None or trained.game != game.name:
        return None
    try:
        return name, TrainedWith.of_variants(trained.variants(game))
    except ZenvError as error:
        raise ZenvError(f"{name}: {error}") from None
