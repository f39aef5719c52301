"""What a process of its own costs a bot that does nothing: `python benchmarks/contest.py`."""

import sys
import time

import zenv

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000


def trivial(view):
    return 0


def games_a_second(games, **limits):
    start = time.perf_counter()
    zenv.evaluate("zombie-dice", [trivial, "stop-at-2"], games, 0, threads=1, **limits)
    return games / (time.perf_counter() - start)


games_a_second(10)  # loads the kernels
here, there = games_a_second(GAMES), games_a_second(GAMES, move_time=1)
print(f"in our process {here:,.0f} games/s; in its own, start included, {there:,.0f}")
print(f"ratio {there / here:.2f}")
