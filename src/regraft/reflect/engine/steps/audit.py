"""Prove the best finalist on the whole suite. If it holds it becomes a stage; if not, the run goes back to the plan."""

from msgspec.structs import replace

from regraft.asg.diff import changes_between, readable_diff
from regraft.asg.patch import patched
from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.doubts import doubt_of_blind_edit
from regraft.reflect.engine.plan import closed, with_verdict
from regraft.reflect.engine.settings import Proposer
from regraft.reflect.engine.state import Operation, Spent, Stage, State
from regraft.reflect.engine.steps.observe import UNSTABLE
from regraft.reflect.gate.proof import Proof, prove
from regraft.reflect.gate.verdict import Finalist, failures_of, tally

# A stage that leaves its own group unmended is a guess, and competes with its parent for the budget.
_SIDE_BRANCH = 0.4
# Below this, guesses have been piled on guesses for long enough.
_LIGHTEST_BRANCH = 0.1
# A mended reference is no guess, least of all when tests pass for it: what still fails is likely another fault.
_BEHIND_AN_ERROR, _BEHIND_A_MENDED_ERROR = 1.5, 10
# A draft of a missing definition is quicker to correct than to write again.
_DRAFT = 80
_MOST_STRUCTURAL_BRANCHES = 3
_MOST_DRAFTS = 2


def audit(state: State, bench: Bench) -> Change:
    work, hypothesis, stage = state.in_hand
    finalist, *others = work.finalists
    doubt = finalist.candidate.doubt or doubt_of_blind_edit(state)
    finalist = replace(finalist, candidate=replace(finalist.candidate, doubt=doubt))
    ground = bench.ground(stage, hypothesis)
    digest = ground.digest(ground.files_after(finalist.candidate.patch))
    if digest in state.rejected or _outdone(state, finalist):
        why = "you rejected" if digest in state.rejected else "is no better than an earlier one"
        return Change(f"passed over a patch that {why}", work=replace(work, finalists=tuple(others)))
    proof = prove(ground, finalist, state.excused)
    sources = ground.graph.sources
    change = Change(
        finalist.candidate.summary,
        diff=readable_diff(changes_between(sources, patched(sources, finalist.candidate.patch))),
        tests=tally(proof.outcome),
        excused=dict.fromkeys(proof.unstable, UNSTABLE),
        spent=Spent(test_runs=1),
        work=replace(work, finalists=tuple(others)),
    )
    if hypothesis.tests[0] in proof.unstable:
        return _locate_again(state, change)
    if failed := next((each for each in proof.audits if not each.passed), None):
        hypothesis = replace(with_verdict(hypothesis, failed.reason), turned_down=hypothesis.turned_down + 1)
        return replace(change, summary=f"turned down by the {failed.name} audit: {failed.reason}", plan=(hypothesis,))
    return _keep(state, replace(_new_stage(state, bench, finalist, proof), digest=digest), change)


def _outdone(state: State, finalist: Finalist) -> bool:
    """Each audit costs a run of the suite, so a hypothesis gets few side branches, and a stage one doubted patch."""
    _, hypothesis, stage = state.in_hand
    siblings = [each for each in state.stages if each.parent == stage.id]
    if finalist.candidate.doubt:
        return any(each.doubt and hypothesis.tests[0] not in each.failures for each in siblings)
    guesses = [each for each in siblings if each.origin == hypothesis.id and not each.doubt]
    if hypothesis.proposer == "structural":
        return len(guesses) >= _MOST_STRUCTURAL_BRANCHES
    return len(guesses) >= (_MOST_DRAFTS if hypothesis.proposer == "missing" else 1) and not finalist.complete


def _new_stage(state: State, bench: Bench, finalist: Finalist, proof: Proof) -> Stage:
    _, hypothesis, parent = state.in_hand
    found = bench.store.outcome(state.stages[0].outcome)
    return Stage(
        id=len(state.stages),
        outcome=bench.store.keep(proof.outcome),
        failures=failures_of(proof.outcome),
        parent=parent.id,
        origin=hypothesis.id,
        operations=(*parent.operations, Operation(finalist.candidate, hypothesis.proposer, hypothesis.suspect.node)),
        audits=proof.audits,
        mended=len(proof.outcome.passed - found.passed - state.excused.keys() - set(proof.unstable)),
        weight=parent.weight,
    )


def _keep(state: State, new: Stage, change: Change) -> Change:
    _, hypothesis, parent = state.in_hand
    if new.doubt:
        hypothesis = with_verdict(hypothesis, f"passes, but {new.doubt}")
        return replace(
            change, summary=f"doubted: {change.summary}", stages=(replace(new, weight=0),), plan=(hypothesis,)
        )
    mends = new.mended > parent.mended
    remaining = set(state.to_mend(new)) - change.excused.keys()
    if not (mends and remaining <= parent.failures.keys() - set(hypothesis.tests)):
        weight = parent.weight * _worth(hypothesis.proposer, mends=mends)
        new = replace(new, weight=weight if weight >= _LIGHTEST_BRANCH else 0)
        hypothesis = with_verdict(hypothesis, "it gets the tests further, and some still fail")
        return replace(change, summary=f"a side branch: {change.summary}", stages=(new,), plan=(hypothesis,))
    ancestors = {stage.origin for stage in state.lineage(new)}
    left = [each for each in state.plan if each.status == "open" or each.id in ancestors]
    plan = [
        replace(each, status="kept", note="") if each.id in ancestors else closed(each, "no longer needed")
        for each in left
    ]
    return replace(
        change,
        summary=f"kept: {change.summary}",
        stages=(*(replace(stage, weight=0) for stage in state.stages), replace(new, weight=1)),
        plan=tuple(plan),
        work=None,
        stop="" if remaining else "Nothing is left that a patch could mend.",
    )


def _worth(proposer: Proposer, *, mends: bool) -> float:
    """Of a side branch, beside its parent."""
    if proposer == "structural":
        return _BEHIND_A_MENDED_ERROR if mends else _BEHIND_AN_ERROR
    return _DRAFT if proposer == "missing" else _SIDE_BRANCH


def _locate_again(state: State, change: Change) -> Change:
    """The test that led the group is unstable, so the suspects that it pointed to mean nothing."""
    _, _, stage = state.in_hand
    void = (each for each in state.plan if each.stage == stage.id and each.status == "open")
    return replace(
        change,
        summary="a failing test turned out to be unstable",
        stages=(replace(stage, groups=None),),
        plan=tuple(closed(each, "its test is unstable") for each in void),
        work=None,
    )
