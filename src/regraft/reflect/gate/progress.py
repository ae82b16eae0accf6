"""Whether a test that still fails has got further than it did."""

from regraft.asg.patch import Patch
from regraft.reflect.causes.errors import SYNTAX_ERRORS
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.references import is_draft, only_resolves
from regraft.sandbox.outcome import Failure, TestResult


def got_further(before: TestResult, after: TestResult, context: TrialContext, patch: Patch) -> bool:
    if not (before.failure and after.failure and after.status == "failed"):
        return False
    is_past_the_error = _another_error(before.failure, after.failure)
    if is_past_the_error and (only_resolves(context, patch) or is_draft(context, patch)):
        return True
    # An edit that changes behaviour can move an error anywhere, so only the test's own progress counts.
    was, now = _line_in(before.file, before.failure), _line_in(before.file, after.failure)
    return before.kind == "test" and 0 < was < now


def _another_error(before: Failure, after: Failure) -> bool:
    if after.error in SYNTAX_ERRORS:
        return _place(after)[0] != _place(before)[0] or _place(after)[1] > _place(before)[1] + 1
    return (before.error, before.message) != (after.error, after.message)


def _place(failure: Failure) -> tuple[str, int]:
    return (failure.frames[-1].file, failure.frames[-1].line) if failure.frames else ("", 0)


def _line_in(file: str, failure: Failure) -> int:
    return next((frame.line for frame in failure.frames if frame.file == file), 0)
