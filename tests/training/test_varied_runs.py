import pytest

import zenv
from tests.training import TINY, stop_after

VARIED = TINY | {"encoding": "raw", "vary": {"goal": [3, 5]}, "opponents": ["optimal", "self"]}


def test_a_varied_run_resumes_exactly_and_is_measured_as_it_trained(tmp_path):
    whole = zenv.train(VARIED, out=tmp_path / "whole")
    zenv.train(VARIED, out=tmp_path / "broken", watch=stop_after(3))
    resumed = zenv.resume(tmp_path / "broken")
    policies = [(run.folder / "policy.safetensors").read_bytes() for run in (whole, resumed)]
    assert policies[0] == policies[1]
    assert whole.evaluations[0].vary == {"goal": [3, 5]}

    for agent in (whole, f"sb3:{whole.folder}/model.zip"):
        with pytest.warns(zenv.ZenvWarning, match="playing with goal=3/5"):
            assert zenv.evaluate("zombie-dice", agent, 20).vary == {"goal": [3, 5]}
    with pytest.warns(zenv.ZenvWarning, match=r"trained with goal=3/5 \(here 3/4\)"):
        zenv.evaluate("zombie-dice", whole, 20, vary={"goal": [3, 4]})

    config = resumed.folder / "config.yaml"
    config.write_text(config.read_text().replace("- 5\n", "- 4\n"))
    with pytest.raises(zenv.ZenvError, match="vary was"):
        zenv.resume(resumed.folder)


def test_a_teacher_is_asked_with_each_game_s_options(tmp_path):
    goals = set()

    def teacher(view):
        assert view.options["goal"] == view.goal
        goals.add(view.goal)
        return "stop"

    zenv.train(VARIED | {"imitation_steps": 512}, init=teacher, steps=0, out=tmp_path / "run")
    assert goals == {3, 5}
