import contextlib
import datetime
import itertools
import threading
from types import SimpleNamespace

import httpx
import pytest

from zenv.playing.challenge import ChallengeStore
from zenv.web.app import create_app
from zenv.web.server import address, listen, make_server

FIRST_SEED = 2**62 + 12_345


@pytest.fixture
def calendar():
    """The server's date, for a test to change."""
    return SimpleNamespace(today=datetime.date(2027, 1, 31))


@pytest.fixture
def serve(tmp_path, calendar):
    """Starts a real server on a free loopback port, and returns a client that has its cookie."""
    with contextlib.ExitStack() as stack:

        def start(**arguments):
            store = ChallengeStore(tmp_path / "data", lambda: calendar.today)
            app = create_app(store, new_seed=itertools.count(FIRST_SEED).__next__, **arguments)
            listener, server = stack.enter_context(listen("127.0.0.1", 0)), make_server(app)
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return stack.enter_context(visitor(address(listener)))

        yield start


@contextlib.contextmanager
def visitor(url):
    # A first game may have to be compiled.
    with httpx.Client(base_url=url, timeout=600, trust_env=False, verify=False) as client:
        client.get("/")
        yield client


@pytest.fixture
def client(serve):
    return serve()
