"""The route for watching a replay. The page keeps the file, and asks for a stretch at a time."""

from dataclasses import replace

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from zenv.arena.replay import Replay
from zenv.playing.challenge import ChallengeStore
from zenv.playing.live import LiveGame
from zenv.support.checking import check_int
from zenv.web.challenges import known_player
from zenv.web.guard import RefusalError, body_text
from zenv.web.messages import position, position_with_log, reply

STRETCH = 25
MAX_MOVES = 5_000


def replay_routes(store: ChallengeStore) -> APIRouter:
    router = APIRouter()
    threads = CapacityLimiter(2)  # long replays queue here, and not in front of live games

    def stretch(text: str, start: str, player: str) -> Response:
        replay = Replay.parse(text, "this file")
        if (total := len(replay.actions)) > MAX_MOVES:
            raise RefusalError(413, f"over {MAX_MOVES:,} moves: open it with `zenv replay`")
        if store.would_spoil(player, replay):
            raise RefusalError(403, "this replay shows a challenge that you have yet to finish")
        first = check_int("start", start, 0, total)
        live = LiveGame(replace(replay, actions=replay.actions[:first]))
        positions = [position_with_log(live)]
        for action in replay.actions[first:][:STRETCH]:
            positions.append(position(live, live.play(action), playable=False))
        return reply({"total": total, "positions": positions})

    @router.post("/api/replay")
    async def watch(request: Request, start: str = "0") -> Response:
        text, player = await body_text(request), known_player(request) or ""
        return await to_thread.run_sync(stretch, text, start, player, limiter=threads)

    return router
