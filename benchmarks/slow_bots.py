"""How much `concurrency=64` speeds up a bot that sleeps for 20 ms, over 1,000 games.

python benchmarks/slow_bots.py   # about five minutes, nearly all of them asleep
"""

import asyncio
import tempfile
import time
from collections.abc import Callable

import zenv

GAMES = 1000
SECONDS_A_CALL = 0.02


def careful(view: zenv.View) -> str:
    return "stop" if sum(view.shotguns) > 1 else "roll"


def blocking(view: zenv.View) -> str:
    time.sleep(SECONDS_A_CALL)
    return careful(view)


async def awaiting(view: zenv.View) -> str:
    await asyncio.sleep(SECONDS_A_CALL)
    return careful(view)


def seconds(bot: Callable, concurrency: int, record: str | None = None) -> float:
    began = time.perf_counter()
    zenv.evaluate("zombie-dice", bot, GAMES, concurrency=concurrency, record=record)
    return time.perf_counter() - began


def main() -> None:
    seconds(careful, 1)  # compiles
    one_at_a_time = seconds(blocking, 1)
    print(f"one call at a time: {one_at_a_time:.0f} s")
    for bot in (blocking, awaiting):
        print(f"{bot.__name__}: {one_at_a_time / seconds(bot, 64):.1f}x")
        with tempfile.TemporaryDirectory() as folder:
            print(f"{bot.__name__}, recorded: {one_at_a_time / seconds(bot, 64, folder):.1f}x")


if __name__ == "__main__":
    main()
