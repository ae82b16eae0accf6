"""Forks a child for each request, and stops one that runs past its time."""

from __future__ import annotations

import faulthandler
import mmap
import os
from _signal import signal  # type: ignore[import-not-found]  # Its wrapper is slow in a new fork.
from contextlib import suppress
from signal import ITIMER_PROF, ITIMER_REAL, SIGALRM, SIGKILL, SIGPROF, setitimer
from time import CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, clock_gettime
from types import FrameType
from typing import Callable

from .channel import Channel, Json

_POLL_SECONDS = 0.05
# How long a child has to say where it hangs.
_GRACE_SECONDS = 1.0
# Even a busy machine gives a test that computes more of the CPU than this.
_IDLE_SHARE = 0.05


def now() -> float:
    """A clock that freezegun does not stop."""
    return clock_gettime(CLOCK_MONOTONIC)


class Watchdog:
    """The child counts its own CPU time. Its parent keeps the wall clock, for a child that sleeps or is stuck in C."""

    def __init__(self) -> None:
        self._deadline = memoryview(mmap.mmap(-1, 8)).cast("d")
        self._log = os.dup(2)
        self._started = self._allowed = self._used = 0.0
        self._child = 0
        self._killed = False
        # Called in the child, where it stands. The flag says whether its time is up, or this is only an early look.
        self.on_alarm: Callable[[FrameType | None, bool], None] = lambda frame, overdue: None
        signal(SIGPROF, self._alarm)
        faulthandler.register(SIGPROF, self._log, all_threads=False, chain=True)
        faulthandler.enable(self._log)

    def arm(self, cpu: float, wall: float, early_look: float | None = None) -> None:
        self._started, self._allowed = now(), cpu
        self._used = clock_gettime(CLOCK_PROCESS_CPUTIME_ID)
        self._deadline[0] = self._started + wall
        setitimer(ITIMER_PROF, min(cpu, early_look or cpu))

    def disarm(self) -> None:
        setitimer(ITIMER_PROF, 0)

    def elapsed(self) -> float:
        return now() - self._started

    def is_waiting(self) -> bool:
        return clock_gettime(CLOCK_PROCESS_CPUTIME_ID) - self._used < _IDLE_SHARE * self.elapsed()

    def _alarm(self, _: int, frame: FrameType | None) -> None:
        # Threads spend CPU time faster than the clock runs, so both must be up.
        left = self._allowed - self.elapsed()
        self.on_alarm(frame, left <= 0)
        setitimer(ITIMER_PROF, max(left, _POLL_SECONDS))

    def serve(self, channel: Channel, accept: Callable[[Json], bool] = lambda request: True) -> Json:
        """Returns only in a child, with its request."""
        tests_handler = signal(SIGALRM, self._look_at_child)
        while True:
            request = channel.receive()
            if not accept(request):
                channel.send("declined")
                continue
            self._deadline[0], self._killed = now() + request["startup"][1], False
            self._child = os.fork()
            if not self._child:
                os.setpgid(0, 0)
                signal(SIGALRM, tests_handler)
                channel.owner = os.getpid()
                return request
            code = self._wait()
            channel.send("exited", code=code, killed=self._killed)

    def _wait(self) -> int:
        setitimer(ITIMER_REAL, _POLL_SECONDS, _POLL_SECONDS)
        status = os.waitpid(self._child, 0)[1]
        setitimer(ITIMER_REAL, 0)
        with suppress(OSError):
            os.killpg(self._child, SIGKILL)
        return os.waitstatus_to_exitcode(status)

    def _look_at_child(self, *_: object) -> None:
        late = now() - self._deadline[0]
        if late > 0:
            self._killed = True
            with suppress(OSError):
                os.kill(self._child, SIGKILL if late > _GRACE_SECONDS else SIGPROF)
