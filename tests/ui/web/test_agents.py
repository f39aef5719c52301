"""The agents that a server offers, and the solves that some of them need."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.ui.web.conftest import LONG_SOLVE
from tests.ui.web.test_games import begin, create
from zenv import ZenvError
from zenv.players.loading import resolve
from zenv.ui.web import background_solver
from zenv.ui.web.agent_service import AgentService
from zenv.ui.web.guard import without_folders


def unavailable(client, game, **options):
    return client.post("/api/agents", json={"game": game, "options": options}).json()["unavailable"]


def solves():
    children = (child for child in psutil.Process().children() if child.status() != "zombie")
    return [child for child in children if background_solver.__name__ in child.cmdline()]


def test_agents_that_cannot_play_come_with_the_reason(client):
    assert unavailable(client, "zombie-dice", goal=LONG_SOLVE) == {}
    assert not solves()
    assert unavailable(client, "zombie-dice", players=3)["optimal"] == "it needs 2 players"
    assert "green deck: none" in unavailable(client, "undead-dice")["optimal"]
    refusal = create(client, agents=[None, None, "ppo"]).json()["error"]
    assert refusal == "ppo cannot play this game: it needs 2 players"


def test_every_agent_is_described(client):
    games = client.get("/api/lobby").json()["games"]
    assert all(agent["summary"] for game in games for agent in game["agents"])


@pytest.fixture
def run_for(tmp_path, monkeypatch):
    """Makes a folder that loads, as a trained run would, for just one number of players."""

    def load(source, setup):
        if f"for-{setup.players}" not in source:
            raise ZenvError(f"{source} was made for another layout")
        return resolve("random", setup)

    def make(players):
        folder = tmp_path / f"for-{players}" / "best"
        folder.mkdir(parents=True)
        return folder

    monkeypatch.setattr("zenv.ui.web.lobby.resolve", load)
    monkeypatch.setattr("zenv.ui.web.agent_service.resolve", load)
    return make


def test_runs_for_different_numbers_of_players_share_a_name(serve, run_for):
    two, three = run_for(2), run_for(3)
    client = serve(
        service=AgentService([f"zombie-dice={run}" for run in (two, three, three, f"Mine={two}")])
    )
    offered = {
        a["name"]: a["summary"] for a in client.get("/api/lobby").json()["games"][0]["agents"]
    }
    assert offered["best"] == "your own trained network, for 2 or 3 players"
    assert offered["best+"].endswith("for 3 players")
    assert offered["Mine"].endswith("for 2 players")
    assert [create(client, agents=["best"] * n).status_code for n in (2, 3)] == [201, 201]
    refusal = create(client, agents=["best"] * 4).json()["error"]
    assert refusal == "best cannot play this game: it needs 2 or 3 players"


def test_paths_in_errors_are_cut_to_their_last_part():
    assert (
        without_folders("cannot use /home/a b/data/x.sqlite: full") == "cannot use x.sqlite: full"
    )
    assert without_folders(r"C:\runs\best holds no policy") == "best holds no policy"


def test_a_long_solve_runs_once_blocks_nobody_and_stops_with_the_server(client):
    paths = [begin(client, goal=LONG_SOLVE, max_turns=turns) for turns in (600, 700, 800)]
    with ThreadPoolExecutor(3) as pool:
        waiting = [pool.submit(client.post, f"{path}/advice", json={"at": 0}) for path in paths]
        asked = client.post(f"{paths[0]}/advice", json={"at": 0, "wait": False})
        assert (asked.status_code, len(solves())) == (202, 1)
        other = client.post(f"{begin(client, goal=3)}/advice", json={"at": 0})
        assert other.json()["coach"] == "optimal"
        client.server.should_exit = True
        assert [request.result().status_code for request in waiting] == [503] * 3
    assert not solves()


def test_a_solve_that_nobody_asks_for_stops(client, monkeypatch):
    seats = [{}, {"agent": "optimal"}]
    body = {"game": "zombie-dice", "options": {"goal": LONG_SOLVE}, "seats": seats, "wait": False}
    assert client.post("/api/games", json=body).status_code == 202
    (solve,) = solves()
    monkeypatch.setattr(background_solver, "UNWANTED_SECONDS", 0.1)
    client.post("/api/games", json=body)
    for _ in range(600):
        if not solve.is_running():
            break
        time.sleep(0.1)
    assert not solve.is_running()
