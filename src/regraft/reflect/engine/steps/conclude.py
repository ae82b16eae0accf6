"""Choose the best stage, cut it down, and say how the run ended."""

from contextlib import suppress

from msgspec.structs import replace

from regraft.asg.diff import changes_between, readable_diff
from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.doubts import doubt_of
from regraft.reflect.engine.state import Ending, Offer, Spent, Stage, State
from regraft.reflect.engine.trim import trimmed
from regraft.sandbox.session import OutOfTime


def conclude(state: State, bench: Bench) -> Change:
    if not state.stages:
        reason = f"The suite did not finish in {state.settings.max_seconds:g} seconds: raise --max-seconds."
        return Change(reason, ending=Ending("error", reason))
    useful = sorted((stage for stage in state.stages if stage.mended), key=lambda s: (-s.mended, len(s.operations)))
    best = next((stage for stage in useful if not doubt_of(state, bench, stage)), None)
    doubted = _offer(state, bench, useful[0]) if useful and useful[0].mended > (best.mended if best else 0) else None
    if not best:
        ending = replace(_without_patch(state), doubted=doubted)
        return Change(ending.status, ending=ending)
    runs = bench.sandbox.fresh_runs
    with suppress(OutOfTime):
        best = trimmed(state, best, bench)
    offer = _offer(state, bench, best)
    if best.failures:
        ending = Ending("partial", f"The patch mends some failures and breaks nothing. {state.stop}", offer, doubted)
    else:
        ending = Ending("repaired", "With the patch, the whole suite passes in a fresh process.", offer)
    return Change(
        ending.status,
        diff=readable_diff(offer.changes),
        stages=(best,),
        spent=Spent(test_runs=bench.sandbox.fresh_runs - runs),
        ending=ending,
        decision="waiting",
    )


def _offer(state: State, bench: Bench, stage: Stage) -> Offer:
    changes = changes_between(bench.graph().sources, bench.changed(stage.operations))
    return Offer(stage.id, changes, doubt_of(state, bench, stage))


def _without_patch(state: State) -> Ending:
    found = state.stages[0]
    if not found.failures:
        return Ending("passing", "Nothing failed.")
    if state.to_mend(found):
        return Ending("unrepaired", state.stop)
    excuses = [state.excused[test] for test in found.failures]
    if environment := [excuse.reason for excuse in excuses if excuse.kind == "environment"]:
        return Ending("error", environment[0])
    return Ending("unrepaired", "Only unstable tests failed, and those cannot prove a patch.")
