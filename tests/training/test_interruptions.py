"""Real processes, and real signals."""

import signal
import subprocess
import sys
import time

import psutil
import pytest

import zenv
from tests.training import TINY
from zenv import ZenvError
from zenv.support.documents import to_yaml
from zenv.training.metrics import read_metrics

CONFIG = TINY | {
    "steps": 60_000,
    "checkpoint_seconds": 0.1,
    "reward": "shaped",
    "opponents": ["random", "self", "past"],
    "past": {"keep": 2, "every": 2048},
}


def outcome(folder):
    rows = read_metrics(folder / "metrics.csv")
    untimed = [{key: value for key, value in row.items() if "time/" not in key} for row in rows]
    return (folder / "policy.safetensors").read_bytes(), untimed


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return outcome(zenv.train(CONFIG, out=tmp_path_factory.mktemp("unbroken")).folder)


@pytest.fixture
def training(tmp_path, unbroken):
    """A training process that has just written its first checkpoint, and its folder."""
    (tmp_path / "config.yaml").write_text(to_yaml(CONFIG))
    folder = tmp_path / "run"
    command = [sys.executable, "-m", "zenv", "train", tmp_path / "config.yaml", "--out", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not (folder / "checkpoint.safetensors").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        yield process, folder
        process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.unix
def test_a_signal_saves_and_the_run_resumes_to_the_same_policy(training, unbroken, number):
    process, folder = training
    process.send_signal(number)
    _, errors = process.communicate()
    assert process.returncode == 128 + number
    assert f"zenv train --resume {folder}" in errors
    assert "Traceback" not in errors
    assert zenv.load_agent(folder, "zombie-dice")
    assert len(outcome(folder)[1]) < len(unbroken[1])
    assert outcome(zenv.resume(folder).folder) == unbroken


def test_a_folder_has_one_writer_and_a_killed_run_resumes(training, unbroken):
    process, folder = training
    psutil.Process(process.pid).suspend()
    with pytest.raises(ZenvError, match="in use by another training process"):
        zenv.resume(folder)
    process.kill()
    process.wait()
    assert not (folder / "results.json").exists()
    assert outcome(zenv.resume(folder).folder) == unbroken


@pytest.mark.skipif(not psutil.LINUX, reason="needs Linux")
def test_a_full_disk_leaves_the_last_checkpoint(training, unbroken):
    process, folder = training
    too_small = (folder / "checkpoint.safetensors").stat().st_size // 2
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (too_small, too_small))
    _, errors = process.communicate()
    assert process.returncode == 2
    assert "cannot write" in errors
    assert "The last checkpoint is intact" in errors
    assert not list(folder.glob("*.draft*"))
    assert outcome(zenv.resume(folder).folder) == unbroken
