"""Choose the best version, cut it down, and say how the run ended."""

from contextlib import suppress

from msgspec.structs import replace

from regraft.asg.diff import FileChange, changes_between, readable_diff
from regraft.asg.patch import moves_of
from regraft.reflect.engine.advice import advice
from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.confirming import UNPROVEN, confirmed
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.standing import doubt_of
from regraft.reflect.engine.state import Ending, Excuse, Offer, Spent, State, Status, Version
from regraft.reflect.engine.trim import trimmed
from regraft.reflect.engine.writing import as_on_disk
from regraft.sandbox.session import OutOfTime

_UNDOING = "The tests pass with a patch that goes against your own change, so the choice is yours."
_UNPROVEN = "A patch mends the failing tests, and is unproven: the time ran out before the whole suite could run on it."


def conclude(state: State, resources: Resources) -> Change:
    change = _concluded(state, resources)
    if state.versions and isinstance(change.ending, Ending):
        advised = replace(change.ending, advice=advice(merged(state, change), resources, change.ending))
        change = replace(change, ending=advised)
    return replace(change, spent=change.spent + resources.questions.give_up())


def _concluded(state: State, resources: Resources) -> Change:
    if not state.versions:
        reason = f"{state.stop} No run of the suite was finished: raise --max-seconds."
        return Change(reason, ending=Ending("error", reason))
    for version in filter(None, (_best_believed(state, resources), next(iter(_useful(state)), None))):
        if not version.is_proven:
            with suppress(OutOfTime):
                return _confirming(state, resources, version)
            break
    best, ending = _best_proven(state, resources), with_doubted(state, resources, _without_patch(state))
    if not best:
        return Change(ending.status, ending=ending)
    runs = resources.sandbox.fresh_runs
    with suppress(OutOfTime):
        best = best if best.is_trimmed else trimmed(state, best, resources)
    offer = Offer(best.id, _changes(resources, best))
    status: Status
    if best.failures or any(excuse.kind == "environment" for excuse in _still_skipped(state, resources, best)):
        status, reason = "partial", f"The patch mends some failures and breaks nothing. {state.stop}"
    else:
        status, reason = "repaired", "With the patch, the whole suite passes in a fresh process."
    return Change(
        status,
        diff=readable_diff(offer.changes),
        versions=(best,),
        spent=Spent(test_runs=resources.sandbox.fresh_runs - runs),
        ending=replace(ending, status=status, reason=reason, offer=offer),
        decision="waiting",
    )


def _confirming(state: State, resources: Resources, version: Version) -> Change:
    """A step of its own, with no ending. What is believed is cut down first, so that one run proves it as offered."""
    if not doubt_of(state, resources, version):
        version = replace(trimmed(state, version, resources), id=version.id, is_trimmed=True)
    return confirmed(state, resources, version)


def _still_skipped(state: State, resources: Resources, version: Version) -> list[Excuse]:
    skipped = (result.id for result in resources.store.outcome(version.outcome).results if result.status == "skipped")
    return [state.excused[test] for test in skipped if test in state.excused]


def _changes(resources: Resources, version: Version) -> tuple[FileChange, ...]:
    changes = changes_between(resources.graph().sources, resources.changed(version.repairs))
    origins = {to: path for repair in version.repairs for path, to in moves_of(repair.patch).items() if to}
    return tuple(as_on_disk(resources.repo, change, origins.get(change.path, change.path)) for change in changes)


def _useful(state: State) -> list[Version]:
    versions = [version for version in state.versions if version.mended and version.digest not in state.rejected]
    return sorted(versions, key=lambda version: (-version.mended, -version.chance, len(version.repairs)))


def _best_believed(state: State, resources: Resources) -> Version | None:
    return next((version for version in _useful(state) if not doubt_of(state, resources, version)), None)


def _best_proven(state: State, resources: Resources) -> Version | None:
    proven = (version for version in _useful(state) if version.is_proven)
    return next((version for version in proven if not doubt_of(state, resources, version)), None)


def with_doubted(state: State, resources: Resources, ending: Ending) -> Ending:
    """With the doubted patch that mends most, if that is more than any believed one does."""
    version, believed = next(iter(_useful(state)), None), _best_proven(state, resources)
    if not version or (believed and believed.mended >= version.mended):
        return ending
    offer, reason = _doubted_offer(state, resources, version), ending.reason
    if ending.status == "unrepaired" and not version.failures:
        reason = _UNDOING if offer.undoes else f"A patch passes the tests, on too little evidence. {reason}"
        reason = _UNPROVEN if offer.is_unproven else reason
    question = version.question
    rivals = [state.versions[choice.index] for choice in question.choices] if question else []
    return replace(
        ending,
        reason=reason,
        doubted=offer,
        question=question,
        choices=tuple(_doubted_offer(state, resources, rival) for rival in rivals),
    )


def _doubted_offer(state: State, resources: Resources, version: Version) -> Offer:
    tests = [repair.weight.test for repair in version.repairs if repair.weight]
    tests += [f"Test what `{each.question.call}` should do." for each in state.lineage(version) if each.question]
    doubt = doubt_of(state, resources, version) or ("another patch passes too" if version.is_proven else UNPROVEN)
    undoing = next((repair.weight for repair in version.repairs if repair.weight and repair.weight.undoes), None)
    settling = " ".join(dict.fromkeys(filter(None, tests)))
    changes = _changes(resources, version)
    return Offer(
        version.id, changes, undoing.reason if undoing else doubt, settling, bool(undoing), not version.is_proven
    )


def _without_patch(state: State) -> Ending:
    found = state.versions[0]
    if state.to_mend(found):
        return (
            Ending("error", state.model_error)
            if state.model_error
            else Ending("unrepaired", state.stop + _behind(state))
        )
    if environment := [excuse.reason for excuse in state.excused.values() if excuse.kind == "environment"]:
        return Ending("error", environment[0])
    if not found.failures:
        return Ending("passing", "Nothing failed.")
    return Ending("unrepaired", "Only unstable tests failed, and those cannot prove a patch.")


def _behind(state: State) -> str:
    """A sound repair that lets no test pass is not offered, but what it uncovers is worth knowing."""
    for version in state.versions[1:]:
        is_sound = all(repair.weight and repair.weight.believed for repair in version.repairs)
        if is_sound and not version.mended and (left := state.to_mend(version)):
            first = version.repairs[0].summary
            return f" The first step is to {first}. After that, {left[0]} fails with {version.failures[left[0]]}."
    return ""
