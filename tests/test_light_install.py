"""zenv without torch, Stable-Baselines3 and TensorBoard."""

import json
import re
import tomllib

import pytest

from tests.conftest import ROOT
from tests.training import TINY

HEAVY = "torch", "stable-baselines3", "sb3-contrib", "tensorboard"

# A module that is None in sys.modules can be neither found nor imported.
SCRIPT = f"""
import json, sys, warnings
sys.modules.update(dict.fromkeys(name.replace("-", "_") for name in {HEAVY}))
import gymnasium, zenv, examples.pig

out, refusals = sys.argv[1], []
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    gymnasium.make_vec("zenv/Village-v0", 2).reset(seed=0)
    run = zenv.train({TINY}, out=out + "/run", goal=3)
    steps = zenv.resume(run.folder, steps=8192).steps
    zenv.solve("zombie-dice", run, goal=3)
    zenv.check_game("pig", players=2, goal=10)
    with zenv.Tracker("zombie-dice", "mine", out=out + "/tracked", games=20) as tracker:
        tracker.measure("ppo", 1)
for call in (
    lambda: zenv.sb3_env("village"),
    lambda: zenv.train({TINY}, overrides={{"ppo.backend": "sb3"}}),
    lambda: zenv.load_agent("sb3:tests/samples/model-v2.zip", "zombie-dice"),
):
    try:
        call()
    except zenv.ZenvError as error:
        refusals.append(str(error))
skipped = sorted({{str(each.message) for each in caught if each.category is zenv.ZenvWarning}})
print(json.dumps([steps, refusals, skipped]))
"""


def test_its_requirements_are_the_dependencies_without_the_heavy_ones():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = re.findall(r"^\w.*", (ROOT / "requirements-light.txt").read_text(), re.MULTILINE)
    assert listed == [each for each in needed if not each.startswith(HEAVY)]


@pytest.mark.slow
def test_it_trains_solves_and_checks_and_says_what_the_rest_needs(python, tmp_path):
    steps, refusals, skipped = json.loads(python("-c", SCRIPT, tmp_path))
    assert steps == 8192
    assert (len(refusals), len(skipped)) == (3, 3)
    assert all(re.fullmatch(r".* needs .*: pip install \S+", line) for line in refusals + skipped)
    assert not (tmp_path / "run/model.zip").exists()
