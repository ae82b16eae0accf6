"""Prove a patch on the whole suite. If it holds it becomes a version; if not, the run goes back to the plan."""

from msgspec.structs import replace

from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.confirming import NEAR_ONLY, near_tests
from regraft.reflect.engine.contest import contest_of, exchanged, to_weigh_again
from regraft.reflect.engine.drafts import is_skeleton
from regraft.reflect.engine.excuses import UNSTABLE
from regraft.reflect.engine.keeping import as_partial
from regraft.reflect.engine.plan import closed, with_verdict
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Contender, Hypothesis, Spent, State, Version
from regraft.reflect.gate.proof import Proof, prove
from regraft.reflect.gate.verdict import Finalist, Refusal, failures_of, tally

# Each audit costs a run of the suite, so a hypothesis gets few partial versions.
_MOST_DRAFTS, _MOST_GUESSES = 2, 1


def audit(state: State, resources: Resources) -> Change:
    """Of the contender that the weighing asked for, or else of a finalist that only gets the tests further."""
    if contender := state.to_prove:
        change = _audited(state, resources, contender)
        rivals = [each for each in contest_of(state, state.plan[contender.hypothesis]) if each != contender]
        others = exchanged(state, [contender, *rivals], to_weigh_again(rivals))
        return _with_contenders(change, others)
    work, hypothesis, _ = state.in_hand
    finalist, *rest = work.finalists
    if _has_enough_guesses(state, hypothesis, finalist) and not finalist.complete:
        return Change("passed over patches that are no better than an earlier one", work=replace(work, finalists=()))
    change = _audited(state, resources, Contender(hypothesis.id, finalist))
    is_void = change.work is None
    return _with_contenders(
        change if is_void else replace(change, work=replace(work, finalists=tuple(rest))), state.contenders
    )


def _with_contenders(change: Change, others: tuple[Contender, ...]) -> Change:
    return replace(change, contenders=(*others, *(change.contenders or ())))


def _has_enough_guesses(state: State, hypothesis: Hypothesis, finalist: Finalist) -> bool:
    guesses = [version for version in state.versions if version.origin == hypothesis.id]
    return len(guesses) >= (_MOST_DRAFTS if finalist.repair.is_draft else _MOST_GUESSES)


def _audited(state: State, resources: Resources, contender: Contender) -> Change:
    """Its `contenders` has this one if it is now proven, and still in the running."""
    hypothesis, finalist = state.plan[contender.hypothesis], contender.finalist
    context, patch = resources.context(state.versions[hypothesis.version], hypothesis), finalist.repair.patch
    near = near_tests(state, resources, hypothesis)
    proof = prove(context, finalist, state.excused, near)
    change = Change(
        finalist.repair.summary,
        diff=context.diff(patch),
        tests=tally(proof.outcome) if near is None else "tried on the tests near it",
        excused=dict.fromkeys(proof.unstable, UNSTABLE),
        spent=Spent(test_runs=int(near is None)),
    )
    if hypothesis.tests[0] in proof.unstable:
        return _locate_again(state, hypothesis, change)
    if failed := next((each for each in proof.audits if not each.passed), None):
        return replace(
            change,
            summary=f"dropped a patch, as {failed.reason}",
            plan=(replace(with_verdict(hypothesis, failed.reason), turned_down=hypothesis.turned_down + 1),),
            refused=() if failed.name == "regression" else (Refusal(change.diff, failed.reason),),
        )
    version = _new_version(state, resources, hypothesis, finalist, proof)
    version = replace(version, digest=context.digest(context.files_after(patch)))
    if near is not None:
        version = replace(version, is_proven=False, audits=(NEAR_ONLY, *version.audits[1:]))
    state = merged(state, change)
    left = set(state.to_mend(version))
    # A choice that lets a file import has not passed until the tests in that file have.
    uncovers = finalist.is_decision and not left <= state.versions[hypothesis.version].failures.keys()
    has_passed = finalist.resolves or (left.isdisjoint(hypothesis.tests) and not uncovers)
    if has_passed and not (left and is_skeleton(version, resources)):
        proven = replace(contender, status="new", version=version.id)
        return replace(change, summary=f"passes: {change.summary}", versions=(version,), contenders=(proven,))
    partial = as_partial(state, version, resolves=False)
    return replace(change, summary=partial.summary, versions=partial.versions, plan=partial.plan)


def _new_version(
    state: State, resources: Resources, hypothesis: Hypothesis, finalist: Finalist, proof: Proof
) -> Version:
    parent, found = state.versions[hypothesis.version], resources.store.outcome(state.versions[0].outcome)
    return Version(
        id=len(state.versions),
        outcome=resources.store.keep(proof.outcome),
        failures=failures_of(proof.outcome),
        parent=parent.id,
        origin=hypothesis.id,
        repairs=(*parent.repairs, replace(finalist.repair, proposer=hypothesis.proposer)),
        audits=proof.audits,
        mended=len(proof.outcome.passed - found.passed - state.excused.keys() - set(proof.unstable)),
        weight=0,
    )


def _locate_again(state: State, hypothesis: Hypothesis, change: Change) -> Change:
    """The test that led the group is unstable, so the suspects that it pointed to mean nothing."""
    version = state.versions[hypothesis.version]
    void = (each for each in state.plan if each.version == version.id and each.status == "open")
    return replace(
        change,
        summary="a failing test turned out to be unstable",
        versions=(replace(version, groups=None),),
        plan=tuple(closed(each, "its test is unstable") for each in void),
        work=None,
    )
