"""A workspace and the servers that run in it. One thread uses it at a time."""

import sys
from collections.abc import Sequence
from contextlib import closing

from msgspec.structs import replace

from regraft.sandbox.launcher import Launcher
from regraft.sandbox.messages import Job
from regraft.sandbox.server import Deadline, Server
from regraft.sandbox.transcript import OnFailure, Transcript
from regraft.sandbox.workspace import Files

# On macOS, system libraries do not survive a fork.
CAN_FORK = sys.platform == "linux"
_MOST_SERVERS = 4
# How often tests may disturb what their import wrote, before servers that have imported are given up.
_MOST_UPSETS = 2


class Worker:
    def __init__(self, launcher: Launcher, deadline: Deadline) -> None:
        self._launcher = launcher
        self._workspace = launcher.new_workspace(deadline.at)
        self._base: Files = {}
        self._variables = launcher.variables.asked
        self._imported: Server | None = None
        # By the test file that each collected, or None for all. The value is None where one cannot be had.
        self._collected: dict[str | None, Server | None] = {}
        self._upsets = 0

    def close(self) -> None:
        self._close_servers()
        self._workspace.close()

    def rest(self) -> None:
        """Gives back the memory of the servers that have collected."""
        self._close_collected()

    def run_fresh(
        self, files: Files, job: Job, deadline: Deadline, faked: Sequence[str] = (), on_failure: OnFailure | None = None
    ) -> Transcript:
        """In a process started for it. `faked` are variables to give a made-up value."""
        self._workspace.reset()
        if self._workspace.adopted:
            self._close_collected()
        transcript = self._transcript(job, on_failure)
        while not transcript.complete:
            self._lay(files)
            with closing(Server(self._launcher, self._workspace, "fresh", faked)) as server:
                transcript.follow(server, deadline)
        return transcript

    def run_imported(self, base: Files, files: Files, job: Job, deadline: Deadline) -> Transcript:
        """In a fork of a process that has imported pytest, and nothing of the repo."""
        self._rebase(base)
        transcript = self._transcript(job)
        while CAN_FORK and not transcript.complete:
            if not (self._imported and self._imported.alive):
                self._lay(base)
                self._imported = Server(self._launcher, self._workspace, "imported")
                if not self._imported.wait_until_ready(job, deadline):
                    return self.run_fresh(files, job, deadline)
            self._lay(files)
            transcript.follow(self._imported, deadline)
        return transcript if CAN_FORK and not transcript.declined else self.run_fresh(files, job, deadline)

    def run_swapped(self, base: Files, files: Files, job: Job, deadline: Deadline) -> Transcript | None:
        """In a fork of a process that has collected the tests. None where that would not be sound."""
        self._rebase(base)
        # A new file may change what an import that was already made would find.
        if not all(base.get(path) is not None or self._workspace.has_original(path) for path in job.changed):
            return None
        scopes = job.files
        scope = scopes.pop() if len(scopes) == 1 else None
        transcript = self._transcript(job)
        while not transcript.complete:
            self._reset()
            if not (server := self._collected_server(scope, job, deadline)):
                return None
            self._workspace.lay(files)
            transcript.follow(server, deadline)
        return None if transcript.declined else transcript

    def _collected_server(self, scope: str | None, job: Job, deadline: Deadline) -> Server | None:
        if not CAN_FORK or self._upsets >= _MOST_UPSETS:
            return None
        server = self._collected.get(scope)
        if scope not in self._collected or (server and not server.alive):
            if len(self._collected) >= _MOST_SERVERS and (oldest := self._collected.pop(next(iter(self._collected)))):
                oldest.close()
            self._workspace.lay(self._base)
            server = Server(self._launcher, self._workspace, "collected")
            startup = max(job.startup, job.limit)
            opening = replace(job, tests=(scope,) if scope else None, preludes={}, changed=(), startup=startup)
            server = server if server.wait_until_ready(opening, deadline) else None
            if server:
                self._workspace.adopt()
        self._collected.pop(scope, None)
        self._collected[scope] = server
        return server

    def _transcript(self, job: Job, on_failure: OnFailure | None = None) -> Transcript:
        return Transcript(job, self._launcher.root(self._workspace), on_failure)

    def _rebase(self, base: Files) -> None:
        variables = self._launcher.variables.asked
        if (base, variables) != (self._base, self._variables):
            self._close_servers()
            self._base, self._variables, self._upsets = base, variables, 0

    def _reset(self) -> None:
        if not self._workspace.reset():
            self._upsets += 1
            self._close_collected()

    def _lay(self, files: Files) -> None:
        self._reset()
        self._workspace.lay(files)

    def _close_collected(self) -> None:
        for server in filter(None, self._collected.values()):
            server.close()
        self._collected.clear()
        self._workspace.reset()
        self._workspace.disown()

    def _close_servers(self) -> None:
        if self._imported:
            self._imported.close()
        self._close_collected()
