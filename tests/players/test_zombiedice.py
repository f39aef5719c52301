import gc
import math
import random
import threading
import time

import pytest

import zenv
from zenv import AgentError, ZenvError
from zenv.players.zombiedice_package import package

EXAMPLES = "zombiedice:zombiedice.examples"

DIARIST = """
import zombiedice
from zombiedice import roll

DIARIES = []

class Diarist:
    def __init__(self, name, limit):
        self.name, self.limit = name, limit

    def newGame(self):
        self.banked, self.busts = 0, 0

    def turn(self, state):
        assert state["SCORES"][self.name] == self.banked
        assert state["CURRENT_ZOMBIE"] == self.name and len(state["CURRENT_CUP"]) == 13
        brains = shotguns = 0
        while shotguns < self.limit:
            dice = roll()
            assert len(dice["rolls"]) == dice["brains"] + dice["shotgun"] + dice["footsteps"] == 3
            brains, shotguns = brains + dice["brains"], shotguns + dice["shotgun"]
            assert zombiedice.GAME_STATE["SHOTGUNS_ROLLED"] == shotguns
        if shotguns >= 3:
            assert zombiedice.roll() is None
            self.busts += 1
        else:
            self.banked += brains

    def endGame(self, state):
        DIARIES.append((state["SCORES"][self.name] == self.banked, self.busts))

class Endless:
    def turn(self, state):
        while True:
            roll()
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "diarist.py").write_text(DIARIST)
    return f"zombiedice:{tmp_path}/diarist.py"


def wins(agent, games=150):
    return zenv.evaluate("zombie-dice", [agent, "heuristic"], games).agents[0].wins


@pytest.mark.parametrize("limit", [1, 2])
def test_the_packages_bot_wins_the_same_games_as_our_equivalent(limit):
    theirs = f"{EXAMPLES}:MinNumShotgunsThenStopsZombie:minShotguns={limit}"
    assert wins(theirs) == wins(f"stop-at-{limit}")


def test_a_bot_sees_every_roll_its_busts_and_both_ends_of_the_game(file):
    agent = zenv.load_agent(f"{file}:Diarist:limit=2", "zombie-dice")
    assert wins(agent, 40) == wins("stop-at-2", 40)
    right_scores, busts = zip(*agent._file.module.DIARIES, strict=True)
    assert right_scores == (True,) * 40
    assert sum(busts) > 20


def test_a_bot_that_uses_random_repeats_and_leaves_the_callers_generator_alone():
    def play(batch_size):
        return zenv.evaluate(
            "zombie-dice", f"{EXAMPLES}:RandomCoinFlipZombie", 60, batch_size=batch_size
        )

    random.seed(1)
    assert play(7) == play(60)
    assert random.random() == random.Random(1).random()


def test_importing_the_package_changes_neither_the_folder_nor_logging(python, tmp_path):
    script = f"""
import logging, os, zenv
zenv.load_agent("{EXAMPLES}:RandomCoinFlipZombie", "zombie-dice")
print(os.getcwd(), logging.root.handlers)"""
    assert python("-c", script, cwd=tmp_path).split() == [str(tmp_path), "[]"]


def test_abandoned_turns_leave_no_thread_behind(file):
    before = threading.active_count()
    with pytest.raises(AgentError, match="keeps rolling after three shotguns"):
        wins(f"{file}:Endless", 50)
    gc.collect()
    deadline = time.monotonic() + 30
    while threading.active_count() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert threading.active_count() <= before


def test_a_missing_argument_another_game_and_a_single_position_are_refused(file):
    with pytest.raises(ZenvError, match=r"missing a required argument: 'limit'"):
        zenv.load_agent(f"{file}:Diarist", "zombie-dice")
    with pytest.raises(ZenvError, match="not village"):
        zenv.load_agent(f"{file}:Endless", "village")
    with pytest.raises(ZenvError, match="whole turns"):
        zenv.load_agent(f"{file}:Endless", "zombie-dice").act(zenv.Simulator("zombie-dice").view())


@pytest.mark.slow
def test_the_packages_own_rules_give_the_same_win_rate():
    """It plays one tie-break round only, so its rare shared wins count half."""
    theirs, games = package(), 2500
    bots = [theirs.examples.MinNumShotgunsThenStopsZombie(f"at {n}", n) for n in (1, 2)]
    random.seed(0)
    scores = [list(theirs.runGame(bots)["SCORES"].values()) for _ in range(games)]
    their_rate = sum((first > second) + (first == second) / 2 for first, second in scores) / games
    ours = zenv.evaluate("zombie-dice", ["stop-at-1", "stop-at-2"], 400_000).agents[0].by_seat[0]
    assert their_rate == pytest.approx(ours, abs=4 * math.sqrt(ours * (1 - ours) / games))


@pytest.mark.unix
def test_a_fork_plays_without_the_threads_that_were_idle_in_its_parent(python):
    script = f"""
import os, signal, zenv
def play():
    return zenv.evaluate("zombie-dice", "{EXAMPLES}:RandomCoinFlipZombie", 20, threads=1)
before = play()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(play() != before)
print(os.wait()[1])"""
    assert python("-c", script).strip() == "0"
