import socket
import subprocess
import sys
import time

import httpx


def test_the_command_serves_the_page_and_its_games(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "zenv", "serve", "--port", str(port), "--data", tmp_path]
    with subprocess.Popen(command) as server:
        try:
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120
            ) as client:
                while not is_up(client):
                    assert server.poll() is None
                    time.sleep(0.1)
                script = client.get("/static/tables/zombie-dice.js")
                assert "javascript" in script.headers["content-type"]
                game = {"game": "zombie-dice", "seats": [{}, {"agent": "heuristic"}]}
                assert client.post("/api/games", json=game).is_success
        finally:
            server.kill()


def is_up(client):
    try:
        return "<html" in client.get("/").text
    except httpx.ConnectError:
        return False
