import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import zenv
from tests.suite import every_game
from tests.ui.web.conftest import FIRST_SEED
from zenv.arena.replay import Replay
from zenv.engine.game import find_game
from zenv.engine.setup import Setup
from zenv.ui.live import LiveGame
from zenv.ui.web import messages
from zenv.ui.web.agent_service import AgentService
from zenv.ui.web.games import IDLE_SECONDS, IDLE_SECONDS_WHEN_FULL, HostedGames
from zenv.ui.web.guard import ANY_ADDRESS, MAX_REQUEST_BYTES
from zenv.ui.web.replays import MAX_REPLAY_BYTES

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v1.json"

thinking, may_answer = threading.Semaphore(0), threading.Event()


def ponderous(view):
    thinking.release()
    assert may_answer.wait(60)
    return "stop"


def create(client, game="zombie-dice", agents=(None, "random"), **options):
    seats = [{"agent": agent} for agent in agents]
    return client.post("/api/games", json={"game": game, "seats": seats, "options": options})


def begin(client, *arguments, **options):
    return f"/api/games/{create(client, *arguments, **options).raise_for_status().json()['id']}"


def play_out(client, path):
    """Every position on the way, with the first legal move for people."""
    seen = [client.get(path).json()]
    while not (now := seen[-1])["result"]:
        route, move = ("moves", {"action": now["moves"][0]}) if now["moves"] else ("advance", {})
        answer = client.post(f"{path}/{route}", json={"at": now["at"], **move})
        seen.append(answer.raise_for_status().json())
    return seen


@every_game
def test_the_seed_is_told_only_in_the_replay_of_a_finished_game(client, game):
    path = begin(client, game)
    assert client.get(f"{path}/replay").status_code == 409
    seen = play_out(client, path)
    assert str(FIRST_SEED) not in json.dumps(seen)

    file = client.get(f"{path}/replay").text
    assert Replay.parse(file, "download").seed == FIRST_SEED
    watched = client.post("/api/replay", params={"start": seen[-1]["at"] - 1}, content=file).json()
    assert watched["positions"][-1]["table"] == seen[-1]["table"]


@pytest.mark.parametrize(
    "game",
    [
        name
        for name in zenv.game_names()
        if find_game(name).browser_table and find_game(name).drawing
    ],
)
def test_the_page_gets_the_games_own_scene(game):
    live = LiveGame(Replay(Setup(game, {"players": 2}), 1, 0, ["a", "b"]))
    while not live.over:
        live.play(live.legal[0])
        assert messages.position(live)["table"] == live.batch.scene(0)


@every_game
def test_what_the_page_is_told_does_not_depend_on_anything_hidden(game):
    live = LiveGame(Replay(Setup(game), 1, 0, ["a", "b"][: Setup(game).players]))
    while not live.over:
        told = messages.reply(messages.position(live)).body
        live.batch.resample(live.batch.rows, np.array([len(live.actions)], np.uint64))
        assert messages.reply(messages.position(live)).body == told
        live.play(live.legal[0])


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("moves", {"at": 0, "action": "draw-a"}, 409),
        ("moves", {"at": 2, "action": "draw-a"}, 409),
        ("moves", {"at": 1, "action": "detonate-k"}, 422),
        ("moves", {"at": 1, "action": 999}, 400),
        ("moves", {"at": 1, "action": True}, 400),
        ("moves", {"action": "draw-a"}, 400),
        ("moves", [], 400),
        ("advance", {"at": 1}, 409),
        ("advice", {"at": 0}, 409),
        ("advice", {"at": 1, "agent": "py:os:getcwd"}, 400),
    ],
)
def test_a_bad_move_changes_nothing(client, route, body, status):
    path = begin(client, "village", [None])
    client.post(f"{path}/moves", json={"at": 0, "action": "draw-a"}).raise_for_status()
    before = client.get(path).json()
    assert client.post(f"{path}/{route}", json=body).status_code == status
    assert client.get(path).json() == before


def test_a_person_cannot_move_for_an_agent(client):
    path = begin(client, agents=["random", "random"])
    assert client.post(f"{path}/moves", json={"at": 0, "action": "stop"}).status_code == 409


