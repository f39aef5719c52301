"""Making sure that an agent decides from the position alone, before a solver takes it to.

Compiled code is analysed. Any other agent plays real games, and is then asked about the same
positions again: out of their games, in another order, and with other seeds.
"""

import os
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.exact.identity import NOT_OF_THE_GAME, listed, view_keys, viewer_for
from zenv.engine.exact.liveness import live_fields
from zenv.engine.solver import ignores_turn_limit
from zenv.errors import AgentError, NoSolverError
from zenv.players.agent import Agent, one_hot
from zenv.players.bots import BotAgent, ReplyAgent, SolvedAgent
from zenv.players.external.agent import ProcessAgent
from zenv.players.loading import resolve
from zenv.players.network import NetworkAgent
from zenv.players.policy import encoding_of
from zenv.support.paths import quoted

MOVES_WATCHED = 50_000
MOVES_WATCHED_IN_PROGRAM = 10_000
REPEATED_SHARE = 16
"""Of the positions that a solver asks about, one in so many is asked about twice."""

_FIRST_GAMES = 32  # few, so that a plain case is refused at once
_GAMES_AT_ONCE = 256
_MOVES_PER_GAME = 2000
_ASKED_AT_ONCE = 2048
_LONG_GAMES = 8
_ASKED_AFTERWARDS = 2000
_ROUNDING = 1e-5

# Who else plays in a watched game. With `_SLIPS`, some of the agent's moves are made at random.
_ITSELF, _DEFAULT_OPPONENT, _RANDOM, _SLIPS = range(4)
_SLIP_CHANCE = 0.2


class _Moves(NamedTuple):
    positions: Batch
    actions: np.ndarray  # [positions]

    def take(self, rows: np.ndarray) -> "_Moves":
        return _Moves(self.positions.take(rows), self.actions[rows])


def refusal(agent: Agent, reason: str) -> NoSolverError:
    """The error for an agent that no solver can judge. `reason` reads on from its name."""
    setup = agent.setup
    defaults = setup.game.options.check({}).model_dump(mode="json")
    options = {
        name: value for name, value in setup.stored_options.items() if value != defaults[name]
    }
    if isinstance(agent.source, str | os.PathLike):
        flags = "".join(f" -o {quoted(f'{name}={value}')}" for name, value in options.items())
        command = f"zenv eval {setup.game.name} {quoted(agent.source)}{flags}"
    else:
        keywords = "".join(f", {name}={value!r}" for name, value in options.items())
        name = agent.name if agent.name.isidentifier() else "agent"
        command = f"zenv.evaluate({setup.game.name!r}, {name}{keywords})"
    return NoSolverError(
        f"{agent.name} {reason}. A solver can judge only an agent that decides from the position "
        f"alone; measure this one by playing: {command}"
    )


def fields_read_by(agent: Agent) -> frozenset[str]:
    """The fields of the record that an agent's compiled code may read."""
    setup = agent.setup
    if isinstance(agent, ReplyAgent):
        return frozenset(["turns"] if agent.reply.counts_turns else [])
    function: Callable | None = None
    if isinstance(agent, BotAgent):
        function = agent.bot.play
    elif encoding_of(agent) == "features":
        function = setup.game.featurize
    elif encoding_of(agent) == "raw":
        function = setup.game.observe_raw
    if function is None:
        return frozenset()
    try:
        fields = live_fields((function,), setup.dtype) - {"bot_stream"}  # see `BotAgent`
    except NoSolverError as error:
        raise refusal(agent, f"cannot be analysed ({error})") from None
    if fields & NOT_OF_THE_GAME:
        raise refusal(agent, f"reads {listed(fields & NOT_OF_THE_GAME)}")
    return fields


