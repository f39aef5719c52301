"""examples/language_model.py, against an endpoint that is slow, busy and at times no help."""

import json
import random
import re
import shutil
import threading
import time
import zlib
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import zenv
from tests.conftest import ROOT
from zenv.arena.replay import Replay

pytestmark = pytest.mark.slow


def mood(position):
    """How the model answers there: 0 is nonsense for good, and up to 9 is nonsense at first."""
    return zlib.crc32(position.encode()) % 60


def favourite(position):
    legal = re.search(r"Legal actions: (.*)", position)[1].split(", ")
    return legal[zlib.crc32(position.encode()[::-1]) % len(legal)]


def same_play(view):
    if len(view.legal_actions) == 1:
        return view.legal_actions[0]
    return (None, "nonsense") if mood(view.text) == 0 else favourite(view.text)


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.random = random.Random(0)
        self.lock = threading.Lock()
        self.seen = Counter()
        self.answered = []  # the requests' numbers, in the order of their answers


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        with server.lock:
            server.seen["requests"] += 1
            number = server.seen["requests"]
            seconds = server.random.uniform(0, 0.03)
        if number % 10 == 0:
            server.seen["refused"] += 1
            return self.answer(429, {"error": {"message": "slow down"}})
        time.sleep(seconds)
        rules, position, *corrections = (message["content"] for message in request["messages"])
        if mood(position) < (1 if corrections else 10):
            text = "I would rather write a <b>poem</b>.\nMOVE: dance"
        else:
            text = f"{request['model']} has read {rules.splitlines()[0]}\n"
            text += f"**Move:** `{favourite(position)}`"
        server.seen["second tries"] += bool(corrections)
        server.answered.append(number)
        return self.answer(200, {"choices": [{"message": {"role": "assistant", "content": text}}]})

    def answer(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("retry-after-ms", "5")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    with Endpoint() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("game", "games"), [("zombie-dice", 40), ("undead-dice", 8), ("village", 8)]
)
def test_the_example_plays_as_its_model_says(game, games, endpoint, tmp_path):
    example = shutil.copy(ROOT / "examples/language_model.py", tmp_path)  # for a client of its own
    bot = f"{example}:model=acme/tiny:1b"
    result = zenv.evaluate(game, bot, games, concurrency=8, record=tmp_path, outcomes=True)
    expected = zenv.evaluate(game, same_play, games)
    for key in ("wins", "forfeits", "calls"):
        assert getattr(result.agents[0], key) == getattr(expected.agents[0], key)
    assert result.agents[0].forfeits > 0
    assert "forfeit" in str(result)
    assert endpoint.seen["refused"]
    assert endpoint.seen["second tries"]
    assert endpoint.answered != sorted(endpoint.answered)

    notes = [note for path in tmp_path.glob("game-*") for note in Replay.read(path).notes if note]
    title = zenv.rules(game).splitlines()[0]
    assert any(note.startswith(f"acme/tiny:1b has read {title}") for note in notes)

    paid_for = endpoint.seen["requests"]
    again = zenv.evaluate(
        game, bot, games, concurrency=8, record=tmp_path, resume=True, outcomes=True
    )
    assert again == result
    assert endpoint.seen["requests"] == paid_for