def test_a_request_names_only_the_servers_agents_and_no_file(serve, tmp_path):
    bot, deck = tmp_path / "mine.py", tmp_path / "deck.yaml"
    bot.write_text("def act(view): return 'stop'")
    deck.write_text("cards: [{name: Gift, steps: [gain 3]}]")
    client = serve(service=AgentService([f"zombie-dice={bot}"]))
    assert str(tmp_path) not in client.get("/api/lobby").text
    assert play_out(client, begin(client, agents=["mine.py", None]))[-1]["names"][0] == "mine.py"
    for name in (str(bot), "brains-7", "search:rollouts=1000000", "py:json:loads"):
        assert "unknown agent" in create(client, agents=[None, name]).json()["error"]
    assert create(client, "village", ["mine.py"]).status_code == 400
    assert "no file is read" in create(client, "undead-dice", red_deck=str(deck)).json()["error"]


def test_the_coach_leaves_the_game_as_it_was(serve):
    coached, alone = serve(), serve()
    path = begin(coached)
    advice = coached.post(f"{path}/advice", json={"at": 0, "agent": "random"}).json()
    assert [rating["probability"] for rating in advice["moves"]] == [0.5, 0.5]
    coached.post(f"{path}/advice", json={"at": 0, "agent": "heuristic"}).raise_for_status()
    assert play_out(coached, path) == play_out(alone, begin(alone))


def test_the_coach_knows_the_exact_odds_of_two_players_only(client):
    path = begin(client, goal=3)
    advice = client.post(f"{path}/advice", json={"at": 0}).json()
    best, other = (rating["win_chance"] for rating in advice["moves"])
    assert (advice["coach"], 1 >= best > other >= 0) == ("optimal", True)

    path = begin(client, agents=[None] * 3)
    advice = client.post(f"{path}/advice", json={"at": 0}).json()
    assert [rating["win_chance"] for rating in advice["moves"]] == [None, None]


def test_a_slow_agent_stalls_nobody_else(serve):
    client = serve(service=AgentService([f"zombie-dice=py:{__name__}:ponderous"]))
    slow = [f"py:{__name__}:ponderous"] * 2
    paths = [begin(client, agents=slow) for _ in range(45)]  # more than the usual pool's threads
    with ThreadPoolExecutor(len(paths)) as pool:
        waiting = [pool.submit(client.post, f"{path}/advance", json={"at": 0}) for path in paths]
        try:
            assert thinking.acquire(timeout=60)
            assert play_out(client, begin(client))[-1]["result"]
            assert not any(request.done() for request in waiting)
        finally:
            may_answer.set()
    assert {request.result().status_code for request in waiting} == {200}


def test_live_games_are_capped_and_idle_ones_expire(serve):
    now = [0.0]
    client = serve(hosted=HostedGames(2, lambda: now[0]))
    finished, idle = begin(client), begin(client)
    assert create(client).status_code == 429
    play_out(client, finished)
    busy = begin(client)
    now[0] = IDLE_SECONDS - 1
    client.get(busy)
    now[0] = IDLE_SECONDS + 1
    assert [client.get(path).status_code for path in (finished, idle, busy)] == [404, 404, 200]
    begin(client)
    now[0] += IDLE_SECONDS_WHEN_FULL + 1
    assert create(client).status_code == 201


@pytest.mark.parametrize(
    ("hosts", "headers", "status"),
    [
        ([], {"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ([], {"Host": "[::1]:1"}, 200),
        ([], {"Host": "games.example"}, 403),
        ([], {"Host": "192.0.2.1"}, 403),
        ([], {"Host": "["}, 403),
        ([], {"Origin": "http://games.example"}, 403),
        ([], {"Origin": "http://127.0.0.1:1"}, 403),
        ([], {"Origin": "null"}, 403),
        (["Games.example"], {"Host": "games.example", "Origin": "https://games.example"}, 200),
        ([ANY_ADDRESS], {"Host": "192.0.2.1:8000"}, 200),
        ([ANY_ADDRESS], {"Host": "games.example"}, 403),
    ],
)
def test_host_and_origin_are_checked(serve, hosts, headers, status):
    assert serve(hosts=hosts).get("/api/lobby", headers=headers).status_code == status


def test_unreadable_and_oversized_requests_are_refused(client):
    for route, limit in {"/api/games": MAX_REQUEST_BYTES, "/api/replay": MAX_REPLAY_BYTES}.items():
        for content in (b"", b"\xff\xfd", b"[" * 9999, b'{"game": "\\ud800"}'):
            assert client.post(route, content=content).status_code == 400
        chunks = iter([b" " * limit, SAMPLE.read_bytes()])
        assert client.post(route, content=chunks).status_code == 413


def test_serve_refuses_bad_flags_with_the_cause(cli, client, monkeypatch, tmp_path):
    status, _, error = cli("serve", "--port", client.base_url.port, "--data", tmp_path)
    assert (status, "cannot listen on 127.0.0.1" in error) == (2, True)
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "pip install '.[web]'" in cli("serve")[2]
