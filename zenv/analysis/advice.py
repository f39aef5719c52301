"""What an agent would do in a position, and what each move is worth: `zenv.advise`."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.analysis.measure import WHAT_SCORES_ARE, WIN_CHANCE, measure_of
from zenv.engine.batch import Batch
from zenv.engine.game import Game, find_game
from zenv.engine.position import position as view_from_fields
from zenv.engine.setup import Setup, merge_options, overridden
from zenv.engine.solver import exact_chances
from zenv.engine.view import View
from zenv.errors import AgentError, NoSolverError, ZenvError
from zenv.players.agent import Agent, Opinion, one_hot
from zenv.players.loading import AgentLike, default_coach, resolve
from zenv.players.spec import known_names
from zenv.reports.parts import Heading, Part, Preformatted
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, title
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.wording import brief


@dataclass(frozen=True)
class Rating(Result):
    """One legal move."""

    move: str
    probability: float
    """The agent's. A policy gives its distribution, even if it always plays its mode."""
    win_chance: float | None
    """Exact, with best play by everybody from then on; None without a solver."""


@dataclass(frozen=True)
class Advice(Result):
    """What an agent makes of one position."""

    game: str
    options: dict[str, Any]
    drawing: str
    """The position, as text."""
    agent: str
    move: str
    """The one that the agent would play."""
    moves: list[Rating]
    """Every legal move, the most probable first."""
    value: float | None
    """A network's estimate of the reward to come, in the units that it was trained on."""
    measure: str = WIN_CHANCE
    """What `win_chance` is: that, or the `expected score` where games can be drawn or shared."""

    def _report(self) -> Iterator[Part]:
        yield Heading(title(self.game, self.options))
        drawing = find_game(self.game).drawing
        yield Preformatted(self.drawing, drawing.highlights if drawing else {})
        columns = [Column.text("move", "move"), Column.number("probability", "probability", ".1%")]
        if self.moves[0].win_chance is not None:
            verb = "wins" if self.measure == WIN_CHANCE else "scores"
            columns.append(Column.percent(f"{verb} with best play", "win_chance"))
        yield Table(self.moves, columns)
        yield Heading(f"{self.agent} would play {self.move}.")
        if self.value is not None:
            yield f"It values the position at {self.value:+.2f}, in units of its training reward."


@entry_point
def advise(
    game: Game | str,
    position: View | Mapping[str, Any] | StrPath,
    agent: AgentLike | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Advice:
    """Ask an agent what it would play in a position, and a solver what each move is worth.

    Args:
        position: A `View`; or what `zenv.position` takes: fields, or the path of a YAML file.
        agent: Whom to ask. By default, the first of `optimal`, `ppo-v2`, `ppo` and `heuristic`
            that can play with these options, or else the game's default opponent.
    """
    options = merge_options(options, more_options)
    if isinstance(position, View):
        world = _batch_from_view(position, game, options)
    else:
        world = view_from_fields(game, position, options=options).world()
    coach = strongest_coach(world.setup) if agent is None else resolve(agent, world.setup)
    return advice_from(coach, world)


def strongest_coach(setup: Setup) -> Agent:
    """The strongest of the agents that ship with zenv and can play with these options."""
    load = functools.partial(resolve, setup=setup)
    return default_coach(setup.game, known_names(setup.game), load)


def advice_from(coach: Agent, games: Batch) -> Advice:
    """The coach's advice in the first game of a batch, which is not modified."""
    setup = games.setup
    first_row = games.rows[:1]
    opinion = _opinion(coach.fresh(), games.take(first_row))
    ratings = _rate_moves(games.take(first_row), opinion)
    move = ratings[0].move
    if ratings[0].probability < 1:  # it may sample, or break a tie in its own way
        position = games.take(first_row)
        action = coach.fresh().choose_or_raise(position, position.rows)[0]
        move = setup.action_names[action]
    return Advice(
        game=setup.game.name,
        options=setup.stored_options,
        drawing=games.text(0),
        agent=coach.name,
        move=move,
        moves=ratings,
        value=None if opinion.values is None else float(opinion.values[0]),
        measure=measure_of(setup),
    )


def note_on_chances(advice: Advice, position: Batch) -> str:
    """For a player: what the advice's win chances assume, or why it has none."""
    setup = position.setup
    if advice.moves[0].win_chance is not None:
        players = "" if setup.players == 1 else " by both"
        note = f"Each {advice.measure} is exact, with best play{players} from here."
        return note if advice.measure == WIN_CHANCE else f"{note} {WHAT_SCORES_ARE}"
    if any(is_hidden.any() for is_hidden in position.hidden_from(None).values()):
        cause = "some cards are hidden"
    elif setup.players > 2:
        cause = "more than two play"
    else:
        cause = "zenv cannot solve the game with these options"
    return f"No exact {advice.measure} is known, since {cause}."


def _rate_moves(position: Batch, opinion: Opinion) -> list[Rating]:
    """Rate the legal moves in a batch of one game: most probable first, and then best first."""
    setup = position.setup
    win_chances = None  # [actions]
    with suppress(NoSolverError):
        win_chances = exact_chances(position, position.rows)[0]
    ratings = [
        Rating(
            move=setup.action_names[action],
            probability=float(opinion.probabilities[0, action]),
            win_chance=None if win_chances is None else float(win_chances[action]),
        )
        for action in np.flatnonzero(position.masks(position.rows))
    ]
    return sorted(ratings, key=lambda rating: (-rating.probability, -(rating.win_chance or 0)))


def _opinion(agent: Agent, batch: Batch) -> Opinion:
    """The agent's opinion; or if it has no probabilities to give, certainty of what it chooses."""
    try:
        return agent.opinion(batch, batch.rows)
    except AgentError:
        raise
    except ZenvError:  # as for a bot that uses `view.rng`
        return Opinion(one_hot(agent.choose(batch, batch.rows), batch.setup))


def _batch_from_view(view: View, game: Game | str, options: Mapping[str, Any]) -> Batch:
    """A batch of one game that looks like the view. It must be running, and fit the arguments."""
    world: Batch = view.world()
    setup = world.setup
    if find_game(game) is not setup.game:
        raise ZenvError(f"this is a view of {view.game}, not of {find_game(game).name}")
    if Setup(game, overridden(view.options, options)) != setup:
        raise ZenvError(f"a view brings its own options, and this one has {brief(view.options)}")
    if not len(world.running()):
        raise ZenvError("the game is over")
    return world
