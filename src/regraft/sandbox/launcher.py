"""All that one session's workers have in common: the snapshot, the probe, and how a jailed process is started."""

import shlex
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Literal

import msgspec

from regraft.errors import RegraftError
from regraft.sandbox.access import Access
from regraft.sandbox.backends.protocol import Backend, Jail
from regraft.sandbox.bytecode import copy_bytecode
from regraft.sandbox.describing import describe
from regraft.sandbox.hidden import Hidden
from regraft.sandbox.layout import layout_of
from regraft.sandbox.lending import lend_pytest
from regraft.sandbox.masking import mask_for
from regraft.sandbox.policy import Policy
from regraft.sandbox.snapshot import Snapshot
from regraft.sandbox.variables import Variables
from regraft.sandbox.workspace import Workspace

Mode = Literal["fresh", "imported", "collected"]
_START = "import sys; sys.path[0] = sys.argv.pop(1); from _regraft_probe.main import main; del sys.path[0]; main()"


class Launcher:
    def __init__(
        self,
        repo: Path,
        python: Path,
        pytest_args: Sequence[str],
        policy: Policy,
        backend: Backend,
        folder: Path,
        deadline: float,
        command: str,
    ) -> None:
        self.backend, self.policy, self.python = backend, policy, python
        self._given_repo, self._repo = repo.absolute(), repo.resolve()
        self._pytest_args, self._folder, self._command = pytest_args, folder, command
        self._tools = folder / "tools"
        self._interpreter = describe(python, self._repo, self._install_probe(), backend, folder / "describing")
        self._lent = self._tools / "lent"
        self.lends_pytest = not self._interpreter.has_pytest
        lent = lend_pytest(self._interpreter, self._lent) if self.lends_pytest else []
        self._access = Access(self._repo, self._interpreter, policy, lent)
        self.snapshot = Snapshot(
            self._repo, folder / "snapshot", backend, self._interpreter.site_folders, folder.parent, deadline
        )
        for path in sorted(self._access.allowed):
            self.snapshot.link(path)
        self.layout = layout_of(self.snapshot, pytest_args, has_pytest=not lent)
        code = "\n".join(self.snapshot.code.values())
        self.variables = Variables(policy.variables, code)
        allowed_files = [inner for path in self._access.allowed for inner in (path, path / ".env")]
        self.mask = mask_for([*self.snapshot.paths, *allowed_files], policy.variables, code)
        self.hidden = Hidden(
            self._repo,
            self.variables,
            outside=self._outside,
            is_readable=self._access.reaches,
            blocks_network=backend.confines and not policy.network,
            mounts=backend.mounts,
        )
        lacks_bytecode = self._interpreter.lacks_bytecode([*self._interpreter.site_folders, self._lent])
        self._bytecode = folder / "bytecode" if lacks_bytecode else None
        if self._bytecode:
            self._bytecode.mkdir()
        self._first_workspace: Workspace | None = None
        self._numbers = count()
        # bubblewrap dies with the thread that started it, so one thread starts them all.
        self._starter = ThreadPoolExecutor(1, "regraft-starter")

    def close(self) -> None:
        self._starter.shutdown()

    def _outside(self, path: Path) -> Path | None:
        """The user's own path, for one in a workspace's home or beside its copy. None for the rest of the sandbox."""
        if not path.is_relative_to(self._folder):
            return None if path in self._folder.parents else path
        _, part, *rest = *path.relative_to(self._folder).parts, "", ""
        real = {"home": Path.home(), "copy": self._repo.parent}.get(part)
        return real.joinpath(*rest) if real else None

    def _install_probe(self) -> Path:
        probe = self._tools / "_regraft_probe"
        shutil.copytree(Path(__file__).with_name("probe"), probe, ignore=shutil.ignore_patterns("__pycache__"))
        (self._tools / "site").mkdir()
        (probe / "redirect.py").rename(self._tools / "site/sitecustomize.py")
        # A command says `python`, whatever the interpreter is called.
        (self._tools / "bin").mkdir()
        for name in ("python", "python3"):
            (self._tools / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(self.python))} "$@"\n')
            (self._tools / "bin" / name).chmod(0o755)
        return probe

    def _make_mount_points(self, home: Path) -> None:
        """Those under /tmp lie in the workspace's own tmp, where a reset must find them expected."""
        for path in (*self._access.readable, self._repo, self._tools, home, self._bytecode or self._tools):
            if Path("/tmp") in path.parents and self._repo not in path.parents:
                point = self.snapshot.folder / path.relative_to("/")
                point.parent.mkdir(parents=True, exist_ok=True)
                point.touch() if path.is_file() else point.mkdir(exist_ok=True)

    def root(self, workspace: Workspace) -> Path:
        """Where the tests see the copy."""
        return self._repo if self.backend.mounts else workspace.copy

    def new_workspace(self, deadline: float) -> Workspace:
        folder = self._folder / str(next(self._numbers))
        if self.backend.mounts:
            self._make_mount_points(folder / "home")
        try:
            workspace = Workspace(self.snapshot, folder, deadline)
        except OSError as error:
            raise RegraftError(f"The repo could not be copied to {folder}; see that its disk has room.") from error
        donors = [self._repo, *([self._first_workspace.copy] if self._first_workspace else [])]
        for place in (code.relative_to(self._repo) for code in self.snapshot.code_folders):
            for donor in donors:
                copy_bytecode(
                    donor / place, workspace.copy / place, self._interpreter.tag, self.root(workspace) / place
                )
        self._first_workspace = self._first_workspace or workspace
        self._settings(workspace).write_bytes(msgspec.json.encode(self._probe_settings(self.root(workspace))))
        return workspace

    def _settings(self, workspace: Workspace) -> Path:
        return self._tools / f"{workspace.folder.name}.json"

    def _probe_settings(self, root: Path) -> dict[str, object]:
        return {
            "arguments": [self._in_copy(argument, root) for argument in self._pytest_args],
            "repo": str(self._repo),
            "memory_mb": self.policy.memory_mb,
            "environments": [str(folder.relative_to(self._repo)) for folder in self.snapshot.environments],
            "links": self.snapshot.links,
            "plain_data": [str(root / path.relative_to(self._repo)) for path in self.snapshot.plain_data],
            "tools": str(self._tools),
            "command": self._command,
            "layout": self.layout,
        }

    def _in_copy(self, argument: str, root: Path) -> str:
        """An argument that names the repo by its absolute path is made to name the copy."""
        for name in (str(self._repo), str(self._given_repo)):
            before, found, after = argument.partition(name)
            if found and after[:1] in ("", "/") and (not before or before[-1] == "=" or before.startswith("-")):
                return f"{before}{root}{after}"
        return argument

    def start(self, workspace: Workspace, mode: Mode, faked: Sequence[str] = ()) -> subprocess.Popen[bytes]:
        jail = self._jail(workspace)
        variables = self.variables.values() | dict.fromkeys(faked, "made-up")
        variables |= self._access.environment(self.root(workspace), self._tools / "site")
        variables |= {"HOME": str(jail.home), "TMPDIR": "/tmp" if self.backend.mounts else str(jail.tmp)}
        if self._bytecode:
            variables["PYTHONPYCACHEPREFIX"] = str(self._bytecode)
        probe = [self._interpreter.executable, "-c", _START, str(self._tools), str(self._settings(workspace)), mode]
        command, pipe = self.backend.wrap(probe, jail), subprocess.PIPE

        def start() -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                command, 0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=jail.copy, env=variables, start_new_session=True
            )

        return self._starter.submit(start).result()

    def _jail(self, workspace: Workspace) -> Jail:
        covered = self._repo if self.backend.mounts else None
        readable = [path for path in self._access.readable if covered not in (path, *path.parents)]
        return Jail(
            repo=self._repo,
            copy=workspace.copy,
            home=workspace.folder / "home",
            tmp=workspace.folder / "tmp",
            writable=(self._bytecode,) if self._bytecode else (),
            readable=(*readable, self._tools, *([] if self.backend.mounts else [workspace.copy.parent])),
            shared=tuple(self.snapshot.shared),
            network=self.policy.network,
        )
