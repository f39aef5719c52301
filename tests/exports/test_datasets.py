import json
import os

import minari
import pytest

import zenv
from tests.suite import assert_same
from zenv import ZenvError
from zenv.engine.encodings import select


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


@pytest.mark.parametrize(
    ("game", "arguments"),
    [
        ("zombie-dice", {"opponents": "random", "players": 3, "max_turns": 25}),
        ("undead-dice", {"encoding": "dict", "reward": "shaped", "brains": 1}),
        ("village", {"encoding": "onehot"}),
    ],
)
def test_the_recovered_environment_plays_every_episode_again(game, arguments):
    result = zenv.export(game, "random", "zenv/test-v0", games=6, **arguments)
    dataset = minari.load_dataset("zenv/test-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (6, result.steps)
    env, notes = dataset.recover_environment(), dataset.storage.get_episode_metadata(range(6))
    for episode, note in zip(dataset, notes, strict=True):
        observation, _ = env.reset(seed=int(note["seed"]))
        for step, action in enumerate(episode.actions):
            assert_same(observation, select(episode.observations, step))
            assert observation["action_mask"][action]
            observation, *told, _ = env.step(action)
            assert told == [
                episode.rewards[step],
                episode.terminations[step],
                episode.truncations[step],
            ]
        assert_same(observation, select(episode.observations, -1))
        assert any(told[1:])


def test_the_command_and_its_refusals(cli, tmp_path):
    arguments = "export", "zombie-dice", "heuristic", "dice-v0", "--games", 300, "--json"
    result = json.loads(cli(*arguments)[1])
    wins = sum(episode.rewards[-1] > 0 for episode in minari.load_dataset("dice-v0"))
    assert result["win_rate"] == wins / 300
    assert "already exists" in cli(*arguments)[2]
    assert "looks like" in cli("export", "village", "random", "../up-v0")[2]


def test_a_failed_export_leaves_nothing(tmp_path):
    with pytest.raises(ZenvError, match="ZeroDivisionError"):
        zenv.export("village", lambda view: 1 / 0, "broken-v0")
    assert not list(tmp_path.iterdir())


def test_namespaces_are_registered_and_replacing_must_be_asked_for():
    zenv.export("zombie-dice", "random", "zenv/deep/few-v0", games=2)
    assert minari.namespace.list_local_namespaces() == ["zenv", f"zenv{os.sep}deep"]
    with pytest.raises(ZenvError, match="ZeroDivisionError"):
        zenv.export("zombie-dice", lambda view: 1 / 0, "zenv/deep/few-v0", overwrite=True)
    assert minari.load_dataset("zenv/deep/few-v0").total_episodes == 2
    zenv.export("zombie-dice", "random", "zenv/deep/few-v0", games=3, overwrite=True)
    assert minari.load_dataset("zenv/deep/few-v0").total_episodes == 3


def test_sigterm_a_full_disk_and_a_killed_export_leave_no_draft(python, tmp_path):
    (tmp_path / ".zenv-draft-killed/new").mkdir(parents=True)
    (tmp_path / ".zenv-draft-killed/lock").touch()
    script = """
import shutil, signal, types, zenv
try:
    zenv.export("zombie-dice", "random", "a-v0", 9, progress=lambda *_: signal.raise_signal(15))
except SystemExit as error:
    print(error.code)
shutil.disk_usage = lambda path: types.SimpleNamespace(free=32 << 20)
try:
    zenv.export("zombie-dice", "random", "a-v0", 200)
except zenv.ZenvError as error:
    print(error)
"""
    assert python("-c", script).startswith(f"143\ncannot write {tmp_path / 'a-v0'}: the disk has")
    assert not list(tmp_path.iterdir())


def test_mask_in_info_gives_plain_observations(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    zenv.export("village", "heuristic", "zenv/plain-v0", 2, mask_in_info=True, encoding="raw")
    dataset = minari.load_dataset("zenv/plain-v0")
    env = dataset.recover_environment()
    (seed,) = (each["seed"] for each in dataset.storage.get_episode_metadata([0]))
    observation, info = env.reset(seed=int(seed))
    assert dataset.observation_space == env.observation_space
    assert (dataset[0].observations[0] == observation).all()
    assert (dataset[0].infos["action_mask"][0] == info["action_mask"]).all()
