import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zenv import ZenvError
from zenv.training.config import PPO, Config
from zenv.training.presets import configure, load_config, presets
from zenv.training.run import Run


@pytest.mark.parametrize("preset", presets())
def test_every_preset_can_start(preset):
    run = Run(
        configure(
            preset,
            overrides={"num_envs": 2, "ppo.n_steps": 4, "ppo.batch_size": 8, "evaluation.times": 0},
        )
    )
    assert run.update()["steps"] == 8


def test_keys_names_and_numbers_as_people_type_them(tmp_path):
    text = "Game: Zombie Dice\nSTEPS: 1e6\nReward: Shaped\nNum-Envs: '1_024'\n"
    text += "PPO: {Learning Rate: 3e-4}"
    (tmp_path / "mine.yml").write_text(text, "utf-8-sig", newline="\r\n")
    clean = {"game": "zombie-dice", "steps": 10**6, "reward": "shaped"}
    assert configure(tmp_path / "mine.yml") == configure(clean | {"ppo": {"learning_rate": 0.0003}})


def test_changes_go_in_at_dotted_keys_and_defaults_are_written_out():
    config = configure(
        "village", overrides={"PPO.learning-rate.end": 0.001}, options={"players": 2}
    )
    assert config.ppo.learning_rate.end == 0.001
    assert config.ppo.learning_rate.start == load_config("village").ppo.learning_rate.start
    assert (config.options["reserve"], config.opponents[0].agent) == (4, "heuristic")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ppo: {gama: 1}", "ppo: unknown key 'gama'. Did you mean 'gamma'"),
        ("ppo: {gamma: 2}", "ppo.gamma: 2 is not a number from 0 to 1"),
        ("ppo: {gamma: .nan}", "is not a number from 0 to 1"),
        ("ppo: {batch_size: 1000}", "must divide"),
        ("steps: 1.5", "not a whole number"),
        ("steps: 1\nSteps: 2", "'steps' appears twice"),
        ("ppo: 3", "expected keys with values"),
        ("options: {gaol: 3}", "Did you mean 'goal'"),
        ("version: 5\nnovelty: 1", "format version 5"),
    ],
)
def test_mistakes_name_the_key(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"game: zombie-dice\n{text}")
    with pytest.raises(ZenvError, match=message):
        configure(tmp_path / "mine.yaml")


KEYS = st.sampled_from([*Config.model_fields, *PPO.model_fields, "players", "agent", "start"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS | st.integers(), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=400)
@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_data_is_a_config_or_gives_our_own_error(data):
    try:
        assert configure({"game": "zombie-dice"} | data).rollout_steps >= 2
    except ZenvError as error:
        assert "\n" not in str(error)  # noqa: PT017


def test_overrides_are_left_as_they_were_given():
    overrides = {"evaluation": {"games": 50}, "evaluation.games": 1}
    assert configure("zombie-dice", overrides=overrides).evaluation.games == 1
    assert overrides["evaluation"] == {"games": 50}
