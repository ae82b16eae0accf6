"""Cut a stage down to the operations that it needs, and remove what they left unused."""

from msgspec.structs import replace

from regraft.asg.patch import rebased
from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.state import Operation, Stage, State
from regraft.reflect.gate.leftovers import orphans
from regraft.reflect.gate.verdict import failures_of
from regraft.sandbox.session import Trial

Operations = tuple[Operation, ...]


def trimmed(state: State, stage: Stage, bench: Bench) -> Stage:
    """The stage itself, or a new one beside it. Nothing is built on that, as it has not been traced."""
    smaller = stage
    for index in reversed(range(len(stage.operations) - 1)):
        if (fewer := _without(smaller.operations, index)) and _still_mends(state, smaller, fewer, bench):
            smaller = _proven(smaller, fewer, bench)
    operations = smaller.operations
    if tidying := orphans(bench.graph(), bench.changed(operations)):
        smaller = _proven(smaller, (*operations, Operation(tidying, "structural", operations[-1].node)), bench)
    return stage if smaller is stage else replace(smaller, id=len(state.stages), weight=0)


def _without(operations: Operations, index: int) -> Operations | None:
    """None if a later operation edits what this one wrote."""
    dropped, kept = operations[index].candidate.patch, list(operations[:index])
    for later in operations[index + 1 :]:
        if not (swapped := rebased(dropped, later.candidate.patch)):
            return None
        patch, dropped = swapped
        kept.append(replace(later, candidate=replace(later.candidate, patch=patch)))
    return tuple(kept)


def _still_mends(state: State, stage: Stage, operations: Operations, bench: Bench) -> bool:
    """A quick look at the tests that failed at first, which spares most operations a run of the whole suite."""
    found = bench.store.outcome(state.stages[0].outcome)
    mended = tuple(result.id for result in found.failing if result.id not in stage.failures)
    trial = Trial(bench.files(operations), mended)
    (results,) = bench.sandbox.try_each({}, found, [trial], deadline=bench.deadline)
    return not any(result.failing for result in results)


def _proven(stage: Stage, operations: Operations, bench: Bench) -> Stage:
    """The stage with these operations if the whole suite does as well with them, and otherwise as it was."""
    known = bench.store.outcome(stage.outcome)
    outcome = bench.sandbox.run(bench.files(operations), known=known, deadline=bench.deadline)
    failures = failures_of(outcome)
    holds = outcome.passed >= known.passed and failures.keys() <= stage.failures.keys()
    return replace(stage, operations=operations, failures=failures) if holds else stage
