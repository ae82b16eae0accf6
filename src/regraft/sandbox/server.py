"""One jailed probe, seen from outside."""

import os
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from regraft.sandbox.launcher import Launcher, Mode
from regraft.sandbox.messages import Event, Job
from regraft.sandbox.outcome import OutOfTime
from regraft.sandbox.workspace import Workspace

_decode = msgspec.json.Decoder(Event).decode
_LAST_EVENTS = ("exited", "ready", "declined", "gone")
_POLL_MILLISECONDS = 50
_LOG_BYTES = 1 << 15
# The probe keeps its own time. Past its longest limit and this much more, it is taken for dead.
_SLACK_SECONDS = 5.0


@dataclass
class Deadline:
    """On the clock of time.monotonic. Another thread may bring it forward."""

    at: float

    def check(self) -> None:
        if time.monotonic() > self.at:
            raise OutOfTime


class Server:
    def __init__(self, launcher: Launcher, workspace: Workspace, mode: Mode, faked: Sequence[str] = ()) -> None:
        self._backend, self._mask = launcher.backend, launcher.mask
        self._process = process = launcher.start(workspace, mode, faked)
        assert process.stdin and process.stdout and process.stderr
        self._pipes = (process.stdin, process.stdout, process.stderr)
        self._requests, self._replies, self._errors = (pipe.fileno() for pipe in self._pipes)
        self._poll = select.poll()
        for descriptor in (self._replies, self._errors):
            self._poll.register(descriptor, select.POLLIN)
        self._unread = b""
        # The end of what the last job wrote to standard error.
        self.log = b""
        self.alive = True

    def ask(self, job: Job, deadline: Deadline) -> Iterator[Event]:
        """The events of one process. If they are not read to the end, the server is closed."""
        self.log, finished = b"", False
        patience = max(wall for _, wall in (job.startup, job.limit, *job.limits.values())) + _SLACK_SECONDS
        try:
            self._send(msgspec.json.encode(job) + b"\n")
            while not finished:
                for event in self._receive(deadline, patience):
                    finished = event.event in _LAST_EVENTS
                    if event.event == "gone":
                        self.close()
                    yield event
        finally:
            if not finished:
                self.close()

    def wait_until_ready(self, job: Job, deadline: Deadline) -> bool:
        """A fork server starts on its first job. One that cannot serve is closed."""
        *_, last = self.ask(job, deadline)
        if last.event != "ready":
            self.close()
        return self.alive

    @property
    def last_words(self) -> str:
        return self._mask.text(self.log.decode(errors="replace").strip().rstrip(".").rpartition("\n")[2])

    def close(self) -> None:
        if self.alive:
            self.alive = False
            self._backend.stop(self._process)
            for pipe in self._pipes:
                pipe.close()

    def _send(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # Reading will find that it is gone.
            while data:
                data = data[os.write(self._requests, data) :]

    def _receive(self, deadline: Deadline, patience: float) -> list[Event]:
        silent_until = time.monotonic() + patience
        while True:
            ready = dict(self._poll.poll(_POLL_MILLISECONDS))
            deadline.check()
            if self._errors in ready:
                self._read_log()
            if self._replies in ready:
                data = os.read(self._replies, 1 << 16)
                return self._events(data) if data else [Event("gone")]
            if time.monotonic() > silent_until:
                return [Event("gone", killed=True)]

    def _read_log(self) -> None:
        if data := os.read(self._errors, 1 << 16):
            self.log = (self.log + data)[-_LOG_BYTES:]
        else:
            self._poll.unregister(self._errors)

    def _events(self, data: bytes) -> list[Event]:
        *lines, self._unread = (self._unread + data).split(b"\n")
        events = []
        for line in filter(None, lines):
            with suppress(msgspec.DecodeError):  # Its writer was killed in the middle of it.
                events.append(self._mask.event(_decode(line)))
        return events
