"""Choose the best stage, cut it down, and say how the run ended."""

from contextlib import suppress

from msgspec.structs import replace

from regraft.asg.diff import FileChange, changes_between, readable_diff
from regraft.asg.patch import moves_of
from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.standing import doubt_of
from regraft.reflect.engine.state import Ending, Excuse, Offer, Spent, Stage, State, Status
from regraft.reflect.engine.trim import trimmed
from regraft.reflect.engine.writing import as_on_disk
from regraft.sandbox.session import OutOfTime


def conclude(state: State, bench: Bench) -> Change:
    change = _concluded(state, bench)
    return replace(change, spent=change.spent + bench.questions.give_up())


def _concluded(state: State, bench: Bench) -> Change:
    if not state.stages:
        reason = f"{state.stop} No run of the suite was finished: raise --max-seconds."
        return Change(reason, ending=Ending("error", reason))
    best, ending = _best_believed(state, bench), with_doubted(state, bench, _without_patch(state))
    if not best:
        return Change(ending.status, ending=ending)
    runs = bench.sandbox.fresh_runs
    with suppress(OutOfTime):
        best = trimmed(state, best, bench)
    offer = Offer(best.id, _changes(bench, best))
    status: Status
    if best.failures or any(excuse.kind == "environment" for excuse in _still_skipped(state, bench, best)):
        status, reason = "partial", f"The patch mends some failures and breaks nothing. {state.stop}"
    else:
        status, reason = "repaired", "With the patch, the whole suite passes in a fresh process."
    return Change(
        status,
        diff=readable_diff(offer.changes),
        stages=(best,),
        spent=Spent(test_runs=bench.sandbox.fresh_runs - runs),
        ending=replace(ending, status=status, reason=reason, offer=offer),
        decision="waiting",
    )


def _still_skipped(state: State, bench: Bench, stage: Stage) -> list[Excuse]:
    skipped = (result.id for result in bench.store.outcome(stage.outcome).results if result.status == "skipped")
    return [state.excused[test] for test in skipped if test in state.excused]


def _changes(bench: Bench, stage: Stage) -> tuple[FileChange, ...]:
    changes = changes_between(bench.graph().sources, bench.changed(stage.repairs))
    origins = {to: path for repair in stage.repairs for path, to in moves_of(repair.patch).items() if to}
    return tuple(as_on_disk(bench.repo, change, origins.get(change.path, change.path)) for change in changes)


def _useful(state: State) -> list[Stage]:
    stages = [stage for stage in state.stages if stage.mended and stage.digest not in state.rejected]
    return sorted(stages, key=lambda stage: (-stage.mended, -stage.chance, len(stage.repairs)))


def _best_believed(state: State, bench: Bench) -> Stage | None:
    return next((stage for stage in _useful(state) if not doubt_of(state, bench, stage)), None)


def with_doubted(state: State, bench: Bench, ending: Ending) -> Ending:
    """With the doubted patch that mends most, if that is more than any believed one does."""
    stage, believed = next(iter(_useful(state)), None), _best_believed(state, bench)
    if not stage or (believed and believed.mended >= stage.mended):
        return ending
    is_whole = ending.status == "unrepaired" and not stage.failures
    question = stage.question
    rivals = [state.stages[choice.index] for choice in question.choices] if question else []
    return replace(
        ending,
        reason=f"A patch passes the tests, on too little evidence. {ending.reason}" if is_whole else ending.reason,
        doubted=_doubted_offer(state, bench, stage),
        question=question,
        choices=tuple(_doubted_offer(state, bench, rival) for rival in rivals),
    )


def _doubted_offer(state: State, bench: Bench, stage: Stage) -> Offer:
    tests = [repair.weight.test for repair in stage.repairs if repair.weight]
    tests += [f"Test what `{each.question.call}` should do." for each in state.lineage(stage) if each.question]
    doubt = doubt_of(state, bench, stage) or "another patch passes too"
    return Offer(stage.id, _changes(bench, stage), doubt, " ".join(dict.fromkeys(filter(None, tests))))


def _without_patch(state: State) -> Ending:
    found = state.stages[0]
    if state.to_mend(found):
        return Ending("error", state.model_error) if state.model_error else Ending("unrepaired", state.stop)
    if environment := [excuse.reason for excuse in state.excused.values() if excuse.kind == "environment"]:
        return Ending("error", environment[0])
    if not found.failures:
        return Ending("passing", "Nothing failed.")
    return Ending("unrepaired", "Only unstable tests failed, and those cannot prove a patch.")
