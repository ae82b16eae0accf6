"""Tells regraft what is starting and how it ended, so that a process that dies is blamed on the right test."""

from __future__ import annotations

from math import inf
from types import FrameType
from typing import Any, Callable, NoReturn

from .channel import Channel, Json
from .failures import Failures
from .paths import RepoPaths
from .reaching import Reaching
from .sampling import Sampler
from .supervisor import Watchdog, now
from .tracing import Tracer

STARTUP, SESSION = "<startup>", "<session>"
# A traced test that has run this long goes on plainly, so that tracing does not make it look hung.
_TRACED_SECONDS = 5.0
# Once one test has hung, another that is found in the same function after this long is not waited for.
_SECOND_HANG_SECONDS = 1.0


class Reporter:
    def __init__(self, channel: Channel, watchdog: Watchdog, paths: RepoPaths, tracer: Tracer) -> None:
        self.channel, self.paths, self.tracer = channel, paths, tracer
        self.failures = Failures(paths)
        self.job: Json = {}
        self.sampler = Sampler(paths, {}, False)
        self.reaching = Reaching(paths)
        # Called before a process is given up in the middle of a test.
        self.tear_down: Callable[[], None] = lambda: None
        self._watchdog = watchdog
        self._subject: Json = {}
        watchdog.on_alarm = self._on_alarm

    def take_on(self, job: Json) -> None:
        self.job = job
        self._traces_until = now() + (job["trace_seconds"] or inf)
        self.failures.with_values = job["values"]
        self.sampler = Sampler(self.paths, job["sampled"], job["varies"])
        if job["notice"]:
            self.reaching.install()

    def begin(self, id: str = STARTUP, kind: str = "collection", file: str = "") -> None:
        cpu, wall = self._limit(id, kind)
        early_look = _SECOND_HANG_SECONDS if self.job["hung_in"] else None
        if self.job["trace"] and kind != "collection":
            early_look = early_look or min(_TRACED_SECONDS, cpu / 2)
        self._watchdog.arm(cpu, wall, early_look)
        self._subject = {"id": id, "kind": kind, "file": file}
        self.channel.send("began", **self._subject, **self.tracer.take())
        if self.job["trace"] and now() > self._traces_until and not self.tracer.is_retired:
            self.tracer.retire()
            self.channel.send("untraced")

    def _limit(self, id: str, kind: str) -> Any:
        if kind != "collection":
            return self.job["limits"].get(id, self.job["limit"])
        return self.job["startup"] if id == STARTUP else min(self.job["startup"], self.job["limit"])

    def end(self, status: str, failure: Json | None = None, **more: object) -> None:
        subject, self._subject = self._subject, {}
        if subject:  # Nothing gets two verdicts.
            result = {**subject, "status": status, "seconds": self._watchdog.elapsed(), "failure": failure}
            result.update(more, samples=self.sampler.take(), reached=self.reaching.so_far())
            self.channel.send("ended", result=result, **self.tracer.take())

    def abandon(self, status: str, failure: Json) -> NoReturn:
        """This process cannot be trusted with more tests. regraft starts another for the rest."""
        self.end(status, failure)
        if self.job["tidy"]:
            self.tear_down()
        self.channel.leave("abandoned")

    def abandon_for(self, status: str, error: BaseException) -> NoReturn:
        self.tracer.switch(False)
        self.abandon(status, self.failures.of_error(error))

    def _on_alarm(self, frame: FrameType | None, overdue: bool) -> None:
        if not self._subject:
            return
        with self.tracer.switched(False):
            if overdue or any(place in self.job["hung_in"] for place in self.failures.innermost(frame)):
                failure = self.failures.of_hang(frame, self._watchdog.elapsed(), waiting=self._watchdog.is_waiting())
                self.abandon("hung", failure)
        self.tracer.switch(False)
