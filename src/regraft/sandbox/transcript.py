"""What became of one job, over as many processes as it took. Only a test that the probe saw pass has passed."""

import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from regraft.errors import RegraftError
from regraft.sandbox.deaths import failure_of_death
from regraft.sandbox.messages import Event, Job
from regraft.sandbox.outcome import STARTUP, Call, Failure, Lines, TestResult, Trace
from regraft.sandbox.server import Deadline, Server

# Is given the id of each test that fails once tracing has stopped, while the rest still run.
OnFailure = Callable[[str], None]
_NOT_RUN = Failure("NotRun", "pytest did not collect this test")


class Transcript:
    def __init__(self, job: Job, root: Path, on_failure: OnFailure | None = None) -> None:
        self._job, self._root, self._on_failure = job, root, on_failure
        self._is_untraced = False
        # Collectors that failed or were skipped, and what stands for each test, in the order run.
        self.collectors: dict[str, TestResult] = {}
        self.tests: list[TestResult] = []
        self.watched: list[Call] = []
        self.configuration = Event("configured")
        self.declined = False
        self.answer = ""
        self.invalid: Failure | None = None
        self._lines: dict[str, Lines] = {}
        self._turns: dict[str, Lines] = {}
        self._import_lines: dict[str, set[int]] = {}
        self._calls: set[tuple[str, int, str, int]] = set()
        self._import_calls: set[tuple[str, int, str, int]] = set()
        self._current: Event | None = None
        self._since = 0.0
        self._finished = self._began = False
        self._count: int | None = None

    @property
    def complete(self) -> bool:
        cannot_start = STARTUP in self.collectors
        return self._finished or self._stopped or cannot_start or self.declined or len(self.tests) == self._count

    @property
    def _stopped(self) -> bool:
        return any(result.status != "passed" for result in self.tests[: self._job.required])

    @property
    def trace(self) -> Trace:
        import_lines = {file: tuple(sorted(lines)) for file, lines in self._import_lines.items()}
        calls, import_calls = tuple(sorted(self._calls)), tuple(sorted(self._import_calls))
        return Trace(self._lines, import_lines, calls, self._turns, import_calls, self._is_untraced)

    def follow(self, server: Server, deadline: Deadline) -> None:
        """Has the server do what is left of the job, until that is done or its process dies."""
        self._current, self._began = None, False
        progress = len(self.tests) + len(self.collectors)
        for event in server.ask(self._rest(), deadline):
            if not self._finished:
                self._note_trace(event)
                self._note(event)
        if self.complete or (len(self.tests) + len(self.collectors) > progress and not self._current):
            return
        if not self._began:
            reason = server.last_words or "no reason was given"
            raise RegraftError(f"The tests could not be started in the sandbox: {reason}.")
        subject = self._current or Event("began", STARTUP, "collection")
        failure, seconds = failure_of_death(event, server.log, self._root), time.monotonic() - self._since
        status = "hung" if event.killed else "crashed"
        self._add(TestResult(subject.id, status, seconds, subject.kind, subject.file, failure))  # type: ignore[arg-type]

    def answers(self) -> list[TestResult]:
        """One result for each test that was asked for, up to the first required one that did not pass."""
        results = list(self.tests)
        for id in () if self._stopped else (self._job.tests or ())[len(results) :]:
            results.append(self._absent(id))
            if len(results) <= self._job.required:
                break
        return results

    def _rest(self) -> Job:
        if not self.tests and not self.collectors:
            return self._job
        hangs = (r.failure for r in (*self.tests, *self.collectors.values()) if r.status == "hung" and r.failure)
        stacks = ([frame for frame in failure.frames if frame.in_repo] for failure in hangs)
        hung_in = tuple({(frames[-1].file, frames[-1].function) for frames in stacks if frames})
        rest = replace(self._job, done=len(self.tests), uncollectable=tuple(self.collectors), hung_in=hung_in)
        return replace(rest, trace=False) if self._is_untraced else rest

    def _note(self, event: Event) -> None:
        match event.event:
            case "began":
                self._current, self._since, self._began = event, time.monotonic(), True
            case "ended" if event.result:
                self._add(event.result)
            case "configured":
                self.configuration = event
            case "collected":
                self._count, self._current, self._began = event.count, None, True
            case "absent":
                collects = TestResult(event.id, "passed", kind="collection", file=event.id.partition("::")[0])
                self.tests.append(collects if event.collects else self._absent(event.id))
            case "finished" | "invalid" | "answered":
                self._finished, self.invalid, self.answer = True, event.failure, event.answer
            case "declined":
                self.declined = True
            case "refused" if any(result.failing for result in self.collectors.values()):
                self._finished = True  # An argument names a test in a file that could not be collected.
            case "refused":
                raise RegraftError(event.reason)

    def _add(self, result: TestResult) -> None:
        self._current = None
        if result.kind == "collection":
            self.collectors[result.id] = result
        else:
            self.tests.append(result)
        if self._on_failure and self._is_untraced and result.status == "failed":
            self._on_failure(result.id)

    def _absent(self, id: str) -> TestResult:
        """A test that did not run shares the fate of whatever should have collected it."""
        if id in self.collectors:
            return self.collectors[id]
        file = id.partition("::")[0]
        for other, result in self.collectors.items():
            if other in (STARTUP, ".") or id.startswith((f"{other}::", f"{other.removesuffix('/__init__.py')}/")):
                return TestResult(
                    id, result.status, kind="test" if "::" in id else "collection", file=file, failure=result.failure
                )
        return TestResult(id, "failed", file=file, failure=_NOT_RUN)

    def _note_trace(self, event: Event) -> None:
        self._is_untraced |= event.event == "untraced"
        self._calls.update(event.calls)
        self._import_calls.update(event.import_calls)
        if event.result and (self._job.trace or event.lines) and not self._is_untraced:
            self._lines[event.result.id] = event.lines
        if event.result and event.turns:
            self._turns[event.result.id] = event.turns
        if event.result:
            self.watched += event.watched
        if not event.result or event.result.kind == "collection":
            for file, lines in event.lines.items():
                self._import_lines.setdefault(file, set()).update(lines)
