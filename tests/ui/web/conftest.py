import contextlib
import datetime
import functools
import itertools
import os
import shutil
import threading
import warnings
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from zenv.ui.challenge_store import ChallengeStore
from zenv.ui.web import agent_service
from zenv.ui.web.app import create_app
from zenv.ui.web.games import HostedGames
from zenv.ui.web.server import address, listen, make_server

FIRST_SEED = 2**62 + 12_345
LONG_SOLVE = 47  # a goal of Zombie Dice that no test lets the solver finish
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=60_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def calendar():
    """The server's date, for a test to change."""
    return SimpleNamespace(today=datetime.date(2027, 1, 31))


@pytest.fixture
def serve(tmp_path, calendar):
    """Starts a real server on a free loopback port, and returns a client that has its cookie."""
    with contextlib.ExitStack() as stack:

        def start(today=lambda: calendar.today, **arguments):
            store = ChallengeStore(tmp_path / "data", today)
            app = create_app(store, new_seed=itertools.count(FIRST_SEED).__next__, **arguments)
            listener, server = stack.enter_context(listen("127.0.0.1", 0)), make_server(app)
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            client = stack.enter_context(visitor(address(listener)))
            client.server = server
            return client

        yield start


@contextlib.contextmanager
def visitor(url):
    # A first game may have to be compiled.
    with httpx.Client(base_url=url, timeout=600, trust_env=False, verify=False) as client:
        client.get("/")
        yield client


@pytest.fixture
def quick_reviews(monkeypatch):
    """Few rollouts, for a test that does not look at a review's figures."""
    quick = functools.partial(agent_service.review_replay, rollouts=100)
    monkeypatch.setattr(agent_service, "review_replay", quick)


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. `ZENV_CHROMIUM` names one that is not on the PATH."""
    names = os.environ.get("ZENV_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"
    path = next(filter(None, (shutil.which(name) for name in names if name)), None)
    if path is None:
        if os.environ.get("ZENV_REQUIRE_BROWSER"):
            pytest.fail("Chromium is required here, and was not found")
        warnings.warn("BROWSER TESTS SKIPPED: install Chromium to run them", stacklevel=1)
        pytest.skip("Chromium was not found")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def visit(browser, serve, calendar):
    """Opens the home page. Errors in the console, and requests to other hosts, fail the test."""
    problems, contexts, clock = [], [], SimpleNamespace(now=0)

    def start(speed="Instant", today=lambda: calendar.today, **settings):
        hosted = HostedGames(clock=lambda: clock.now)
        url = str(serve(today, hosted=hosted).base_url)
        contexts.append(browser.new_context(**settings))
        contexts[-1].add_init_script(f"localStorage.setItem('zenv.speed', '\"{speed}\"')")
        page = contexts[-1].new_page()
        page.set_default_timeout(90_000)  # a first game may have to be compiled
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda sent: url in sent.url or problems.append(sent.url))
        page.goto(url)
        page.problems, page.hosted, page.server_clock = problems, hosted, clock
        return page

    yield start
    for context in contexts:
        context.close()
    assert problems == []
