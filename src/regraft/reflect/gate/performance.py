"""The audit that tests which passed before have not become much slower."""

from regraft.asg.patch import Patch
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.verdict import Audit
from regraft.sandbox.outcome import Outcome
from regraft.sandbox.session import Trial

_TIMES_SLOWER = 3
# Less than this is within what a busy laptop adds to any test.
_NOISE_SECONDS = 0.2
_ROUNDS = 3
_MOST_TIMED = 10


def performance_audit(context: TrialContext, patch: Patch, after: Outcome) -> Audit:
    """One run only raises suspicion. It is settled by the best of several runs with and without the patch, in turn."""
    passed = context.outcome.passed
    growth = {r.id: r.seconds - context.results[r.id].seconds for r in after.results if r.id in passed}
    suspect = (test for test in growth if growth[test] > _usual_growth(context, test))
    grown = tuple(sorted(suspect, key=lambda test: -growth[test])[:_MOST_TIMED])
    if sum(growth[test] for test in grown) > _NOISE_SECONDS:
        old = new = float("inf")
        for _ in range(_ROUNDS):
            trials = [Trial({}, (), grown), Trial(context.files_after(patch), (), grown)]
            unpatched, patched = (sum(result.seconds for result in results) for results in context.try_all(trials))
            old, new = min(old, unpatched), min(new, patched)
            if new < _TIMES_SLOWER * old + _NOISE_SECONDS:
                break
        else:
            return Audit("performance", False, f"it slows {grown[0]} and its like from {old:.2f} s to {new:.2f} s")
    return Audit("performance", True, f"no test that passed before takes {_TIMES_SLOWER} times as long")


def _usual_growth(context: TrialContext, test: str) -> float:
    """A test that was traced the first time should have become quicker."""
    return 0 if test in context.outcome.trace.lines else context.results[test].seconds