class Examiner:
    """Asks an agent for its policy, and raises `NoSolverError` if its answers do not repeat."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._setup = agent.setup
        self._is_trusted = isinstance(agent, BotAgent | NetworkAgent | SolvedAgent | ReplyAgent)
        self._rng = np.random.default_rng(0)
        self._watched: _Moves | None = None

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """The agent's policy, `[rows, actions]`. Some rows are asked about again, backwards."""
        if self._is_trusted:
            return self._ask(batch, rows)
        generators = _global_generators()
        answers = self._ask(batch, rows)
        step = REPEATED_SHARE if _global_generators() == generators else 1
        again = self._ask_afresh(self._reseeded(batch.take(rows[::-step])))
        self._require_same(answers[::-step], again)
        return answers

    def watch_games(self) -> None:
        """Have the agent play, and require the same moves of it outside those games."""
        if self._is_trusted:
            return
        is_program = isinstance(self._agent, ProcessAgent)
        moves_left = MOVES_WATCHED_IN_PROGRAM if is_program else MOVES_WATCHED
        deals = range(_FIRST_GAMES)
        while moves_left > 0:
            moves = self._play(deals, most_moves=2 * moves_left)
            if not len(moves.actions):
                return
            shuffled = self._as_solver_asks(moves).take(self._rng.permutation(len(moves.actions)))
            self._require_repeated(shuffled)
            self._require_no_memory(shuffled)
            self._watched = shuffled.take(shuffled.positions.rows[:_ASKED_AFTERWARDS])
            moves_left -= len(moves.actions)
            deals = range(deals.stop, deals.stop + _GAMES_AT_ONCE)

    def look_back(self) -> None:
        """After a solver's many questions, require that the agent still moves as it was seen to."""
        if self._watched:
            self._require_repeated(self._watched)

    def _play(self, deals: range, most_moves: int) -> _Moves:
        """The agent's moves in some games, in which it has each seat, and all kinds of company."""
        setup = self._setup
        agent = self._agent.fresh()
        opponent = resolve(setup.game.default_opponent, setup)
        at_random = resolve("random", setup)
        batch = Batch.dealt(setup, game_keys(0, deals))
        company = batch.rows % 4
        own_seats = batch.rows // 4 % setup.players
        has_all_seats = (company == _ITSELF) | (company == _SLIPS)
        states = [batch.states[:0]]
        chosen = [batch.rows[:0]]
        for _ in range(_MOVES_PER_GAME):
            rows = batch.running()
            if not len(rows) or most_moves <= 0:
                break
            actions = at_random.choose(batch, rows)
            is_opponents = company[rows] == _DEFAULT_OPPONENT
            actions[is_opponents] = opponent.choose(batch, rows[is_opponents])
            is_asked = has_all_seats[rows] | (batch.states["actor"][rows] == own_seats[rows])
            asked = rows[is_asked]
            if len(asked):
                states.append(batch.states.take(asked))
                chosen.append(agent.choose(batch, asked))
                slips = (company[asked] == _SLIPS) & (self._rng.random(len(asked)) < _SLIP_CHANCE)
                actions[is_asked] = np.where(slips, actions[is_asked], chosen[-1])
                most_moves -= len(asked)
            batch.play(rows, actions)
        agent.finish(batch, batch.rows)
        positions = Batch(setup, np.concatenate(states, dtype=setup.dtype))
        return _Moves(positions, np.concatenate(chosen))

    def _as_solver_asks(self, moves: _Moves) -> _Moves:
        """The same moves, with one record for all that look alike, and no trace of their games."""
        positions = moves.positions
        sees_turn = not ignores_turn_limit(self._setup)
        keys = view_keys(positions, positions.rows, viewer_for(self._setup, sees_turn))
        groups = np.unique_all(keys)
        twins = positions.take(groups.indices[groups.inverse_indices])
        twins.states["decisions"] = 0
        if not sees_turn:
            twins.states["turns"] = 0
        return _Moves(self._reseeded(twins), moves.actions)

    def _reseeded(self, games: Batch) -> Batch:
        for stream in ("bot_stream", "dice_stream"):
            games.states[stream] = self._rng.bit_generator.random_raw(len(games))
        return games

    def _require_repeated(self, moves: _Moves) -> None:
        """Raise unless each move is one that the agent, with no memory, may make again."""
        for part in _in_parts(moves, _ASKED_AT_ONCE):
            answers = self._ask_afresh(part.positions)
            self._require_possible(part.actions, answers)

    def _require_no_memory(self, moves: _Moves) -> None:
        """Put the positions to the agent as a few very long games, in which any memory fills up."""
        agent = self._agent.fresh()
        if agent is self._agent:  # it keeps nothing for a game
            return
        games = Batch.blank(self._setup, _LONG_GAMES)
        try:
            for part in _in_parts(moves, _LONG_GAMES):
                rows = part.positions.rows
                games.states[rows] = part.positions.states
                actions = agent.choose(games, rows)
                differing = np.flatnonzero(actions != part.actions)
                if len(differing):
                    answers = self._ask_afresh(part.positions.take(differing))
                    self._require_possible(actions[differing], answers)
        except AgentError:
            raise refusal(self._agent, "fails when positions come in another order") from None
        finally:
            agent.finish(games, games.rows)

    def _ask(self, batch: Batch, rows: np.ndarray, agent: Agent | None = None) -> np.ndarray:
        try:
            return (agent or self._agent).probabilities(batch, rows)
        except NoSolverError as error:  # the agent itself has noticed a random choice
            raise refusal(self._agent, str(error).removeprefix(f"{self._agent.name} ")) from None

    def _ask_afresh(self, games: Batch) -> np.ndarray:
        """The policy in each game, which the agent takes for one that it has never seen."""
        agent = self._agent.fresh()
        try:
            return self._ask(games, games.rows, agent)
        finally:
            agent.finish(games, games.rows)

    def _require_possible(self, actions: np.ndarray, answers: np.ndarray) -> None:
        is_impossible = answers[np.arange(len(actions)), actions] == 0
        self._require_same(one_hot(actions[is_impossible], self._setup), answers[is_impossible])

    def _require_same(self, answers: np.ndarray, again: np.ndarray) -> None:
        changes = again - answers
        differing = np.flatnonzero(np.abs(changes).max(axis=1) > _ROUNDING)
        if not len(differing):
            return
        names = self._setup.action_names
        change = changes[differing[0]]
        raise refusal(
            self._agent,
            f"chose {names[change.argmin()]}, and then {names[change.argmax()]} when it was shown "
            "the same view again, so it has a memory or makes random choices",
        )


def _in_parts(moves: _Moves, size: int) -> Iterator[_Moves]:
    for first in range(0, len(moves.actions), size):
        yield moves.take(moves.positions.rows[first : first + size])


def _global_generators() -> tuple[object, ...]:
    """The states of `random` and `np.random`. A bot that changes them is examined more closely."""
    _, words, *rest = np.random.get_state()
    return random.getstate(), np.asarray(words).tobytes(), rest
