"""Helpers of the first release, used from their old paths as a program of that time would."""

import asyncio

import gymnasium
import numpy as np
import pytest
from zenv.arena.workers import Here
from zenv.engine.threads import spread
from zenv.playing.rulebook import rules_text
from zenv.web.rooms import Room, Rooms
from zenv.web.stable import Stable

import zenv
from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.engine.state import FORFEIT
from zenv.envs.conventions import METADATA, Conventions, Described, date_of
from zenv.playing.challenge import ChallengeStore, deal_of
from zenv.playing.coach import advise
from zenv.playing.live import LiveGame
from zenv.web.challenges import challenge_routes
from zenv.web.games import game_routes
from zenv.web.lobby import describe
from zenv.web.replays import replay_routes

GAME, ID = "zombie-dice", "zenv/ZombieDice-v0"


def test_conventions_has_its_released_attributes_and_methods():
    arguments = {"mask_in_obs": ("obs", "mask"), "reward": "shaped", "render_mode": "ansi"}
    conventions = Conventions(GAME, ["seat"], players=3, **arguments)
    env = gymnasium.make(ID, players=3, **arguments)
    assert (conventions.setup.players, conventions.encoding) == (3, "features")
    assert (conventions.keys, conventions.shaped, conventions.raises) == (
        ("obs", "mask"),
        True,
        False,
    )
    assert conventions.observation_space() == env.observation_space
    assert conventions.action_space() == env.action_space
    assert list(conventions.with_mask(np.zeros(3), np.ones(2))) == ["obs", "mask"]
    batch = Batch.dealt(conventions.setup, np.zeros(1, np.uint64))
    assert conventions.render(batch, 0) == batch.text(0)
    with pytest.warns(zenv.ZenvWarning, match="illegal"):
        info = conventions.final_info(FORFEIT, False)
    assert info == {"is_success": False, "ending": "forfeit", "illegal_action": True}
    with pytest.raises(zenv.ZenvError, match="Did you mean 'seat'"):
        Conventions(GAME, ["seat"], saet=1)
    assert (date_of({"date": "2027-01-31"}), date_of(None)) == ("2027-01-31", None)
    assert "ansi" in METADATA["render_modes"]


def test_described_serves_an_environment_of_ones_own():
    class Mine(Described, gymnasium.Env):
        def __init__(self):
            self.conventions = Conventions(GAME, goal=5)

    mine, ours = Mine(), gymnasium.make(ID, goal=5).unwrapped
    assert (mine.action_names, mine.options) == (ours.action_names, ours.options)
    assert mine.layout.slices == ours.layout.slices
    assert isinstance(ours, Described)


def test_the_servers_parts_take_their_released_arguments(tmp_path):
    setup, stable, rooms, store = Setup(GAME), Stable(), Rooms(), ChallengeStore(tmp_path)
    live = LiveGame(deal_of(setup, store.today()))
    assert rooms.find(rooms.add(live)).live is live
    assert Room(live, 5.0).last_used == 5.0
    entry = describe(setup.game, stable.names(setup.game))
    assert entry["rules"] == rules_text(setup.game)
    assert "heuristic" in [agent["name"] for agent in entry["agents"] if agent["summary"]]
    coach = asyncio.run(stable.coach("random", Setup(GAME, {"players": 3})))
    assert advise(coach, Batch.dealt(coach.setup, np.zeros(1, np.uint64))).coach == "random"
    assert game_routes(rooms=rooms, stable=stable, new_seed=int).routes
    assert challenge_routes(store, stable=stable).routes
    assert replay_routes(store).routes


def test_threads_and_workers_take_their_released_arguments():
    assert spread(lambda part: part.stop - part.start, 10, 2, grain=5) == [5, 5]
    assert list(Here().map(pow, 2, [3, 4])) == [8, 16]
