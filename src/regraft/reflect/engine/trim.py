"""Cut a version down to the repairs that it needs, and remove what they left unused."""

from msgspec.structs import replace

from regraft.asg.patch import rebased
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import State, Version
from regraft.reflect.gate.leftovers import orphans
from regraft.reflect.gate.verdict import Repair, failures_of
from regraft.sandbox.session import Trial

Repairs = tuple[Repair, ...]


def trimmed(state: State, version: Version, resources: Resources) -> Version:
    """The version itself, or a new one beside it. Nothing is built on that, as it has not been traced."""
    smaller = version
    for index in reversed(range(len(version.repairs) - 1)):
        if (fewer := _without(smaller.repairs, index)) and _still_mends(state, smaller, fewer, resources):
            smaller = _proven(smaller, fewer, resources)
    repairs = smaller.repairs
    if tidying := orphans(resources.graph(), resources.changed(repairs)):
        smaller = _proven(smaller, (*repairs, tidying), resources)
    return version if smaller is version else replace(smaller, id=len(state.versions), weight=0)


def _without(repairs: Repairs, index: int) -> Repairs | None:
    """None if a later repair edits what this one wrote."""
    dropped, kept = repairs[index].patch, list(repairs[:index])
    for later in repairs[index + 1 :]:
        if not (swapped := rebased(dropped, later.patch)):
            return None
        patch, dropped = swapped
        kept.append(replace(later, patch=patch))
    return tuple(kept)


def _still_mends(state: State, version: Version, repairs: Repairs, resources: Resources) -> bool:
    """A quick look at the tests that failed at first, which spares most repairs a run of the whole suite."""
    found = resources.store.outcome(state.versions[0].outcome)
    mended = tuple(result.id for result in found.failing if result.id not in version.failures)
    trial = Trial(resources.files(repairs), mended)
    (results,) = resources.sandbox.try_each({}, found, [trial], deadline=resources.deadline)
    return not any(result.failing for result in results)


def _proven(version: Version, repairs: Repairs, resources: Resources) -> Version:
    """The version with these repairs if the whole suite does as well with them, and otherwise as it was."""
    if not version.is_proven:
        return replace(version, repairs=repairs)  # The whole suite is yet to run on it.
    known = resources.store.outcome(version.outcome)
    outcome = resources.sandbox.run(resources.files(repairs), known=known, deadline=resources.deadline)
    failures = failures_of(outcome)
    holds = outcome.passed >= known.passed and failures.keys() <= version.failures.keys()
    return replace(version, repairs=repairs, failures=failures) if holds else version
