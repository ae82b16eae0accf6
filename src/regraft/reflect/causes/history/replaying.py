"""Today's failing tests, run on earlier versions of the code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from regraft.asg.graph import Graph
from regraft.asg.source import Source
from regraft.errors import RegraftError
from regraft.reflect.causes.history.bisecting import Verdict
from regraft.reflect.causes.history.pieces import is_code, outline_of
from regraft.reflect.causes.history.repository import Checkin, Repository
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome, TestResult
from regraft.sandbox.session import Files, Sandbox, Trial
from regraft.sandbox.snapshot import TEST_CONFIGURATION


@dataclass(frozen=True)
class Replay:
    # Those that are not as on disk.
    files: Files
    passed: tuple[str, ...] = ()
    # Those that fail as they do today.
    alike: tuple[str, ...] = ()

    def verdict(self, test: str | None = None) -> Verdict:
        """Of one test, or of whichever does best."""
        if test in self.passed or (test is None and self.passed):
            return "passes"
        return "fails" if test in self.alike or (test is None and self.alike) else "unlike"


class Replayer:
    """`graph` and `outcome` are of the repo with `repaired` laid over it."""

    def __init__(
        self,
        repository: Repository,
        sandbox: Sandbox,
        graph: Graph,
        repaired: Files,
        outcome: Outcome,
        tests: Sequence[str],
    ) -> None:
        self.repository, self.sandbox, self.graph, self.repaired = repository, sandbox, graph, repaired
        self.outcome, self.protected, self.tests = outcome, Protected(graph, outcome), tuple(tests)
        self._today = {result.id: result for result in outcome.failing}
        self._runs: dict[frozenset[tuple[str, bytes | None]], tuple[TestResult, ...]] = {}
        self._replays: dict[tuple[Checkin, tuple[str, ...]], Replay] = {}

    def replay(self, checkin: Checkin, deadline: float, absent: Sequence[str] = ()) -> Replay:
        """With today's tests. If those cannot run there, with its own, for the tests that read the same today."""
        if (key := (checkin, tuple(absent))) not in self._replays:
            files = self._files(checkin) | dict.fromkeys(absent)
            replay = self._run(self.with_tests_of(files, self.repaired), self.tests, deadline)
            if replay.verdict() == "unlike" and (same := [test for test in self.tests if self._is_same(test, files)]):
                replay = self._run(files, same, deadline)
            self._replays[key] = replay
        return self._replays[key]

    def code_at(self, checkin: Checkin, tests_from: Files) -> dict[str, bytes | None]:
        return self.with_tests_of(self._files(checkin), tests_from)

    def with_tests_of(self, code: Files, tests: Files) -> dict[str, bytes | None]:
        own = {path: data for path, data in code.items() if path not in self.protected}
        return own | {path: data for path, data in tests.items() if path in self.protected}

    def source(self, files: Files, path: str) -> Source:
        return Source.of(path, files[path] if path in files else self.repository.on_disk(path))

    def first_passing(self, base: Files, choices: Sequence[Files], tests: Sequence[str], deadline: float) -> int | None:
        trials = (Trial(files, tuple(tests)) for files in choices)
        for index, results in enumerate(self.sandbox.try_each(base, self.outcome, trials, deadline=deadline)):
            if all(result.status == "passed" for result in results):
                return index
        return None

    def _files(self, checkin: Checkin) -> dict[str, bytes | None]:
        files = self.repository.files(checkin).items()
        return {path: data for path, data in files if path not in TEST_CONFIGURATION and self.sandbox.can_change(path)}

    def _run(self, files: Files, tests: Sequence[str], deadline: float) -> Replay:
        if files == self.repaired:
            return Replay(files, alike=self.tests)
        results = [result for result in self._results(files, deadline) if result.id in tests]
        passed = _passed(results)
        if passed:
            # One that needs the rest of the suite in order to fail passes here at any version.
            regardless = _passed(self._results(self.repaired, deadline))
            passed = tuple(test for test in passed if test not in regardless)
        return Replay(files, passed, tuple(each.id for each in results if _how(each) == _how(self._today[each.id])))

    def _results(self, files: Files, deadline: float) -> tuple[TestResult, ...]:
        if (key := frozenset(files.items())) not in self._runs:
            unrepaired = {path: self.repository.on_disk(path) for path in self.repaired}
            trial = Trial({**unrepaired, **files}, (), self.tests)
            try:
                (self._runs[key],) = self.sandbox.try_each(self.repaired, self.outcome, [trial], deadline=deadline)
            except RegraftError:  # An old version may be one that pytest cannot start on.
                self._runs[key] = ()
        return self._runs[key]

    def _is_same(self, test: str, files: Mapping[str, bytes | None]) -> bool:
        path, owner = self._today[test].file, ".".join(test.partition("[")[0].split("::")[1:])
        then, now = self.source(files, path), self.source(self.repaired, path)
        if not (owner and is_code(then) and is_code(now)):
            return False
        old, new = ([key for key in outline_of(source).keys if key[0] == owner] for source in (then, now))
        return bool(new) and old == new


def _passed(results: Sequence[TestResult]) -> tuple[str, ...]:
    return tuple(result.id for result in results if result.status == "passed")


def _how(result: TestResult) -> tuple[str, str]:
    return result.status, result.failure.error if result.failure else ""
