"""The suite as the user would see it. A failure counts only once tracing, chance and the sandbox are ruled out."""

import re
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from math import inf

from msgspec.structs import replace

from regraft.sandbox.outcome import SESSION, Failure, Outcome, Reach, TestResult, Trace
from regraft.sandbox.session import Files, Sandbox

_ADDRESS = re.compile(r"0x[0-9a-f]+")
# Each takes a process of its own. The rest are blamed on all that was reached before them.
_MOST_RUN_ALONE = 20
# Before Python 3.12, tracing makes code several times slower. Past this, a suite goes on plainly.
TRACE_SECONDS = 6.0
_MOST_FAILURES_TRACED = 300


def observed(sandbox: Sandbox, files: Files, *, known: Outcome | None = None, deadline: float = inf) -> Outcome:
    """With the lines that each test ran. In a long suite, only the first tests and the failing ones are traced."""
    while True:
        outcome = _run_traced(sandbox, files, known, deadline)
        look = _SecondLook(sandbox, files, outcome, deadline, ("failed", "crashed", "skipped"))
        if not sandbox.let_through(reach.name for result in look.again.values() for reach in result.reached):
            return look.settled()


def failures_observed(sandbox: Sandbox, files: Files, outcome: Outcome, deadline: float) -> Outcome:
    """For code whose results are known: only its failing tests are run again."""
    outcome = _with_failures_traced(sandbox, files, replace(outcome, trace=Trace(is_partial=True)), deadline)
    return _SecondLook(sandbox, files, outcome, deadline, ("failed", "crashed")).settled()


def traced_too(sandbox: Sandbox, files: Files, outcome: Outcome, tests: Sequence[str], deadline: float) -> Outcome:
    if not tests:
        return outcome
    wanted = set(tests)
    in_order = [result.id for result in outcome.results if result.id in wanted]
    traced = sandbox.run(files, tests=in_order, trace=True, known=outcome, deadline=deadline)
    return _with_trace_of(outcome, traced)


def _run_traced(sandbox: Sandbox, files: Files, known: Outcome | None, deadline: float) -> Outcome:
    beside, first = ThreadPoolExecutor(1), list[Future[Outcome]]()

    def begin_on(test: str) -> None:
        if not first:
            first.append(beside.submit(sandbox.run, files, tests=[test], trace=True, known=known, deadline=deadline))

    outcome = sandbox.run(
        files, trace=True, trace_seconds=TRACE_SECONDS, on_failure=begin_on, known=known, deadline=deadline
    )
    for traced in first:
        outcome = _with_trace_of(outcome, traced.result())
    beside.shutdown()
    return _with_failures_traced(sandbox, files, outcome, deadline) if outcome.trace.is_partial else outcome


def _with_failures_traced(sandbox: Sandbox, files: Files, outcome: Outcome, deadline: float) -> Outcome:
    """One that hangs is located by its stack, as it would take as long again."""
    untraced = [each for each in outcome.failing if each.status == "failed" and each.id not in outcome.trace.lines]
    spread = untraced[:: 1 + len(untraced) // _MOST_FAILURES_TRACED]
    return traced_too(sandbox, files, outcome, [each.id for each in spread if each.id != SESSION], deadline)


def _with_trace_of(outcome: Outcome, traced: Outcome) -> Outcome:
    """A traced failure says more, so it stands in for the suite's if the two are alike."""
    signatures = {result.id: failure_signature(result) for result in outcome.failing}
    alike = [result for result in traced.failing if failure_signature(result) == signatures.get(result.id)]
    return replace(outcome.updated(alike), trace=outcome.trace | traced.trace)


def _is_about_a_status(failure: Failure) -> bool:
    got_an_error = any(re.fullmatch(r"[45]\d\d", side) for side in (failure.response[:3], *(failure.compared or ())))
    return got_an_error and bool(failure.response or any("status" in frame.code for frame in failure.frames))


def failure_signature(result: TestResult) -> tuple[object, ...]:
    """The same for two runs that end in the same way."""
    failure = result.failure
    if not failure:
        return (result.status,)
    lines = [(frame.file, frame.line) for frame in failure.frames if frame.in_repo]
    return result.status, failure.error, lines, _ADDRESS.sub("", failure.message)


class _SecondLook:
    """Runs the tests that did not pass once more: plainly, and with an eye on what they reach for."""

    def __init__(
        self, sandbox: Sandbox, files: Files, outcome: Outcome, deadline: float, statuses: Sequence[str]
    ) -> None:
        self._sandbox, self._files, self._outcome, self._deadline = sandbox, files, outcome, deadline
        doubtful = (result for result in outcome.results if result.status in statuses)
        self.again = self._noticing([result.id for result in doubtful if result.id != SESSION])

    def settled(self) -> Outcome:
        outcome = self._with_caught_errors(self._without_accidents(self._outcome))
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
        return replace(
            outcome.updated(by_tracing.values()), unstable=tuple(test for test in sound if test not in by_tracing)
        )

    def _with_caught_errors(self, outcome: Outcome) -> Outcome:
        """A status code says little. The error behind it is the failure's cause."""
        failures = {result.id: result.failure for result in outcome.failing if result.failure}
        tests = [test for test, failure in failures.items() if _is_about_a_status(failure)][:_MOST_RUN_ALONE]
        if not tests:
            return outcome
        again = self._sandbox.run(self._files, tests=tests, catches=True, known=outcome, deadline=self._deadline)
        return outcome.updated(result for result in again.failing if result.failure and result.failure.cause)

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
