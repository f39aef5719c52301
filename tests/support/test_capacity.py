import sys

import pytest

from zenv import ZenvError
from zenv.support import capacity

GIB = 2**30


def test_the_refusal_gives_the_need_what_there_is_and_the_setting(monkeypatch):
    monkeypatch.setattr(capacity, "available_memory", lambda: GIB // 2)
    capacity.require_memory(GIB // 2, "these games", "num_envs")
    with pytest.raises(ZenvError, match=r"these games .* 3\.0 GiB .* 512 MiB .* lower num_envs"):
        capacity.require_memory(3 * GIB, "these games", "num_envs")


@pytest.mark.skipif(sys.platform != "linux", reason="others do not enforce the limit")
@pytest.mark.parametrize(("limit", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_ulimit_counts(python, limit, used):
    script = f"""
import resource, psutil, zenv.support.capacity
resource.setrlimit(resource.{limit}, (psutil.Process().memory_info().{used} + 2**28, -1))
print(zenv.support.capacity.available_memory())
"""
    assert int(python("-c", script)) == pytest.approx(2**28, rel=0.05)


@pytest.mark.parametrize(
    ("line", "top", "limit", "usage", "cached"),
    [
        ("0::/jobs/7", "", "memory.max", "memory.current", "inactive_file"),
        (
            "4:memory:/jobs/7",
            "memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_inactive_file",
        ),
    ],
)
def test_the_limit_of_a_cgroup_above_ours_counts(
    tmp_path, monkeypatch, line, top, limit, usage, cached
):
    (tmp_path / "own").write_text(f"3:cpu:/\n{line}\n")
    for group, most in (("jobs", 1000), ("jobs/7", "max")):
        (folder := tmp_path / top / group).mkdir(parents=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / usage).write_text("900\n")
        (folder / "memory.stat").write_text(f"anon 600\n{cached} 300\n")
    monkeypatch.setattr(capacity, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(capacity, "_CGROUP_ROOT", tmp_path)
    assert capacity.available_memory() == 400
