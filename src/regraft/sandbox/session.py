"""The sandbox as the rest of regraft sees it."""

import os
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import reduce
from itertools import islice
from math import inf
from operator import or_
from pathlib import Path
from typing import Self
from weakref import WeakValueDictionary

from msgspec.structs import replace

from regraft.errors import RegraftError
from regraft.sandbox.isolation import choose_backend
from regraft.sandbox.launcher import Launcher
from regraft.sandbox.limits import Limits
from regraft.sandbox.messages import Job
from regraft.sandbox.outcome import Call, Outcome, OutOfTime, TestResult
from regraft.sandbox.policy import Policy
from regraft.sandbox.quoting import Quoter
from regraft.sandbox.scratch import scratch_folder, sweep
from regraft.sandbox.server import Deadline
from regraft.sandbox.transcript import OnFailure, Transcript
from regraft.sandbox.trial import Trial, Trials
from regraft.sandbox.worker import Worker
from regraft.sandbox.workspace import Files

__all__ = ["Files", "OutOfTime", "Sandbox", "Trial", "sweep"]

# Each worker holds a copy of the repo and a few interpreters.
_MOST_WORKERS = 8
# A trial that nobody waits for may still end by itself, which spares its server a restart.
_ABANDONED_SECONDS = 0.5
# Enough to import every module of a large library.
_INQUIRY_SECONDS = 40.0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Sandbox:
    """Runs a repo's tests on copies of it. `files` are laid over the copy. Past a `deadline`, on the clock of
    time.monotonic, OutOfTime is raised. Several threads may use it at once.
    """

    def __init__(
        self,
        repo: Path,
        python: Path,
        pytest_args: Sequence[str],
        policy: Policy,
        scratch: Path,
        deadline: float = inf,
        command: str = "",
    ) -> None:
        if not repo.is_dir():
            raise RegraftError(f"{repo} is not a folder.")
        backend = choose_backend(policy)
        self.backend = backend.name
        self.fresh_runs = self.trials = 0
        # With the network open, tests share the user's services, and so must take turns.
        self.lanes = 1 if policy.network else min(_cores(), _MOST_WORKERS)
        self._most_workers = 1 if policy.network else max(self.lanes, 2)
        self._lock = threading.Condition()
        self._closed = False
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._deadlines: WeakValueDictionary[int, Deadline] = WeakValueDictionary()
        self._last_limits: tuple[Outcome, Limits] | None = None
        with ExitStack() as stack:
            try:
                sweep(scratch)
                folder = stack.enter_context(scratch_folder(scratch))
                self._launcher = Launcher(repo, python, pytest_args, policy, backend, folder, deadline, command)
            except OSError as error:
                raise RegraftError(f"The repo could not be copied to {scratch}: {error.strerror or error}.") from error
            stack.callback(self._launcher.close)
            stack.callback(self._close_workers)
            self._cleanup = stack.pop_all()
        self.hidden, self.lends_pytest = self._launcher.hidden, self._launcher.lends_pytest
        self._quoter = Quoter(self._launcher.snapshot.folder / self._launcher.snapshot.place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def run(
        self,
        files: Files,
        *,
        tests: Sequence[str] | None = None,
        trace: bool = False,
        trace_seconds: float | None = None,
        on_failure: OnFailure | None = None,
        calls: bool = False,
        catches: bool = False,
        notice: bool = False,
        faked: Sequence[str] = (),
        coverage: bool = False,
        known: Outcome | None = None,
        deadline: float = inf,
    ) -> Outcome:
        """In a fresh process, on files. Each of `tests` gets a result, and they run in the order given.

        With `notice`, results say what the code reached for. `faked` variables get a made-up value.
        """
        limits = self._limits(known)
        job = Job(
            tests=None if tests is None else tuple(dict.fromkeys(tests)),
            startup=limits.startup,
            limit=limits.unknown,
            limits=limits.fresh(),
            trace=trace or calls,
            trace_seconds=trace_seconds,
            calls=calls,
            catches=catches,
            known_ids=limits.known_ids(tests),
            notice=notice,
            coverage=coverage,
        )
        until, started = self._deadline(deadline), time.monotonic()
        shares = self.lanes if self._launcher.layout.is_parallel and tests is None and not coverage else 1

        def run_share(share: int) -> Transcript:
            with self._worker(until) as worker:
                return worker.run_fresh(files, replace(job, share=(share, shares)), until, faked, on_failure)

        with ThreadPoolExecutor(shares, "regraft-share") as pool:
            others = [pool.submit(run_share, share) for share in range(1, shares)]
            try:
                transcripts = [run_share(0), *(other.result() for other in others)]
            finally:
                until.at = -inf  # After an interrupt, the other shares are not waited for.
        seconds, transcript = time.monotonic() - started, transcripts[0]
        with self._lock:
            self.fresh_runs += 1
        results = {result.id: result for each in transcripts for result in (*each.collectors.values(), *each.answers())}
        if not results and tests is None:
            raise RegraftError(
                "There are no tests here; run where they are, name them after --, or give a crashing --command."
            )
        return Outcome(
            tuple(self._quoter.result(result, files) for result in results.values()),
            seconds,
            reduce(or_, (each.trace for each in transcripts)),
            test_paths=transcript.configuration.test_paths,
            test_patterns=transcript.configuration.test_patterns,
            measures_coverage=transcript.configuration.measures_coverage,
            variables=tuple(sorted(self._launcher.variables.asked)),
        )

    def rest(self) -> None:
        """Before a long run, which needs the memory more than the idle servers do."""
        with self._lock:
            for worker in self._idle:
                worker.rest()

    def can_change(self, path: str) -> bool:
        """Large files and folders of data are read where they lie."""
        snapshot = self._launcher.snapshot
        return not any((snapshot.repo / path).is_relative_to(shared) for shared in snapshot.shared)

    def masked(self, text: str) -> str:
        return self._launcher.mask.text(text)

    def let_through(self, variables: Iterable[str]) -> bool:
        """Those that are harmless, from now on. Whether that changes anything."""
        return self._launcher.variables.let_through(variables)

    def watch(
        self,
        files: Files,
        test: str,
        file: str,
        first_line: int,
        last_line: int,
        *,
        known: Outcome,
        deadline: float = inf,
    ) -> tuple[Call, ...]:
        """The last calls that a test makes of the function at those lines, in order."""
        limits = self._limits(known)
        job = Job(
            tests=(test,),
            startup=limits.startup,
            limit=limits.unknown,
            limits={id: (cpu + 1, wall + 1) for id, (cpu, wall) in limits.candidate([test]).items()},
            hurried=True,
            values=False,
            watch=(file, first_line, last_line),
            tidy=self._launcher.policy.network,
            preludes=limits.preludes([test]),
            known_ids=limits.known_ids([test]),
        )
        until = self._deadline(deadline)
        with self._worker(until) as worker:
            return tuple(worker.run_imported(dict(files), files, job, until).watched)

    def inquire(self, files: Files, kind: str, subjects: Sequence[str], *, deadline: float = inf) -> str:
        """The interpreter's answers, as a list in JSON. Empty if it crashed or hung over them."""
        limit = (_INQUIRY_SECONDS, _INQUIRY_SECONDS)
        job = Job(tests=(), startup=limit, limit=limit, hurried=True, inquiry=(kind, tuple(subjects)))
        until = self._deadline(deadline)
        with self._worker(until) as worker:
            return worker.run_imported(dict(files), files, job, until).answer

    def try_each(
        self, base: Files, known: Outcome, trials: Iterable[Trial], *, deadline: float = inf
    ) -> Generator[tuple[TestResult, ...], None, None]:
        """Results in the order of the trials, which are pulled a few ahead. Servers last while `base` is the same."""
        base, until, waiting = dict(base), self._deadline(deadline), iter(trials)
        limits = self._limits(known)
        runner = Trials(base, limits, until, self._launcher.policy)
        # Each lane collects the tests for itself, which for a large suite costs more time and memory than it saves.
        lanes = 1 if limits.is_slow_to_collect else self.lanes

        def attempt(trial: Trial) -> tuple[TestResult, ...]:
            until.check()
            with self._worker(until) as worker:
                results = runner.run(worker, trial)
            files = {**base, **trial.files}
            return tuple(self._quoter.result(result, files) for result in results)

        pool = ThreadPoolExecutor(lanes, "regraft-trial")
        ahead: deque[Future[tuple[TestResult, ...]]] = deque()
        try:
            while True:
                ahead.extend(pool.submit(attempt, trial) for trial in islice(waiting, 2 * lanes - len(ahead)))
                if not ahead:
                    return
                results = ahead.popleft().result()
                with self._lock:
                    self.trials += 1
                yield results
        finally:
            until.at = min(until.at, time.monotonic() + _ABANDONED_SECONDS)
            pool.shutdown(wait=False, cancel_futures=True)

    def _limits(self, known: Outcome | None) -> Limits:
        last = self._last_limits
        if last and last[0] is known:
            return last[1]
        limits = Limits(self._launcher.policy.test_seconds, known)
        if known:
            self.let_through(known.variables)
            self._last_limits = (known, limits)
        return limits

    def _deadline(self, at: float) -> Deadline:
        deadline = Deadline(at)
        deadline.check()
        with self._lock:
            self._deadlines[id(deadline)] = deadline
        return deadline

    @contextmanager
    def _worker(self, deadline: Deadline) -> Iterator[Worker]:
        with self._lock:
            self._lock.wait_for(lambda: self._closed or self._idle or len(self._workers) < self._most_workers)
            if self._closed:
                raise OutOfTime
            if not self._idle:
                self._workers.append(Worker(self._launcher, deadline))
                self._idle.append(self._workers[-1])
            worker = self._idle.pop()
        try:
            yield worker
        finally:
            with self._lock:
                self._idle.append(worker)
                self._lock.notify_all()

    def _close_workers(self) -> None:
        with self._lock:
            self._closed = True
            for deadline in self._deadlines.values():
                deadline.at = -inf
            self._lock.wait_for(lambda: len(self._idle) == len(self._workers))
        for worker in self._workers:
            worker.close()
