"""The slow half of the gate: the whole suite in a fresh process, with the audits beside it."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from msgspec.structs import replace

from regraft.asg.patch import Patch
from regraft.reflect.gate.context import TrialContext, passing
from regraft.reflect.gate.honesty import honesty_audit
from regraft.reflect.gate.performance import performance_audit
from regraft.reflect.gate.security import security_audit
from regraft.reflect.gate.verdict import Audit, Finalist, headline
from regraft.sandbox.outcome import SESSION, Outcome, Trace
from regraft.sandbox.session import Trial

# A test that passes half of the time fails this often in a row once in 256.
_RERUNS = 8
_RERUN_SECONDS = 0.5
_OTHER_FAILURES_SECONDS = 3


@dataclass(frozen=True)
class Proof:
    outcome: Outcome
    audits: tuple[Audit, ...]
    # Tests that were found to pass or fail with no change to the code.
    unstable: tuple[str, ...]
    # Those that passed without the patch, and fail with it.
    broken: tuple[str, ...]


def prove(
    context: TrialContext, finalist: Finalist, excused: Collection[str], near: Sequence[str] | None = None
) -> Proof:
    """On the whole suite. With `near`, on the failing tests and those, and the rest are taken to be as they were."""
    patch = finalist.repair.patch
    with ThreadPoolExecutor() as beside:
        security, honesty = beside.submit(security_audit, context, patch), beside.submit(honesty_audit, context, patch)
        lucky = beside.submit(_pass_unpatched, context, finalist.mends[:3])
        # On this thread, so that an interrupt need not wait for it.
        outcome = _run_whole(context, patch) if near is None else _run_near(context, patch, near, excused)
    return _judged(context, finalist, outcome, excused, lucky.result(), (honesty.result(), security.result()))


def confirm(context: TrialContext, finalist: Finalist, excused: Collection[str]) -> Proof:
    """The whole suite, for a patch that has had the other audits."""
    context.sandbox.rest()
    return _judged(context, finalist, _run_whole(context, finalist.repair.patch), excused, (), ())


def _run_whole(context: TrialContext, patch: Patch) -> Outcome:
    files = context.files | context.files_after(patch)
    return context.sandbox.run(files, known=context.outcome, deadline=context.deadline)


def _run_near(context: TrialContext, patch: Patch, near: Sequence[str], excused: Collection[str]) -> Outcome:
    """A passing test counts only if it also passes apart from the suite."""
    failing = [result.id for result in context.outcome.failing if result.kind != "collection"]
    others = [test for test in failing if test not in context.targets and test not in excused]
    guards = passing(context.try_all([Trial({}, (), tuple(near))])[0]) if near else ()
    tests = (*context.targets, *context.within(_OTHER_FAILURES_SECONDS, others), *guards)
    (results,) = context.try_all([Trial(context.files_after(patch), (), tests)])
    return replace(context.outcome.updated(results), trace=Trace(is_partial=True))


def _judged(
    context: TrialContext,
    finalist: Finalist,
    outcome: Outcome,
    excused: Collection[str],
    lucky: tuple[str, ...],
    others: tuple[Audit, ...],
) -> Proof:
    broken = [test for test in _broken(context, outcome) if test not in excused]
    unstable = lucky + _fail_unpatched(context, broken)
    audits = (_regression(context, finalist, outcome, {*excused, *unstable}), *others)
    if context.outcome.passed and all(audit.passed for audit in audits):
        audits += (performance_audit(context, finalist.repair.patch, outcome),)
    return Proof(outcome, audits, unstable, tuple(test for test in broken if test not in unstable))


def _broken(context: TrialContext, after: Outcome) -> list[str]:
    passed = context.outcome.passed
    return [result.id for result in after.results if result.id in passed and result.status != "passed"]


def _regression(context: TrialContext, finalist: Finalist, after: Outcome, excused: Collection[str]) -> Audit:
    before, now = context.outcome, {result.id: result for result in after.results}
    reasons = [f"it breaks {test}: {headline(now[test])}" for test in _broken(context, after) if test not in excused]
    for result in before.failing:
        if result.id in now and now[result.id].status in ("skipped", "xfailed") and not finalist.resolves:
            reasons.append(f"it skips {result.id}")
    if not any(result.kind == "collection" for result in before.failing):
        known = {*context.results, *excused, SESSION}
        new = (result for result in after.failing if result.id not in known)
        reasons += [f"it makes {result.id} fail: {headline(result)}" for result in new if result.kind == "collection"]
    reasons += [f"it loses {test}" for test in _counts(before) - _counts(after)]
    if finalist.mends and (lead := now.get(finalist.mends[0])) and lead.failing and lead.kind != "collection":
        reasons.append(f"{lead.id} passes alone, and still fails in the whole suite")
    if reasons:
        return Audit("regression", False, reasons[0])
    kept = len(before.passed - set(excused))
    if excused:
        return Audit("regression", True, f"{kept:,} that passed before still pass, and {len(excused):,} were left out")
    return Audit(
        "regression",
        True,
        f"what passed before still passes ({kept:,} in all)" if kept else "no test passed before, and none is lost",
    )


def _counts(outcome: Outcome) -> Counter[str]:
    """Tests that ran, by name. Parameters are left out, as their ids may hold an address or the time."""
    ran = (result for result in outcome.results if result.kind != "collection" and result.status != "skipped")
    return Counter(result.id.partition("[")[0] for result in ran)


def _pass_unpatched(context: TrialContext, failing: Sequence[str]) -> tuple[str, ...]:
    tests = [test for test in failing if context.results[test].kind != "collection"]
    return tuple(test for test, passes in _rerun(context, tests).items() if any(passes))


def _fail_unpatched(context: TrialContext, broken: Sequence[str]) -> tuple[str, ...]:
    """One that never passes alone only needs other tests to run first: its failure in the suite still counts."""
    return tuple(test for test, passes in _rerun(context, broken[:3]).items() if any(passes) and not all(passes))


def _rerun(context: TrialContext, tests: Sequence[str]) -> dict[str, list[bool]]:
    passes = {}
    for test in tests:
        times = max(2, len(context.within(_RERUN_SECONDS, [test] * _RERUNS)))
        passes[test] = [bool(passing(results)) for results in context.try_all([Trial({}, (test,))] * times)]
    return passes
