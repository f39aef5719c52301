"""Refusing a size that cannot fit in memory, before any time is spent on it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from zenv.errors import ZenvError

ALWAYS_FITS = 32 << 20  # bytes; querying the system takes longer than allocating these

_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For cgroup v2 and v1, by controller: the limit's file, the usage's file, and reclaimable counters.
_CGROUP_NAMES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def require_memory(needed_bytes: int, what: str, setting_to_lower: str) -> None:
    """Raise unless this process can allocate `needed_bytes`. `what` is the message's subject."""
    if needed_bytes > ALWAYS_FITS and needed_bytes > (available := available_memory()):
        raise ZenvError(
            f"{what} would need about {in_units(needed_bytes)} of memory, and "
            f"{in_units(available)} is available: lower {setting_to_lower}"
        )


def available_memory() -> int:
    """Free bytes: the least that the machine, `ulimit` and cgroups (containers, jobs) allow."""
    import psutil

    # On Windows psutil reads swap from performance counters, which may be disabled.
    free = psutil.virtual_memory().available + (0 if psutil.WINDOWS else psutil.swap_memory().free)
    return max(0, min([free, *_room_under_ulimits(), *_room_in_cgroups()]))


def in_units(size: int) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.0f} MiB"


def _room_under_ulimits() -> Iterator[int]:
    import psutil

    if hasattr(psutil, "RLIMIT_AS"):  # the systems that enforce these
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken


def _room_in_cgroups() -> Iterator[int]:
    """Yield limit - usage + reclaimable page cache, for our cgroup and for each one above it."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller not in _CGROUP_NAMES:
            continue
        *files, reclaimable = _CGROUP_NAMES[controller]
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = _CGROUP_ROOT / controller / group
            with suppress(OSError, ValueError):  # not visible from here, or a limit of "max"
                limit, usage = (int((folder / name).read_text()) for name in files)
                figures = map(str.split, (folder / "memory.stat").read_text().splitlines())
                yield limit - usage + sum(int(n) for name, n in figures if name in reclaimable)
