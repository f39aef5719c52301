"""Routes for watching and reviewing a replay. The page keeps the file, and sends it each time."""

import functools
from dataclasses import replace
from typing import Any, NamedTuple

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from zenv.analysis.review.one_game_report import ReplayReview
from zenv.arena.replay import Replay
from zenv.arena.viewpoint import Hands, Viewer
from zenv.support.checking import check_int, choice
from zenv.ui.challenge_store import ChallengeStore
from zenv.ui.live import LiveGame
from zenv.ui.web.agent_service import AgentService
from zenv.ui.web.challenges import known_player
from zenv.ui.web.guard import RefusalError, body_text
from zenv.ui.web.messages import log_line, position, position_with_log, reply

STRETCH = 25  # moves sent in one response
MAX_MOVES = 5_000
MAX_REPLAY_BYTES = 8 << 20  # bots' notes can be long


class _Wish(NamedTuple):
    """Whose hands a request asks to see."""

    seat: int | None
    all_hands: bool

    @classmethod
    def parse(cls, seat: str, replay: Replay) -> "_Wish":
        """From a seat's number, or `all`, or no text for the replay's own seat."""
        if seat in ("", Hands.ALL.value):
            return cls(None, all_hands=bool(seat))
        return cls(check_int("seat", seat, 0, replay.setup.players - 1), all_hands=False)


def replay_routes(store: ChallengeStore, service: AgentService) -> APIRouter:
    """Routes that step through an uploaded replay, and that review it."""
    router = APIRouter()
    threads = CapacityLimiter(2)  # long replays queue here, and not in front of live games

    def parse(text: str, player: str) -> Replay:
        """Parse a replay, refusing one that is too long or would reveal the player's challenge."""
        replay = Replay.parse(text, "this file")
        if len(replay.actions) > MAX_MOVES:
            raise RefusalError(413, f"over {MAX_MOVES:,} moves: open it with `zenv replay`")
        if store.would_spoil(player, replay):
            raise RefusalError(403, "this replay shows a challenge that you have yet to finish")
        return replay

    @functools.lru_cache(maxsize=4)
    def whole_log(text: str, viewer: Viewer) -> list[dict[str, Any]]:
        """Cached, since every jump in a replay needs it, and telling a long game is slow."""
        return _whole_log(Replay.parse(text, "this file"), viewer)

    def positions_from(text: str, start: str, seat: str, player: str) -> Response:
        """The position after `start` moves, and those after each of the next `STRETCH`."""
        replay = parse(text, player)
        viewer = replay.viewer(*_Wish.parse(seat, replay))
        total = len(replay.actions)
        first = check_int("start", start, 0, total)
        live = LiveGame(replace(replay, actions=replay.actions[:first]), retold=0, spectator=viewer)

        def stop_at_dead_end() -> None:
            if len(live.actions) == total and live.is_hopeless:
                live.give_up()

        stop_at_dead_end()
        positions = [position_with_log(live)]
        if first > 0:
            log = [line for line in whole_log(text, viewer) if line["move"] <= first]
            positions[0] |= {"log": log, "log_cut": False}
        while len(live.actions) < min(first + STRETCH, total):
            steps = live.follow(replay)
            stop_at_dead_end()
            positions.append(position(live, steps, playable=False))
        about = {
            "total": total,
            "options": replay.setup.stored_options,
            "own_seat": replay.own_seat,
        }
        return reply({**about, "positions": positions})

    @router.post("/api/replay")
    async def watch(request: Request, start: str = "0", seat: str = "") -> Response:
        text = await body_text(request, MAX_REPLAY_BYTES)
        player = known_player(request) or ""
        return await to_thread.run_sync(positions_from, text, start, seat, player, limiter=threads)

    @router.post("/api/review")
    async def review(request: Request, wait: str = "true", seat: str = "") -> Response:
        text = await body_text(request, MAX_REPLAY_BYTES)
        player = known_player(request) or ""
        replay = await to_thread.run_sync(parse, text, player, limiter=threads)
        should_wait = choice("wait", wait, ("true", "false")) == "true"
        wish = _Wish.parse(seat, replay)
        result = await service.review(replay, wish.seat, wish.all_hands, should_wait)
        return await to_thread.run_sync(_with_positions, result, replay, limiter=threads)

    return router


def _whole_log(replay: Replay, viewer: Viewer) -> list[dict[str, Any]]:
    """Every line of a replay's log, with the number of its `move`. The deal's is 0."""
    live = LiveGame(replace(replay, actions=()), spectator=viewer)
    log = [{**log_line(step), "move": 0} for step in live.log]
    for number in range(1, len(replay.actions) + 1):
        log += [{**log_line(step), "move": number} for step in live.follow(replay)]
    return log


def _with_positions(review: ReplayReview, replay: Replay) -> Response:
    """The review as JSON. Each mistake gets the position `before` it, to label its move."""
    answer = review.to_dict()
    for seat in answer["seats"]:
        for mistake in seat["mistakes"]:
            before = replace(replay, actions=replay.actions[: mistake["number"] - 1])
            mistake["before"] = position(LiveGame(before, retold=0), playable=False)
    return reply(answer)
