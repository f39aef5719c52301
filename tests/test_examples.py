"""Each example stops at any illegal move, so finishing at all shows that it used the masks."""

import importlib.util
import math
import re

import pytest

import zenv
from tests.conftest import ROOT

pytestmark = pytest.mark.slow

GAMES = 2000


def heavy(example, steps, library):
    missing = importlib.util.find_spec("torchrl" if library == "RLlib" else library.lower()) is None
    skip = pytest.mark.skipif(missing, reason=f"{library}: run `make integrations`")
    return pytest.param(example, steps, marks=skip)


@pytest.mark.parametrize(
    ("example", "steps"),
    [
        ("sb3_maskable_ppo", 60_000),
        ("single_file_ppo", 400_000),
        ("self_play_ppo", 600_000),
        heavy("rllib_ppo", 80_000, "RLlib"),
        heavy("torchrl_ppo", 200_000, "TorchRL"),
        heavy("tianshou_dqn", 60_000, "Tianshou"),
        heavy("agilerl_dqn", 60_000, "AgileRL"),
        heavy("d3rlpy_offline", 1000, "d3rlpy"),
    ],
)
def test_an_example_learns_to_beat_random(example, steps, python, tmp_path):
    printed = python(ROOT / f"examples/{example}.py", steps, cwd=tmp_path, OMP_NUM_THREADS="1")
    rate = float(re.search(r"won ([\d.]+)% against random", printed)[1]) / 100
    assert rate > 0.5 + 4 * math.sqrt(0.25 / GAMES)


def test_a_game_from_outside_trains_and_searches(python, tmp_path):
    load = "-m", "zenv", "--load", ROOT / "examples/pig.py"
    small = "--steps", 3e5, "-o", "goal=30", "--set", "evaluation.final_games=1000"
    assert "hold-at-20" in python(*load, "train", "pig", *small, "--out", tmp_path / "run")
    import examples.pig

    for agent in (tmp_path / "run", "search:bot=random"):
        result = zenv.evaluate(examples.pig.PIG, [agent, "random"], 500, goal=30)
        assert result.agents[0].ci_low > 0.5
