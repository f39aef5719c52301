"""The JSON between page and server. Only scenes are sent, never a game's hidden state."""

import functools
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
import pydantic
import pydantic_core
from starlette.requests import Request
from starlette.responses import Response

from zenv.arena.ending_words import outcome_name, why_lost
from zenv.arena.replay import NAMELESS_PERSON, Replay
from zenv.arena.viewpoint import Hands, Viewer, text_for
from zenv.engine import Record
from zenv.engine.batch import Batch
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.narration import Step
from zenv.support.checking import Between, Checked, check_name
from zenv.support.documents import parse_json
from zenv.ui.final_moves import final_moves
from zenv.ui.live import LiveGame
from zenv.ui.web.guard import body_text


class Message(Checked):
    @classmethod
    async def read(cls, request: Request) -> Self:
        return cls.check(parse_json(await body_text(request), "the request"))


class Seat(Message):
    agent: str | None = None
    """None for a person."""
    name: Annotated[str, pydantic.BeforeValidator(check_name)] = NAMELESS_PERSON


class GameOptions(Message):
    game: str
    options: dict[str, Any] = pydantic.Field(default_factory=dict)


class NewGame(GameOptions):
    seats: list[Seat] = pydantic.Field(max_length=64)
    wait: bool = True
    """If false, the answer is 202 for as long as a solver is at work: ask again."""


class Turn(Message):
    at: Annotated[int, Between(0, 10**12)]
    """How many moves the page has seen, so that a repeated or stale request changes nothing."""


class Move(Turn):
    action: pydantic.StrictStr | pydantic.StrictInt


class Consultation(Turn):
    agent: str | None = None
    wait: bool = True


def reply(data: object, status: int = 200) -> Response:
    """A JSON response. The data may hold dataclasses, dates and NumPy's arrays and numbers."""
    text = pydantic_core.to_json(data, fallback=lambda array: array.tolist())
    return Response(text, status, media_type="application/json")


def download(replay: Replay, name: str) -> Response:
    """A replay as a file. The page keeps it as text, since a seed overflows a JavaScript number."""
    headers = {"Content-Disposition": f'attachment; filename="{name}.json"'}
    return Response(replay.to_json(), headers=headers, media_type="application/json")


def position(live: LiveGame, steps: Iterable[Step] = (), playable: bool = True) -> dict[str, Any]:
    """The game's current position, and the `steps` that led to it from the one last sent.

    `playable=False` skips the search for moves that end the game, which a replay does not need.
    """
    is_persons_turn = not live.over and live.next_agent is None
    legal = live.legal if is_persons_turn else []
    state = live.batch.states[0]
    message = {
        "game": live.setup.game.name,
        "names": live.names,
        "agents": [agent.name if agent else None for agent in live.agents],
        "at": len(live.actions),
        "actor": None if live.over else live.actor,
        "moves": [live.setup.action_names[action] for action in legal],
        "final_moves": final_moves(live.batch) if is_persons_turn and playable else {},
        "result": live.result(),
        "outcomes": [outcome_name(each) for each in live.outcomes()],
        "dead_end": _dead_end(live),
        "steps": [_animated_line(live, step) for step in steps],
        "table": _scene(live, state, live.viewer),
    }
    if live.needs_handover:  # what the page shows while the screen is being passed on
        message["public_table"] = _scene(live, state, None)
    return message


def position_with_log(live: LiveGame) -> dict[str, Any]:
    """The position with the log so far. Before any move, the deal's steps are animated instead."""
    if not live.actions:
        return {**position(live, live.log), "log": []}
    log = [log_line(step) for step in live.log]
    return {**position(live), "log": log, "log_cut": live.is_log_cut}


def _dead_end(live: LiveGame) -> dict[str, Any] | None:
    """If the game could no longer be won: since which move, and why."""
    dead_end = live.dead_end
    if dead_end is None:
        return None
    if live.over:
        return {"move": dead_end.move, "text": dead_end.in_hindsight}
    as_it_stands = replace(dead_end, reason=why_lost(live.batch, 0) or dead_end.reason)
    return {"move": dead_end.move, "text": as_it_stands.as_news}


def log_line(step: Step) -> dict[str, Any]:
    """A line of the log."""
    return {"kind": step.kind, "seat": step.seat, "text": step.text}


def _animated_line(live: LiveGame, step: Step) -> dict[str, Any]:
    """A line of the log, with the scene at that moment if it tells of an event."""
    scene = _scene(live, step.event.state, live.reader) if step.event else None
    return {**log_line(step), "caption": step.sentence, "table": scene}


def _scene(live: LiveGame, state: Record, seat: Viewer) -> object:
    """What the page draws a state from, as `seat` may see it; for None, as everybody may.

    That is text if the game has no tabletop, or if all hands are shown. Otherwise it is the scene
    that the game's drawing makes, or if it has no drawing, the seat's view.
    """
    game = live.setup.game
    if game.browser_table and game.drawing and seat is not Hands.ALL:
        record = np.asarray(state).view(_with_fast_fields(state.dtype))[()]
        return game.drawing.show(record, seat, live.setup.options)
    batch = Batch(live.setup, np.array([state], live.setup.dtype))
    if not game.browser_table or seat is Hands.ALL:
        return text_for(seat, batch, 0, live.names)
    if seat is None and game.has_private_hands:
        return None  # a view is somebody's, so the page shows a cover instead
    view = batch.view(0, THE_ACTOR if seat is None else seat)
    fields = {field.name: getattr(view, field.name) for field in game.view}
    return {"actor": state["actor"], **fields}


@functools.cache
def _with_fast_fields(dtype: np.dtype) -> np.dtype:
    """The same dtype, with fields as properties. `np.record`'s lookup doubles a scene's time."""

    def field_property(name: str) -> property:
        return property(lambda record: np.void.__getitem__(record, name))

    members: dict[str, object] = {name: field_property(name) for name in dtype.names or ()}
    members["__getattribute__"] = np.void.__getattribute__  # in place of `np.record`'s own
    record_class = type("Record", (np.record,), members)
    return np.dtype((record_class, dtype))
