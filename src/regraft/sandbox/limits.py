"""What an earlier run says of each test: how long it may take, its id, and what must run before it."""

from collections.abc import Iterable

from regraft.sandbox.messages import Limit
from regraft.sandbox.outcome import Outcome, TestResult

# A candidate that loops for ever costs little more than this.
_CANDIDATE_SECONDS = 0.2
# A test that failed stopped early, so its time says less.
_FAILED_CANDIDATE_SECONDS = 0.4
# A fresh run decides the verdict, so it is more patient.
_FRESH_SECONDS = 4.0
_SLOWDOWN = 5
_SLOW_COLLECTION_SECONDS = 4
# How many times longer a test may wait than compute, the first time that it is seen.
_WAITING = 3


def _limit(cpu: float) -> Limit:
    """The clock is for tests that wait. It is loose, so that a busy machine does not make a test look hung."""
    return cpu, cpu + min(2 + 4 * cpu, max(10.0, cpu / 2))


class Limits:
    def __init__(self, test_seconds: float, known: Outcome | None) -> None:
        self._most = test_seconds
        self.known = {result.id: result for result in known.results} if known else {}
        self._slowest = max((r.seconds for r in self.known.values() if r.status != "hung"), default=0.0)
        # What a test took on its own, where it also pays for imports and fixtures that it shared before.
        self.alone: dict[str, float] = {}
        self.unknown = test_seconds, max(_limit(test_seconds)[1], _WAITING * test_seconds)
        self._preludes = known.preludes if known else {}
        self._parametrized: dict[str, list[str]] = {}
        for id in self.known:
            if "[" in id:
                self._parametrized.setdefault(id.partition("[")[0], []).append(id)
        self.startup = _limit(max(test_seconds, _FRESH_SECONDS))
        started = known and any(result.kind != "collection" for result in known.results)
        self.candidate_startup = self.startup
        outside_tests = known.seconds - sum(result.seconds for result in known.results) if known else 0
        self.is_slow_to_collect = outside_tests > _SLOW_COLLECTION_SECONDS
        if known and (started or any(result.status == "hung" for result in known.results)):
            self.candidate_startup = _limit(min(self.startup[0], 1 + 2 * max(outside_tests, 0)))

    def preludes(self, tests: Iterable[str]) -> dict[str, tuple[str, ...]]:
        return {id: self._preludes[id] for id in tests if id in self._preludes}

    def known_ids(self, tests: Iterable[str] | None) -> dict[str, tuple[str, ...]]:
        """For these tests and their preludes, or for all."""
        ids = (
            self._parametrized
            if tests is None
            else [id for test in tests for id in (test, *self._preludes.get(test, ()))]
        )
        names = {id.partition("[")[0] for id in ids} & self._parametrized.keys()
        return {name: tuple(self._parametrized[name]) for name in names}

    def fresh(self) -> dict[str, Limit]:
        return {id: _limit(self._fresh_seconds(result)) for id, result in self.known.items()}

    def _fresh_seconds(self, result: TestResult) -> float:
        if result.status not in ("passed", "hung"):
            return max(self._most, 2 * result.seconds)
        return min(self._most, _FRESH_SECONDS) + _SLOWDOWN * self._slowest

    def candidate(self, tests: Iterable[str]) -> dict[str, Limit]:
        return {id: _limit(self._candidate_seconds(self.known[id])) for id in tests if id in self.known}

    def _candidate_seconds(self, result: TestResult) -> float:
        least = _CANDIDATE_SECONDS if result.status == "passed" else _FAILED_CANDIDATE_SECONDS
        if result.status == "hung":
            return least + self._slowest
        prelude = sum(self.known[id].seconds for id in self._preludes.get(result.id, ()))
        return least + _SLOWDOWN * max(result.seconds + prelude, self.alone.get(result.id, 0.0))
