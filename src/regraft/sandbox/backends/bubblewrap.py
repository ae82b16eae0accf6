"""Linux namespaces: a file system that holds only what is named, and a network and process table of its own."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from regraft.sandbox.backends.protocol import Jail

_APART = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
_DEVICES = ["--proc", "/proc", "--dev", "/dev"]


class Bubblewrap:
    name = "bubblewrap"
    mounts = True
    confines = True

    def __init__(self) -> None:
        self._program = shutil.which("bwrap") or ""

    def obstacle(self) -> str | None:
        if not self._program:
            return "bubblewrap is not installed (your system's package is named bubblewrap)"
        trial = [self._program, *_APART, "--ro-bind", "/", "/", *_DEVICES, self._program, "--version"]
        if subprocess.run(trial, capture_output=True).returncode:
            return "bubblewrap may not make namespaces here (allow unprivileged user namespaces)"
        return None

    def wrap(self, command: list[str], jail: Jail) -> list[str]:
        mounts = [("--ro-bind", path, path) for path in (*jail.readable, *jail.shared)]
        mounts += [("--bind", path, path) for path in (jail.home, *jail.writable)]
        mounts += [("--bind", jail.tmp, Path("/tmp")), ("--bind", jail.copy, jail.repo)]
        words = [self._program, *_APART, *_DEVICES, *["--share-net"] * jail.network]
        for option, source, place in sorted(mounts, key=lambda mount: len(mount[2].parts)):
            words += [option, str(source), str(place)]
        return [*words, "--remount-ro", "/", "--chdir", str(jail.repo), "--", *command]

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        # Its child is the namespace's init. The kernel ends every other process before it lets that one go.
        with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
            for init in psutil.Process(process.pid).children() if process.poll() is None else ():
                init.kill()
                process.wait(5)
        process.kill()
        process.wait()
