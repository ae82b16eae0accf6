"""The suite as the user would see it. A failure counts only once tracing, chance and the sandbox are ruled out."""

import re
from collections.abc import Sequence
from math import inf

from msgspec.structs import replace

from regraft.sandbox.outcome import SESSION, Outcome, Reach, TestResult
from regraft.sandbox.session import Files, Sandbox

_ADDRESS = re.compile(r"0x[0-9a-f]+")
# Each takes a process of its own. The rest are blamed on all that was reached before them.
_MOST_RUN_ALONE = 20


def observed(sandbox: Sandbox, files: Files, *, known: Outcome | None = None, deadline: float = inf) -> Outcome:
    """With the lines that each test ran."""
    while True:
        outcome = sandbox.run(files, trace=True, known=known, deadline=deadline)
        look = _SecondLook(sandbox, files, outcome, deadline)
        if not sandbox.let_through(reach.name for result in look.again.values() for reach in result.reached):
            return look.settled()


def failure_signature(result: TestResult) -> tuple[object, ...]:
    """The same for two runs that end in the same way."""
    failure = result.failure
    if not failure:
        return (result.status,)
    lines = [(frame.file, frame.line) for frame in failure.frames if frame.in_repo]
    return result.status, failure.error, lines, _ADDRESS.sub("", failure.message)


class _SecondLook:
    """Runs the tests that did not pass once more: plainly, and with an eye on what they reach for."""

    def __init__(self, sandbox: Sandbox, files: Files, outcome: Outcome, deadline: float) -> None:
        self._sandbox, self._files, self._outcome, self._deadline = sandbox, files, outcome, deadline
        doubtful = (result for result in outcome.results if result.status in ("failed", "crashed", "skipped"))
        self.again = self._noticing([result.id for result in doubtful if result.id != SESSION])

    def settled(self) -> Outcome:
        outcome = self._without_accidents(self._outcome)
        if outcome.measures_coverage and not outcome.failing:
            # Coverage is off in every other run, and too little of it can fail the session.
            covered = self._sandbox.run(self._files, coverage=True, known=outcome, deadline=self._deadline)
            outcome = replace(outcome, results=(*outcome.results, *(r for r in covered.failing if r.id == SESSION)))
        passed = outcome.passed
        return replace(outcome, hidden=self._hidden([test for test in self.again if test not in passed]))

    def _noticing(self, tests: Sequence[str], faked: Sequence[str] = ()) -> dict[str, TestResult]:
        if not tests:
            return {}
        outcome = self._sandbox.run(
            self._files, tests=tests, notice=True, faked=faked, known=self._outcome, deadline=self._deadline
        )
        return {result.id: result for result in outcome.results if result.id in tests}

    def _without_accidents(self, outcome: Outcome) -> Outcome:
        """A test that passes apart from the rest may fail through their order, through tracing, or by chance."""
        recovered = {result.id for result in outcome.failing} & {t for t in self.again if not self.again[t].failing}
        if not recovered:
            return outcome
        plain = self._sandbox.run(self._files, known=outcome, deadline=self._deadline)
        sound = {result.id: result for result in plain.results if result.id in recovered and not result.failing}
        if not sound:
            return outcome
        traced = self._sandbox.run(self._files, tests=list(sound), trace=True, known=outcome, deadline=self._deadline)
        by_tracing = {result.id: sound[result.id] for result in traced.failing if result.id in sound}
        results = tuple(by_tracing.get(result.id, result) for result in outcome.results)
        return replace(outcome, results=results, unstable=tuple(test for test in sound if test not in by_tracing))

    def _hidden(self, tests: Sequence[str]) -> dict[str, str]:
        hidden = self._sandbox.hidden
        blamed = {test: self.again[test] for test in tests if self._missed_by(self.again[test])}
        for test in list(blamed)[:_MOST_RUN_ALONE] if len(self.again) > 1 else ():
            blamed |= self._noticing([test])
        missed = {test: reached for test in blamed if (reached := self._missed_by(blamed[test]))}
        # A secret that is read on import may matter to any test, or to none. A made-up value tells which.
        unsure = [test for test in missed if all(each.on_import and hidden.secrets(each) for each in missed[test])]
        secrets = {name for test in unsure for reach in missed[test] for name in hidden.secrets(reach)}
        for test, result in self._noticing(unsure, faked=sorted(secrets)).items():
            if failure_signature(result) == failure_signature(blamed[test]):
                del missed[test]
        return {test: " ".join(dict.fromkeys(map(hidden.advice, missed[test][:3]))) for test in missed}

    def _missed_by(self, result: TestResult) -> list[Reach]:
        """What a conftest.py got from the network as it loaded reaches a failing test only through its fixtures."""
        ran = self._outcome.trace.lines.get(result.id, {})
        missed = []
        for reach in result.reached:
            is_network = reach.kind in ("host", "address", "socket")
            is_aside = is_network and reach.on_import and reach.file.endswith("conftest.py") and reach.file not in ran
            if self._sandbox.hidden.advice(reach) and not (is_aside and result.failing and result.kind == "test"):
                missed.append(reach)
        return missed
