"""Routes for watching and reviewing a replay. The page keeps the file, and sends it each time."""

from dataclasses import replace

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from zenv.analysis.review.one_game_report import ReplayReview
from zenv.arena.replay import Replay
from zenv.support.checking import check_int, choice
from zenv.ui.challenge_store import ChallengeStore
from zenv.ui.live import LiveGame
from zenv.ui.web.agent_service import AgentService
from zenv.ui.web.challenges import known_player
from zenv.ui.web.guard import RefusalError, body_text
from zenv.ui.web.messages import position, position_with_log, reply

STRETCH = 25  # moves sent in one response
MAX_MOVES = 5_000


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

    def positions_from(text: str, start: str, player: str) -> Response:
        """The position after `start` moves, and those after each of the next `STRETCH`."""
        replay = parse(text, player)
        total = len(replay.actions)
        first = check_int("start", start, 0, total)
        live = LiveGame(replace(replay, actions=replay.actions[:first]))
        positions = [position_with_log(live)]
        for action in replay.actions[first : first + STRETCH]:
            steps = live.play(action)
            positions.append(position(live, steps, playable=False))
        return reply({"total": total, "positions": positions})

    @router.post("/api/replay")
    async def watch(request: Request, start: str = "0") -> Response:
        text = await body_text(request)
        player = known_player(request) or ""
        return await to_thread.run_sync(positions_from, text, start, player, limiter=threads)

    @router.post("/api/review")
    async def review(request: Request, wait: str = "true") -> Response:
        text = await body_text(request)
        player = known_player(request) or ""
        replay = await to_thread.run_sync(parse, text, player, limiter=threads)
        should_wait = choice("wait", wait, ("true", "false")) == "true"
        result = await service.review(replay, should_wait)
        return await to_thread.run_sync(_with_positions, result, replay, limiter=threads)

    return router


def _with_positions(review: ReplayReview, replay: Replay) -> Response:
    """The review as JSON. Each mistake gets the position `before` it, to label its move."""
    answer = review.to_dict()
    for seat in answer["seats"]:
        for mistake in seat["mistakes"]:
            before = replace(replay, actions=replay.actions[: mistake["number"] - 1])
            mistake["before"] = position(LiveGame(before, retold=0), playable=False)
    return reply(answer)
