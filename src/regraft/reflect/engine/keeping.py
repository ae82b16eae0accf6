"""What a proven stage does to the plan: it takes over, or competes with its parent as a side branch."""

from msgspec.structs import replace

from regraft.asg.patch import shifted
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.contest import contest_of, tried_for
from regraft.reflect.engine.plan import closed, with_verdict
from regraft.reflect.engine.state import Contender, Hypothesis, Stage, State

# A stage that leaves its own group unmended is a guess, and competes with its parent for the budget.
_SIDE_BRANCH = 0.4
# Below this, guesses have been piled on guesses for long enough.
_LIGHTEST_BRANCH = 0.1
# A mended reference is no guess, least of all when tests pass for it: what still fails is likely another fault.
_BEHIND_AN_ERROR, _BEHIND_A_MENDED_ERROR = 1.5, 10
# A draft of a missing definition is quicker to correct than to write again.
_DRAFT = 80


def mends_its_group(state: State, stage: Stage) -> bool:
    """With no failure that its parent did not have."""
    hypothesis, parent = state.origin_of(stage)
    others = parent.failures.keys() - set(hypothesis.tests)
    return stage.mended > parent.mended and others.issuperset(state.to_mend(stage))


def as_side_branch(state: State, stage: Stage, *, resolves: bool) -> Change:
    hypothesis, parent = state.origin_of(stage)
    if resolves:
        worth = _BEHIND_A_MENDED_ERROR if stage.mended > parent.mended else _BEHIND_AN_ERROR
    else:
        worth = _DRAFT if stage.repairs[-1].is_draft else _SIDE_BRANCH
    weight = parent.weight * worth
    return Change(
        f"a side branch: {stage.repairs[-1].summary}",
        stages=(replace(stage, weight=weight if weight >= _LIGHTEST_BRANCH else 0),),
        plan=(
            with_verdict(hypothesis, f"it gets the tests further, and some still fail{_first_failure(state, stage)}"),
        ),
    )


def _first_failure(state: State, stage: Stage) -> str:
    own = [test for test in state.origin_of(stage)[0].tests if test in stage.failures] or state.to_mend(stage)
    return "".join(f"\n{test}: {stage.failures[test]}" for test in own[:1])


def as_only_stage(state: State, stage: Stage) -> Change:
    ancestors = {each.origin for each in state.lineage(stage)}
    plan = [replace(each, status="kept", note="") for each in state.plan if each.id in ancestors]
    plan += [
        closed(each, "no longer needed") for each in state.plan if each.status == "open" and each.id not in ancestors
    ]
    hypotheses, contenders = _carried(state, stage)
    return Change(
        f"kept: {stage.repairs[-1].summary}",
        stages=(*(replace(each, weight=0) for each in state.stages), replace(stage, weight=1)),
        plan=(*plan, *hypotheses),
        contenders=tuple(contenders),
        work=None,
        stop=state.stop if state.to_mend(stage) else "Nothing is left that a patch could mend.",
    )


def _carried(state: State, stage: Stage) -> tuple[list[Hypothesis], list[Contender]]:
    """The passing patches of other groups move on to the new stage, so that no answer of the model is lost."""
    origin, parent = state.origin_of(stage)
    settled = contest_of(state, origin)
    hypotheses: dict[int, Hypothesis] = {}
    contenders = []
    for each in state.contenders:
        old, repair = state.plan[each.hypothesis], each.finalist.repair
        if each in settled or old.stage != parent.id or not stage.failures.keys() >= set(old.tests):
            continue
        if patch := shifted(repair.patch, stage.repairs[-1].patch):
            id = len(state.plan) + len(hypotheses)
            moved = hypotheses.setdefault(
                old.id, replace(closed(old, "moved here"), id=id, stage=stage.id, tried=tried_for(state, old))
            )
            contenders.append(Contender(moved.id, replace(each.finalist, repair=replace(repair, patch=patch))))
    return list(hypotheses.values()), contenders
