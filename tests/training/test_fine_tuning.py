import pytest
from sb3_contrib import MaskablePPO

import zenv
from tests.training import TINY
from zenv.support.documents import read_yaml
from zenv.training.presets import configure, presets

FEW_GAMES = {"evaluation.times": 1, "evaluation.games": 20, "evaluation.final_games": 4000}


def test_init_lowers_the_schedules_unless_the_user_sets_them():
    tuned, scratch = configure("village", init="ppo-v2").ppo, configure("village").ppo
    assert tuned.learning_rate.start < scratch.learning_rate.start / 5
    assert tuned.ent_coef.start == 0
    mine = configure("village", init="ppo-v2", overrides={"ppo.learning_rate": 0.01})
    assert mine.ppo.learning_rate.start == 0.01


@pytest.mark.slow
def test_a_short_run_ends_no_worse_than_it_began(tmp_path):
    run = zenv.train(
        "village", init="ppo-v2", steps=3e5, overrides=FEW_GAMES, out=tmp_path, reserve=8
    )
    began = run.init.win_rate
    assert run.win_rate > began.value - (began.ci_high - began.ci_low)
    assert f"{began.value:.2%}" in str(run)


def test_zero_steps_imitates_and_nothing_more(tmp_path):
    changes = FEW_GAMES | {"imitation_steps": 100_000, "network.hidden": [32]}
    run = zenv.train(TINY, init="brains-2", steps=0, overrides=changes, out=tmp_path, goal=5)
    assert run.steps == 0
    match = zenv.evaluate("zombie-dice", [run, "brains-2"], 4000, goal=5)
    assert match.agents[0].win_rate == pytest.approx(0.5, abs=0.05)
    with pytest.raises(zenv.ZenvError, match="needs init"):
        zenv.train(TINY, steps=0)


def test_model_zip_goes_on_at_a_fine_tuning_rate(tmp_path):
    zenv.train(TINY, overrides={"ppo.learning_rate": {"start": 0.01, "end": 0}}, out=tmp_path)
    assert MaskablePPO.load(tmp_path / "model.zip").lr_schedule(1) <= 2e-4


@pytest.mark.parametrize("added", [{}, {"init": "ppo-v2"}])
def test_a_copy_of_a_preset_gets_the_schedules_for_fine_tuning(added):
    copied = read_yaml(presets()["village"]) | added
    del copied["network"]
    with pytest.warns(zenv.ZenvWarning, match="would wreck"):
        config = configure(copied, init=None if added else "ppo-v2")
    assert (config.ppo.learning_rate.start, config.ppo.ent_coef.start) == (2e-4, 0)

    insisting = {f"ppo.{key}": copied["ppo"][key] for key in ("learning_rate", "ent_coef")}
    config = configure(copied, init="ppo-v2", overrides=insisting)
    assert config.ppo.learning_rate.start == configure(config).ppo.learning_rate.start == 0.006


def test_a_config_that_was_written_for_an_init_keeps_its_schedules():
    written = {"game": "village", "init": "ppo-v2", "ppo": {"learning_rate": 0.002}}
    assert configure(written).ppo.learning_rate.start == 0.002
