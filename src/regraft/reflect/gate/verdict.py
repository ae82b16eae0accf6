"""What the gate makes of a candidate."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from regraft.asg.patch import Patch, edits_of
from regraft.asg.surgery.specs import Effect
from regraft.reflect.causes.errors import behind_the_status
from regraft.reflect.gate.weighing import Weight
from regraft.sandbox.outcome import Failure, Outcome, TestResult


class Repair(Struct, frozen=True):
    """A candidate as the gate made it."""

    patch: Patch
    summary: str
    support: float
    effects: tuple[Effect, ...]
    # Whether it writes code from nothing.
    is_draft: bool = False
    proposer: str = ""
    # None until it is weighed.
    weight: Weight | None = None


class Finalist(Struct, frozen=True):
    """A candidate that helped the failing tests, broke none of those near it, and is honest."""

    repair: Repair
    # The tests of its group that now pass. Empty if it only lets the first get further.
    mends: tuple[str, ...]
    complete: bool
    # Whether it only makes a broken reference resolve.
    resolves: bool = False
    # Whether what counts is the user's say, so that it neither waits for rivals nor is run on more calls.
    is_decision: bool = False


class Refusal(Struct, frozen=True):
    """A patch that passed the tests and was turned down."""

    diff: str
    reason: str


class Audit(Struct, frozen=True):
    name: Literal["regression", "honesty", "security", "performance"]
    passed: bool
    reason: str


def preference(finalist: Finalist) -> tuple[int, float, int]:
    """Lowest is best: mending most, then best supported, then smallest."""
    size = sum(edit.end - edit.start + len(edit.text) for edit in edits_of(finalist.repair.patch))
    return -len(finalist.mends), -finalist.repair.support, size


def headline(result: TestResult) -> str:
    if not result.failure:
        return result.status
    failure, behind = result.failure, behind_the_status(result.failure)
    if behind is not failure:
        return f"{_first_line(failure)}, after {_first_line(behind)}"
    return _first_line(failure) + f" (the response was: {failure.response[:200]})" * bool(failure.response[4:])


def _first_line(failure: Failure) -> str:
    first_line = failure.message.strip().partition("\n")[0][:200]
    return f"{failure.error}: {first_line}".removesuffix(": ")


def failures_of(outcome: Outcome) -> dict[str, str]:
    return {result.id: headline(result) for result in outcome.failing}


def tally(outcome: Outcome) -> str:
    return ", ".join(f"{count} {status}" for status, count in Counter(r.status for r in outcome.results).most_common())
