"""How long `zenv serve` takes to answer a move against a bot, with many games going on.

Each simulated player has a connection and a game of their own, plays a random legal move after a
random pause, and starts a new game when one ends. The clock runs from sending the move until the
whole answer, which holds the bots' replies, has arrived.
"""

import argparse
import http.client
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np


class Player:
    def __init__(self, port: int, number: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.random = random.Random(number)
        games = self.ask("lobby")[0]["games"]
        self.game = games[number % len(games)]
        self.deal()

    def ask(self, path: str, message: Any = None) -> tuple[Any, float]:
        """The answer, and the milliseconds that it took."""
        started = time.perf_counter()
        method, body = ("GET", None) if message is None else ("POST", json.dumps(message).encode())
        self.connection.request(method, f"/api/{path}", body)
        response = self.connection.getresponse()
        answer, seconds = response.read(), time.perf_counter() - started
        if response.status >= 400:
            raise RuntimeError(f"{path}: {response.status} {answer!r}")
        return json.loads(answer), 1000 * seconds

    def deal(self) -> None:
        seats = [{}, {"agent": self.game["default_opponent"]}]
        created, _ = self.ask("games", {"game": self.game["name"], "seats": seats})
        self.path = f"games/{created['id']}"
        self.position = self.ask(self.path)[0]

    def play(self, seconds: float, pause: float) -> list[float]:
        times, end = [], time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(self.random.uniform(0, 2 * pause))
            message = {"at": self.position["at"]}
            if self.position["result"]:
                self.deal()
            elif self.position["moves"]:
                message["action"] = self.random.choice(self.position["moves"])
                self.position, milliseconds = self.ask(f"{self.path}/moves", message)
                times.append(milliseconds)
            else:
                self.position = self.ask(f"{self.path}/advance", message)[0]
        return times


def measure(port: int, games: int, seconds: float, pause: float) -> dict[str, list[float]]:
    players = [Player(port, number) for number in range(games)]
    times: dict[str, list[float]] = {}
    with ThreadPoolExecutor(games) as pool:
        results = pool.map(lambda player: player.play(seconds, pause), players)
        for player, theirs in zip(players, results, strict=True):
            times.setdefault(player.game["name"], []).extend(theirs)
    return times | {"all": [each for theirs in times.values() for each in theirs]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--pause", type=float, default=0.5, help="mean seconds between moves")
    wish = parser.parse_args()

    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "zenv", "serve", "--port", "0", "--data", data]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(server.stdout.readline().split()[2].rpartition(":")[2])
                times = measure(port, wish.games, wish.seconds, wish.pause)
            finally:
                server.terminate()

    load = f", load average {os.getloadavg()[0]:.2f}" if hasattr(os, "getloadavg") else ""
    print(f"{wish.games} games, a move every {wish.pause} s in each, {os.cpu_count()} cores{load}")
    print(f"{'ms':<12}{'moves':>7}{'median':>8}{'95%':>8}{'99%':>8}")
    for name, theirs in times.items():
        figures = "".join(f"{figure:8.1f}" for figure in np.percentile(theirs, [50, 95, 99]))
        print(f"{name:<12}{len(theirs):7}{figures}")


if __name__ == "__main__":
    main()
