import contextlib
import datetime
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.ui.days import day_that_is, moves_of
from tests.ui.test_corrected_wins import DAY, LINE, STORE
from tests.ui.web.conftest import visitor
from zenv.engine.setup import Setup
from zenv.ui.challenge import deal_of

DAILY = "/api/daily/village"
ONE_DAY = datetime.timedelta(days=1)


def begin(client):
    return f"{DAILY}/{client.post(DAILY).raise_for_status().json()['day']}"


def play(client, path, moves):
    at = client.get(path).json()["at"]
    for number, action in list(enumerate(moves))[at:]:
        client.post(f"{path}/moves", json={"at": number, "action": action}).raise_for_status()


def test_an_attempt_belongs_to_the_day_it_began(client, calendar):
    day = calendar.today = day_that_is("won")
    path = begin(client)
    play(client, path, moves_of(day)[:5])
    calendar.today += ONE_DAY
    assert begin(client) == path
    play(client, path, moves_of(day))

    standing = client.get(DAILY).json()
    assert (standing["streak"], standing["history"][0]["day"]) == (1, str(day))
    assert begin(client) == f"{DAILY}/{calendar.today}"


def test_a_finished_attempt_grants_no_other_and_opens_the_rest(client, calendar):
    day = calendar.today = day_that_is("lost")
    path, preview = begin(client), deal_of(Setup("village"), day).to_json()

    def statuses():
        answers = (client.get(f"{path}/{route}") for route in ("replay", "rivals/heuristic"))
        return [a.status_code for a in (*answers, client.post("/api/replay", content=preview))]

    assert statuses() == [409, 409, 403]
    assert client.post(f"{path}/advice", json={"at": 0}).status_code == 404
    play(client, path, moves_of(day))
    assert statuses() == [200, 200, 200]

    assert begin(client) == path
    assert client.post(f"{path}/moves", json={"at": 0, "action": "draw-a"}).status_code == 409
    yours, rival = client.get(path).json(), client.get(f"{path}/rivals/heuristic").json()
    assert (rival["ending"], rival["moves"]) == (yours["result"]["ending"], yours["at"])


@pytest.mark.parametrize("moves_made", [0, 5])
def test_an_attempt_cannot_be_finished_two_days_later(client, calendar, moves_made):
    day = calendar.today = day_that_is("won")
    path, moves = begin(client), moves_of(day)
    play(client, path, moves[:moves_made])
    calendar.today += 2 * ONE_DAY
    late = client.post(f"{path}/moves", json={"at": moves_made, "action": moves[moves_made]})
    assert late.status_code == 410
    assert client.get(path).json()["moves"] == []
    (attempt,) = client.get(DAILY).json()["history"]
    assert (attempt["moves"], attempt["text"]) == (moves_made, "Not finished in time")


def test_of_simultaneous_first_moves_one_counts(client):
    def first_move(action):
        return client.post(f"{begin(client)}/moves", json={"at": 0, "action": action}).status_code

    with ThreadPoolExecutor(6) as pool:
        statuses = sorted(pool.map(first_move, ["draw-a", "draw-b"] * 3))
    assert statuses == [200] + [409] * 5
    assert [attempt["moves"] for attempt in client.get(DAILY).json()["history"]] == [1]


def test_each_browser_has_an_attempt_of_its_own(client):
    path = begin(client)
    deal = client.get(path).json()
    play(client, path, ["draw-a"])
    with visitor(client.base_url) as other:
        assert other.get(path).status_code == 404
        assert other.get(begin(other)).json() == deal
        other.cookies.clear()
        assert other.post(DAILY).status_code == 403


@pytest.mark.parametrize(
    "path", [f"{DAILY}/2027-02-01", f"{DAILY}/2027-02-30", "/api/daily/zombie-dice"]
)
def test_only_a_begun_day_can_be_seen(client, path):
    assert client.get(path).is_client_error


KILLABLE = """
import datetime, sys
from zenv.ui.challenge_store import ChallengeStore
from zenv.ui.web.app import create_app
from zenv.ui.web.server import address, listen, make_server
app = create_app(ChallengeStore(sys.argv[1], lambda: datetime.date.fromisoformat(sys.argv[2])))
listener = listen("127.0.0.1", 0)
print(address(listener), flush=True)
make_server(app).run([listener])
"""


@pytest.mark.slow
def test_a_killed_server_loses_no_move(serve, calendar, tmp_path):
    command = [sys.executable, "-c", KILLABLE, tmp_path / "data", str(calendar.today)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with visitor(process.stdout.readline().strip()) as before:
                path = begin(before)
                play(before, path, moves_of(calendar.today)[:7])
                position = before.get(path).json()
        finally:
            process.kill()
    after = serve()
    after.cookies = before.cookies
    assert position["at"] == 7
    assert after.get(begin(after)).json() == position


def test_a_day_won_by_a_corrected_rule_can_be_watched_and_reviewed(
    serve, calendar, tmp_path, quick_reviews
):
    (tmp_path / "data").mkdir()
    path = shutil.copy(STORE, tmp_path / "data" / "challenge.sqlite")
    calendar.today, client = DAY, serve()
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE attempts SET player = ?", [client.cookies["zenv_player"]])

    attempt = client.get(begin(client)).json()
    assert (attempt["result"]["text"], attempt["moves"]) == (LINE, [])
    replay = client.get(f"{DAILY}/{DAY}/replay").content
    positions = client.post("/api/replay", content=replay).json()["positions"]
    assert [each["result"] for each in positions] == [None] * 5 + [attempt["result"]]
    assert client.post("/api/review", content=replay).json()["correction"] == LINE
