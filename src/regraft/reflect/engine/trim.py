"""Cut a stage down to the repairs that it needs, and remove what they left unused."""

from msgspec.structs import replace

from regraft.asg.patch import rebased
from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.state import Stage, State
from regraft.reflect.gate.leftovers import orphans
from regraft.reflect.gate.verdict import Repair, failures_of
from regraft.sandbox.session import Trial

Repairs = tuple[Repair, ...]


def trimmed(state: State, stage: Stage, bench: Bench) -> Stage:
    """The stage itself, or a new one beside it. Nothing is built on that, as it has not been traced."""
    smaller = stage
    for index in reversed(range(len(stage.repairs) - 1)):
        if (fewer := _without(smaller.repairs, index)) and _still_mends(state, smaller, fewer, bench):
            smaller = _proven(smaller, fewer, bench)
    repairs = smaller.repairs
    if tidying := orphans(bench.graph(), bench.changed(repairs)):
        smaller = _proven(smaller, (*repairs, tidying), bench)
    return stage if smaller is stage else replace(smaller, id=len(state.stages), weight=0)


def _without(repairs: Repairs, index: int) -> Repairs | None:
    """None if a later repair edits what this one wrote."""
    dropped, kept = repairs[index].patch, list(repairs[:index])
    for later in repairs[index + 1 :]:
        if not (swapped := rebased(dropped, later.patch)):
            return None
        patch, dropped = swapped
        kept.append(replace(later, patch=patch))
    return tuple(kept)


def _still_mends(state: State, stage: Stage, repairs: Repairs, bench: Bench) -> bool:
    """A quick look at the tests that failed at first, which spares most repairs a run of the whole suite."""
    found = bench.store.outcome(state.stages[0].outcome)
    mended = tuple(result.id for result in found.failing if result.id not in stage.failures)
    trial = Trial(bench.files(repairs), mended)
    (results,) = bench.sandbox.try_each({}, found, [trial], deadline=bench.deadline)
    return not any(result.failing for result in results)


def _proven(stage: Stage, repairs: Repairs, bench: Bench) -> Stage:
    """The stage with these repairs if the whole suite does as well with them, and otherwise as it was."""
    known = bench.store.outcome(stage.outcome)
    outcome = bench.sandbox.run(bench.files(repairs), known=known, deadline=bench.deadline)
    failures = failures_of(outcome)
    holds = outcome.passed >= known.passed and failures.keys() <= stage.failures.keys()
    return replace(stage, repairs=repairs, failures=failures) if holds else stage
