"""The earlier tests that must run first, for a failing test to mean by itself what it means in the suite."""

from collections.abc import Sequence

from msgspec.structs import replace

from regraft.sandbox.observing import failure_signature
from regraft.sandbox.outcome import Outcome, TestResult
from regraft.sandbox.session import Files, Sandbox, Trial

# Each candidate pays for a prelude, so one that is only a precaution must be short.
_PRECAUTION_SECONDS = 0.1


def with_preludes(sandbox: Sandbox, files: Files, outcome: Outcome, tests: Sequence[str], deadline: float) -> Outcome:
    """For these failing tests. Trials that are given the outcome run each after its prelude."""
    results = [result for result in outcome.results if result.kind != "collection"]
    preludes = dict(outcome.preludes)
    for place, result in enumerate(results):
        if place and result.id in tests and result.status == "failed":
            finder = _Finder(sandbox, files, outcome, result, deadline)
            if prelude := finder.prelude([each for each in results[:place] if each.status in ("passed", "failed")]):
                preludes[result.id] = prelude
    return outcome if preludes == outcome.preludes else replace(outcome, preludes=preludes)


class _Finder:
    def __init__(self, sandbox: Sandbox, files: Files, outcome: Outcome, test: TestResult, deadline: float) -> None:
        self._sandbox, self._files, self._outcome, self._test, self._deadline = sandbox, files, outcome, test, deadline

    def prelude(self, earlier: Sequence[TestResult]) -> tuple[str, ...]:
        test, alone = self._test, self._after(())
        neighbours = [each for each in earlier if each.file == test.file]
        sharing = [each for each in neighbours if each.shares_state and test.shares_state]
        precaution = _ids(sharing) if sum(each.seconds for each in sharing) <= _PRECAUTION_SECONDS else ()
        if failure_signature(alone) == failure_signature(test):
            return precaution
        if neighbours and self._is_as_in_suite(_ids(neighbours)):
            needed = {*self._fewest(_ids(neighbours)), *precaution}
            return tuple(each.id for each in neighbours if each.id in needed)
        # A test that fails alone too, in other words, most likely has a random value or a path in its message.
        return precaution if alone.failing else self._fewest(_ids(earlier))

    def _fewest(self, tests: tuple[str, ...]) -> tuple[str, ...]:
        while len(tests) > 1:
            halves = tests[len(tests) // 2 :], tests[: len(tests) // 2]
            if not (enough := next((half for half in halves if self._is_as_in_suite(half)), None)):
                break
            tests = enough
        return tests

    def _is_as_in_suite(self, prelude: tuple[str, ...]) -> bool:
        return failure_signature(self._after(prelude)) == failure_signature(self._test)

    def _after(self, prelude: tuple[str, ...]) -> TestResult:
        known = replace(self._outcome, preludes={self._test.id: prelude})
        (results,) = self._sandbox.try_each(self._files, known, [Trial({}, (self._test.id,))], deadline=self._deadline)
        return results[-1]


def _ids(results: Sequence[TestResult]) -> tuple[str, ...]:
    return tuple(result.id for result in results)
