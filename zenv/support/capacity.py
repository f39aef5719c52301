"""Refusing a size that cannot fit in memory, before any time is spent on it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from zenv.errors import ZenvError

ALWAYS_FITS = 32 << 20  # bytes; querying the system takes longer than allocating these

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


class _CgroupNames(NamedTuple):
    """What one version of cgroups calls the figures of a group's memory."""

    limit_file: str
    usage_file: str
    reclaimable_counters: tuple[str, ...]
    """The lines of `memory.stat` that count page cache, which the system frees when it must."""


_NAMES_BY_CONTROLLER = {
    "": _CgroupNames(  # version 2
        limit_file="memory.max",
        usage_file="memory.current",
        reclaimable_counters=("active_file", "inactive_file"),
    ),
    "memory": _CgroupNames(  # version 1
        limit_file="memory.limit_in_bytes",
        usage_file="memory.usage_in_bytes",
        reclaimable_counters=("total_active_file", "total_inactive_file"),
    ),
}


def require_memory(needed_bytes: int, what: str, setting_to_lower: str) -> None:
    """Raise unless this process can allocate `needed_bytes`. `what` is the message's subject."""
    if needed_bytes <= ALWAYS_FITS:
        return
    available = available_memory()
    if needed_bytes > available:
        raise ZenvError(
            f"{what} would need about {in_units(needed_bytes)} of memory, and "
            f"{in_units(available)} is available: lower {setting_to_lower}"
        )


def available_memory() -> int:
    """Free bytes: the least that the machine, `ulimit` and cgroups (containers, jobs) allow."""
    import psutil

    free = psutil.virtual_memory().available
    if not psutil.WINDOWS:  # there psutil reads swap from counters that may be disabled
        free += psutil.swap_memory().free
    least = min([free, *_free_under_ulimits(), *_free_in_cgroups()])
    return max(0, least)


def in_units(size: int) -> str:
    """A number of bytes as text, in GiB or MiB."""
    if size >= 2**30:
        return f"{size / 2**30:,.1f} GiB"
    return f"{size / 2**20:,.0f} MiB"


def _free_under_ulimits() -> Iterator[int]:
    """Yield the bytes that are left under each limit on memory that `ulimit` has set."""
    import psutil

    if not hasattr(psutil, "RLIMIT_AS"):  # this system does not enforce them
        return
    process = psutil.Process()
    memory = process.memory_info()
    used_by_resource = {psutil.RLIMIT_AS: memory.vms, psutil.RLIMIT_DATA: memory.data}
    for resource, used in used_by_resource.items():
        soft_limit, _ = process.rlimit(resource)
        if soft_limit != psutil.RLIM_INFINITY:
            yield soft_limit - used


def _free_in_cgroups() -> Iterator[int]:
    """Yield the bytes that are left in this process's cgroup, and in each one above it."""
    if not _OWN_CGROUPS.exists():
        return
    for line in _OWN_CGROUPS.read_text().splitlines():
        _, controller, path = line.split(":", 2)
        if controller not in _NAMES_BY_CONTROLLER:
            continue
        own_group = Path(path.lstrip("/"))
        for group in (own_group, *own_group.parents):
            folder = _CGROUP_ROOT / controller / group
            with suppress(OSError, ValueError):  # not visible from here, or a limit of "max"
                yield _free_in_cgroup(folder, _NAMES_BY_CONTROLLER[controller])


def _free_in_cgroup(folder: Path, names: _CgroupNames) -> int:
    """One cgroup's limit, less its usage, plus its page cache; in bytes."""
    limit = int((folder / names.limit_file).read_text())
    usage = int((folder / names.usage_file).read_text())
    reclaimable = 0
    for line in (folder / "memory.stat").read_text().splitlines():
        counter, size = line.split()
        if counter in names.reclaimable_counters:
            reclaimable += int(size)
    return limit - usage + reclaimable
