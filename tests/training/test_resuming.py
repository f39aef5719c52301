import shutil

import pytest

import zenv
from tests.conftest import ROOT
from tests.training import TINY, stop_after
from zenv import ZenvError
from zenv.players.roster import roster
from zenv.support import capacity
from zenv.support.documents import write_yaml
from zenv.support.tensors import read_tensors, write_tensors
from zenv.training.metrics import read_metrics
from zenv.training.presets import load_config

POOL = TINY | {"opponents": ["heuristic", "self", "past"]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return zenv.train(POOL, out=tmp_path_factory.mktemp("run")).folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "my run")


def edit(folder, changes):
    config = load_config(folder / "config.yaml").changed(changes)
    write_yaml(folder / "config.yaml", config.model_dump(mode="json"))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def as_version_1(folder):
    tensors, about = read_tensors(folder / "checkpoint.safetensors", "checkpoint")
    about = {"version": 1, "updates": about["updates"], "seconds": about["seconds"]}
    write_tensors(folder / "checkpoint.safetensors", tensors, about)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_run_of_each_format_resumes(version, tmp_path):
    folder = shutil.copytree(ROOT / f"tests/samples/run-v{version}", tmp_path / "run")
    earlier = read_metrics(folder / "metrics.csv")
    result = zenv.resume(folder)
    rows = read_metrics(folder / "metrics.csv")
    assert rows[: len(earlier)] == earlier
    assert rows[-1]["steps"] == result.steps > earlier[-1]["steps"]


def test_a_policy_without_a_checkpoint_is_left_alone(tmp_path):
    folder = shutil.copytree(roster("zombie-dice")["ppo"], tmp_path / "copy")
    before = contents(folder)
    with pytest.raises(ZenvError, match=r"no checkpoint.*--init"):
        zenv.resume(folder)
    assert contents(folder) == before


EDITS = {
    "opponents": ["heuristic"],
    "options.goal": 20,
    "options.players": 3,
    "network.hidden": [9],
    "network.activation": "relu",
    "encoding": "onehot",
    "num_envs": 128,
    "past.keep": 2,
    "ppo.optimizer": "soap",
}
EDITS_THAT_VERSION_2_SEES = {"reward": "shaped", "seed": 5, "ppo.n_steps": 16, "all_seats": True}


@pytest.mark.parametrize(
    ("version", "key"),
    [*((1, key) for key in EDITS), *((2, key) for key in EDITS | EDITS_THAT_VERSION_2_SEES)],
)
def test_an_edit_that_the_checkpoint_depends_on_is_refused_by_name(folder, version, key):
    if version == 1:
        as_version_1(folder)
    edit(folder, {key: (EDITS | EDITS_THAT_VERSION_2_SEES)[key]})
    before = contents(folder)
    with pytest.raises(ZenvError, match=rf"""{key} was .* and is now .*--init ['"].*my run['"]"""):
        zenv.resume(folder, steps=8192)
    assert contents(folder) == before


@pytest.mark.parametrize("backend", ["compiled", "sb3"])
def test_harmless_edits_work(folder, backend):
    weighted = [{"agent": name, "weight": 2 + len(name)} for name in POOL["opponents"]]
    changes = {"steps": 6144, "ppo.learning_rate": 1e-4, "ppo.batch_size": 128, "threads": 2}
    edit(folder, changes | {"opponents": weighted, "ppo.backend": backend})
    assert zenv.resume(folder).steps == 6144
    assert read_metrics(folder / "metrics.csv")[-1]["train/learning_rate"] == 1e-4


def test_steps_extends_a_run_and_never_shortens_it(folder, cli):
    assert cli("train", "--resume", folder, "--steps", 6144)[0] == 0
    assert load_config(folder / "config.yaml").steps == 6144
    assert [row["steps"] for row in read_metrics(folder / "metrics.csv")] == [
        *range(512, 6145, 512)
    ]
    status, _, error = cli("train", "--resume", folder, "--steps", 1000)
    assert (status, load_config(folder / "config.yaml").steps) == (2, 6144)
    assert "already made 6,144" in error


@pytest.mark.parametrize("name", ["games/agent", "games/actor", "games/cup", "slots/seat"])
@pytest.mark.parametrize("number", [-100, 100])
def test_an_index_out_of_range_never_reaches_compiled_code(folder, name, number):
    tensors, about = read_tensors(folder / "checkpoint.safetensors", "checkpoint")
    tensors[name] = tensors[name].copy()
    tensors[name][3] = number
    write_tensors(folder / "checkpoint.safetensors", tensors, about)
    with pytest.raises(ZenvError, match="damaged"):
        zenv.resume(folder, steps=8192)


def test_a_watcher_can_end_a_run_that_then_resumes(finished, tmp_path):
    stopped = zenv.train(POOL, out=tmp_path, watch=stop_after(3))
    assert (stopped.steps, len(stopped.evaluations) > 1) == (1536, True)
    assert (tmp_path / "model.zip").exists()
    policies = (run / "policy.safetensors" for run in (zenv.resume(tmp_path).folder, finished))
    assert len({policy.read_bytes() for policy in policies}) == 1


def test_a_run_that_could_not_be_saved_or_held_is_refused_at_once(tmp_path, monkeypatch):
    many_selves = {"opponents": "past", "past.keep": 64, "network.hidden": [2048, 2048]}
    with pytest.raises(ZenvError, match=r"checkpoint would take 1\.1 GiB.*lower past\.keep"):
        zenv.train(TINY, overrides=many_selves, out=tmp_path / "run")
    monkeypatch.setattr(capacity, "available_memory", lambda: 4 << 30)
    huge = {"num_envs": 65536, "ppo.n_steps": 64, "encoding": "onehot", "network.kind": "flat"}
    with pytest.raises(ZenvError, match=r"need about 4\.\d GiB.*lower num_envs or ppo\.n_steps"):
        zenv.train("village", overrides=huge, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
