"""Give up rights for good, and then become a bot's command: `confine.py RULES COMMAND...`.

Landlock confines files, signals and tracing. A seccomp filter refuses the system calls that it does
not govern. This runs as a script and imports nothing from zenv, to start quickly.
"""

import ctypes
import errno
import json
import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

LANDLOCK_VERSION = 6  # of Linux 6.12, the first to confine signals

_REFUSED_CALLS = {
    "any socket, also by way of io_uring": "socket io_uring_setup",
    "changing the mode, owner, times or attributes of a file": """
        chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat
        setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr""",
    "watching files": "inotify_add_watch fanotify_init",
    "the user's keys": "add_key keyctl request_key",
    "memory and queues that processes share": """
        shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl
        mq_open mq_unlink""",
    "the priority of a user's processes": "setpriority ioprio_set",
    "regaining rights, or looking into the kernel": "unshare setns bpf perf_event_open syslog",
}
_NEWER_REFUSED_CALLS = {
    "fchmodat2": 452,
    "setxattrat": 463,
    "removexattrat": 466,
    "file_setattr": 469,
}
"""By number, which is the same on every processor, since libseccomp may not know their names."""
_CALLS_ON_A_PROCESS = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"
"""Their first argument is a process's id, or 0 for the caller."""

_SOCKET_TYPE_BITS = 0xF
_CAPABILITY_VERSION_3 = 0x20080522


def restrict_files(
    readable: Sequence[str], listable: Sequence[str], writable: Sequence[str]
) -> None:
    from py_landlock import AccessFs, Landlock

    landlock = Landlock()
    if landlock.abi_version < LANDLOCK_VERSION:
        raise OSError("that needs the Landlock of Linux 6.12 or later")
    # A rule holds for one inode, and /proc makes a new one unless the folder is kept open.
    os.set_inheritable(os.open("/proc/self", os.O_PATH), True)

    read = AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE
    write = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV)
    of_a_file = AccessFs.READ_FILE | AccessFs.EXECUTE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
    rules = [([*readable, "/proc/self"], read), (listable, AccessFs.READ_DIR), (writable, write)]
    for paths, access in rules:
        for path in filter(os.path.exists, paths):
            landlock.add_path_rule(
                path, access=access if Path(path).is_dir() else access & of_a_file
            )
    landlock.apply()


def restrict_calls() -> None:
    import pyseccomp

    refuse = pyseccomp.ERRNO(errno.EACCES)
    calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in " ".join(_REFUSED_CALLS.values()).split():
        calls.add_rule(refuse, name)
    for number in _NEWER_REFUSED_CALLS.values():
        calls.add_rule(refuse, number)
    for name in _CALLS_ON_A_PROCESS.split():
        calls.add_rule(refuse, name, pyseccomp.Arg(0, pyseccomp.NE, 0))
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):  # unlike a stream, these can send elsewhere
        is_of_kind = pyseccomp.Arg(1, pyseccomp.MASKED_EQ, _SOCKET_TYPE_BITS, kind)
        calls.add_rule(refuse, "socketpair", is_of_kind)
    calls.load()


def drop_capabilities() -> None:
    """Give up root's powers, if the organiser has them."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    empty_sets = (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, empty_sets):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")


def main(rules: str, *command: str) -> None:
    """With no command, this only shows whether the system can confine."""
    try:
        restrict_calls()  # first, since finding libseccomp runs other programs
        restrict_files(**json.loads(rules))
        drop_capabilities()
        if command:
            os.execv(command[0], command)
    except Exception as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
