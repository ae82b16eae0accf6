"""With a long suite, repairs are tried on the tests near them, and the patch gets one run of it at the end."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from regraft.asg.patch import between
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Hypothesis, Spent, State, Version
from regraft.reflect.gate.proof import confirm
from regraft.reflect.gate.verdict import Audit, Finalist, Repair, failures_of, tally
from regraft.sandbox.outcome import OutOfTime
from regraft.sandbox.session import Trial

UNPROVEN = "there was no time to run the whole suite on it"
NEAR_ONLY = Audit("regression", True, "the tests that are known to run the changed code still pass")
_WEIGHING_SECONDS = 4
_MOST_FRAGILE = 10


def proving_seconds(state: State) -> float:
    """What is kept back from the search. If a proof would take most of what is left, it waits for `resume`."""
    wanted = _WEIGHING_SECONDS + state.suite_seconds
    if not state.has_long_suite:
        return min(wanted, state.max_seconds / 4)
    wanted += state.suite_seconds / 4
    return wanted if 1.5 * wanted < state.max_seconds - state.suite_seconds else _WEIGHING_SECONDS


def near_tests(state: State, resources: Resources, hypothesis: Hypothesis) -> Sequence[str] | None:
    """Those to try beside what screening has tried. None where only the whole suite can say which tests there are."""
    outcome = resources.store.outcome(state.versions[hypothesis.version].outcome)
    is_uncollected = any(result.kind == "collection" and result.id in hypothesis.tests for result in outcome.failing)
    if not state.has_long_suite or is_uncollected or state.settings.update_tests:
        return None
    passed = outcome.passed
    return [test for test in state.fragile if test in passed]


def confirmed(state: State, resources: Resources, version: Version) -> Change:
    """Has the version as proven, or starts the search again without the repair that is at fault. Raises OutOfTime."""
    if resources.deadline - time.monotonic() < state.suite_seconds / 2:
        raise OutOfTime
    found = state.versions[0]
    context = resources.context(found, state.origin_of(version)[0])
    patch = between(context.graph.sources, resources.changed(version.repairs))
    resolves = any(repair.weight and repair.weight.resolves for repair in version.repairs)
    mends = tuple(test for test in found.failures if test not in version.failures)
    proof = confirm(context, Finalist(Repair(patch, "", 1, ()), mends, True, resolves), state.excused)
    failures = failures_of(proof.outcome)
    change = Change("ran the whole suite", tests=tally(proof.outcome), spent=Spent(test_runs=1))
    unmended = [test for test in mends if test in failures and test not in state.excused]
    reasons = [each.reason for each in proof.audits if not each.passed]
    reasons += [f"{test} passes alone, and still fails in the whole suite" for test in unmended]
    if reasons:
        return _started_again(state, resources, version, proof.broken[:_MOST_FRAGILE], change, reasons[0])
    audits = {each.name: each for each in (*version.audits, *proof.audits)}
    outcome = resources.store.keep(proof.outcome)
    proven = replace(version, outcome=outcome, failures=failures, audits=tuple(audits.values()), is_proven=True)
    return replace(change, versions=(proven,))


def _started_again(
    state: State, resources: Resources, version: Version, broken: tuple[str, ...], change: Change, reason: str
) -> Change:
    return replace(
        change,
        summary=f"dropped the patch, as {reason}",
        start_over=True,
        versions=(replace(state.versions[0], weight=1, groups=None),),
        rejected=(_first_to_break(state, resources, version, broken).digest, version.digest),
        fragile=broken,
        excused=state.excused,
        backend=state.backend,
        fingerprint=state.fingerprint,
        refused=state.refused,
    )


def _first_to_break(state: State, resources: Resources, version: Version, tests: tuple[str, ...]) -> Version:
    earlier, found = state.lineage(version)[-2:0:-1], resources.store.outcome(state.versions[0].outcome)
    trials = [Trial(resources.files(each.repairs), (), tests) for each in earlier if tests]
    results = resources.sandbox.try_each({}, found, trials, deadline=resources.deadline)
    breaking = (each for each, its in zip(earlier, results, strict=False) if any(result.failing for result in its))
    return next(breaking, version)
