"""Of what a test reached for, the things that exist for the user and that the sandbox hides."""

import os
import shlex
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path

import psutil

from regraft.sandbox.outcome import Reach
from regraft.sandbox.variables import Variables

NEEDS_NETWORK = "A test needs the network or a service, which the sandbox blocks: start it, and pass --allow-network."
# Code looks at these only on its way to a folder of its own.
_PASSAGES = ("", ".cache", ".config", ".local", ".local/share", ".local/state")
_STAND_INS = ("/proc/", "/dev/")


@dataclass
class Hidden:
    repo: Path
    variables: Variables
    # The user's path for one that a test used, and whether tests can read a path of the user's.
    outside: Callable[[Path], Path | None]
    is_readable: Callable[[Path], bool]
    blocks_network: bool
    # With mounts, tests have a loopback of their own, and a file that is held back is not there at all.
    mounts: bool

    def secrets(self, reach: Reach) -> set[str]:
        """Code that reads every variable, or hands them to a child, may want any that the repo names."""
        wanted = {"variable": {reach.name}, "variables": self.variables.named}.get(reach.kind, set())
        return wanted & self.variables.secret

    def advice(self, reach: Reach) -> str:
        """What to allow. Empty if nothing is hidden."""
        if secrets := sorted(self.secrets(reach)):
            options = " ".join(f"--allow-env {shlex.quote(name)}" for name in secrets)
            return f"A test reads {', '.join(secrets)}, which the sandbox holds back as a secret: pass {options}."
        if path := self._path(reach):
            return f"A test needs {path}, which the sandbox hides: pass --allow-path {shlex.quote(str(path))}."
        return NEEDS_NETWORK if self.blocks_network and self._is_blocked(reach) else ""

    def _path(self, reach: Reach) -> Path | None:
        if reach.kind == "program":
            return self._program(reach.name)
        if reach.kind != "path" or reach.name.startswith(_STAND_INS):
            return None
        path = self.outside(Path(reach.name))
        if not path or not os.path.lexists(path) or (reach.found and (self.mounts or path != Path(reach.name))):
            return None
        is_passage = path in self.repo.parents or any(path == Path.home() / name for name in _PASSAGES)
        is_unreadable = not self.is_readable(path) or path != Path(reach.name)
        return path if is_unreadable and not is_passage else None

    def _program(self, name: str) -> Path | None:
        if Path(name).name == "git" and not (self.repo / ".git").exists():
            above = (folder / ".git" for folder in self.repo.parents)
            return next((path for path in above if path.exists() and not self.is_readable(path)), None)
        visible = os.pathsep.join(folder for folder in os.get_exec_path() if self.is_readable(Path(folder)))
        found = None if "/" in name or shutil.which(name, path=visible) else shutil.which(name)
        return Path(found).parent if found else None

    def _is_blocked(self, reach: Reach) -> bool:
        if reach.kind == "socket":
            return not self.mounts
        if reach.kind == "host":
            return not _is_local(reach.name)
        if reach.kind != "address":
            return False
        host, _, port = reach.name.rpartition(" ")
        return not _is_local(host) or port in self._listening

    @cached_property
    def _listening(self) -> set[str]:
        """The ports of the user's own servers, from the kernel's table. Nothing connects to them."""
        with suppress(psutil.Error):
            return {str(each.laddr[1]) for each in psutil.net_connections() if each.laddr and not each.raddr}
        return set()


def _is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host in ("", "localhost")
