"""A script that runs a command, then ends all that it started: when it exits, when told to, or when regraft is gone.

It stays outside the jail, in a session of its own. It takes regraft's process id, Landlock rules, and the command.
"""

import ctypes
import errno
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

_PR_SET_CHILD_SUBREAPER = 36
_CAPABILITY_VERSION_3 = 0x20080522
# From this version on, Landlock itself keeps a process away from Unix sockets outside its folders.
_ABI_WITH_UNIX_SOCKETS = 9


def restrict_files(rules: dict[str, Any]) -> None:
    from landlockpy import AccessFS, AccessNet, Ruleset, Scope

    read = AccessFS.EXECUTE | AccessFS.READ_FILE | AccessFS.READ_DIR
    write = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    of_files = write | AccessFS.EXECUTE | AccessFS.IOCTL_DEV | AccessFS.RESOLVE_UNIX
    network = AccessNet.NONE if rules["network"] else None
    with Ruleset(handled_net=network, scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as ruleset:
        grants = [(path, read | AccessFS.RESOLVE_UNIX) for path in rules["readable"]]
        grants += [(path, read) for path in ("/proc", "/dev/random", "/dev/urandom")]
        grants += [(path, ruleset.handled_fs) for path in rules["writable"]]
        grants += [(path, write | AccessFS.IOCTL_DEV) for path in ("/dev/null", "/dev/zero", "/dev/full")]
        # multiprocessing keeps its locks there.
        grants += [("/dev/shm", write | AccessFS.MAKE_REG | AccessFS.REMOVE_FILE)]
        for path, access in grants:
            with suppress(FileNotFoundError, PermissionError):
                ruleset.allow_path(path, access if Path(path).is_dir() else access & of_files)
        ruleset.restrict()


def restrict_sockets() -> None:
    """Landlock knows only TCP and, lately, UDP. So no socket of any such family may be made at all."""
    from landlockpy import abi_version
    from seccompy import Action, ArgCmp, CmpOp, Filter

    calls = Filter(default=Action.ALLOW)
    if abi_version() >= _ABI_WITH_UNIX_SOCKETS:
        calls.allow("socket", args={0: socket.AF_UNIX})
    else:
        # One end of a datagram pair could still send to any address.
        calls.errno("socketpair", errno.EACCES, args=[ArgCmp(1, CmpOp.MASKED_EQ, socket.SOCK_DGRAM, mask=0xF)])
    calls.errno("socket", errno.EACCES)
    calls.errno("io_uring_setup", errno.ENOSYS)
    calls.load()


def confine(rules: dict[str, Any]) -> None:
    """Runs in the child, which never reaches its command if this fails."""
    try:
        if not rules["network"]:
            restrict_sockets()
        restrict_files(rules)  # After this, nothing more of regraft's can be imported.
        # Root keeps none of its powers.
        if ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()):
            raise OSError("cannot drop capabilities")
    except Exception as error:
        print(f"Landlock could not be applied ({error!r})", file=sys.stderr, flush=True)
        os._exit(1)


def end_descendants() -> None:
    import psutil

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


def keep(parent: int, rules: dict[str, Any] | None, command: list[str]) -> None:
    if sys.platform == "linux":
        # An orphan, even one that called setsid, becomes our child and not init's.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        child = subprocess.Popen(command, process_group=0, preexec_fn=partial(confine, rules) if rules else None)
        while os.getppid() == parent and child.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.2)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        end_descendants()


if __name__ == "__main__":
    keep(int(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3:])
