"""What a proven version does to the plan: it takes over, or competes with its parent as a partial version."""

from msgspec.structs import replace

from regraft.asg.patch import shifted
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.contest import contest_of, tried_for
from regraft.reflect.engine.plan import closed, with_verdict
from regraft.reflect.engine.state import Contender, Hypothesis, State, Version

# A version that leaves its own group unmended is a guess, and competes with its parent for the budget.
_PARTIAL = 0.4
# Below this, guesses have been piled on guesses for long enough.
_LIGHTEST = 0.1
# A mended reference is no guess, least of all when tests pass for it: what still fails is likely another fault.
_BEHIND_AN_ERROR, _BEHIND_A_MENDED_ERROR = 1.5, 10
# A draft of a missing definition is quicker to correct than to write again.
_DRAFT = 80


def mends_its_group(state: State, version: Version) -> bool:
    """With no failure that its parent did not have."""
    hypothesis, parent = state.origin_of(version)
    others = parent.failures.keys() - set(hypothesis.tests)
    return version.mended > parent.mended and others.issuperset(state.to_mend(version))


def as_partial(state: State, version: Version, *, resolves: bool) -> Change:
    hypothesis, parent = state.origin_of(version)
    if resolves:
        worth = _BEHIND_A_MENDED_ERROR if version.mended > parent.mended else _BEHIND_AN_ERROR
    else:
        worth = _DRAFT if version.repairs[-1].is_draft else _PARTIAL
    weight = parent.weight * worth
    return Change(
        f"got further: {version.repairs[-1].summary}",
        versions=(replace(version, weight=weight if weight >= _LIGHTEST else 0),),
        plan=(
            with_verdict(hypothesis, f"it gets the tests further, and some still fail{_first_failure(state, version)}"),
        ),
    )


def _first_failure(state: State, version: Version) -> str:
    own = [test for test in state.origin_of(version)[0].tests if test in version.failures] or state.to_mend(version)
    return "".join(f", as {test} does with {version.failures[test]}" for test in own[:1])


def as_only_version(state: State, version: Version) -> Change:
    ancestors = {each.origin for each in state.lineage(version)}
    plan = [replace(each, status="kept", note="") for each in state.plan if each.id in ancestors]
    plan += [
        closed(each, "no longer needed") for each in state.plan if each.status == "open" and each.id not in ancestors
    ]
    hypotheses, contenders = _carried(state, version)
    return Change(
        f"kept: {version.repairs[-1].summary}",
        versions=(*(replace(each, weight=0) for each in state.versions), replace(version, weight=1)),
        plan=(*plan, *hypotheses),
        contenders=tuple(contenders),
        work=None,
        stop=state.stop if state.to_mend(version) else "Nothing is left that a patch could mend.",
    )


def _carried(state: State, version: Version) -> tuple[list[Hypothesis], list[Contender]]:
    """The passing patches of other groups move on to the new version, so that no answer of the model is lost."""
    origin, parent = state.origin_of(version)
    settled = contest_of(state, origin)
    hypotheses: dict[int, Hypothesis] = {}
    contenders = []
    for each in state.contenders:
        old, repair = state.plan[each.hypothesis], each.finalist.repair
        if each in settled or old.version != parent.id or not version.failures.keys() >= set(old.tests):
            continue
        if patch := shifted(repair.patch, version.repairs[-1].patch):
            id = len(state.plan) + len(hypotheses)
            moved = hypotheses.setdefault(
                old.id, replace(closed(old, "moved here"), id=id, version=version.id, tried=tried_for(state, old))
            )
            contenders.append(Contender(moved.id, replace(each.finalist, repair=replace(repair, patch=patch))))
    return list(hypotheses.values()), contenders
