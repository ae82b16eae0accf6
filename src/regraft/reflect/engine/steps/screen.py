"""Try the next candidates of the hypothesis in hand, through the gate."""

import dataclasses
import time

from msgspec.structs import replace

from regraft.reflect.engine.change import Change
from regraft.reflect.engine.contest import contest_of
from regraft.reflect.engine.plan import with_verdict
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Contender, Spent, State
from regraft.reflect.gate.screening import Screening
from regraft.reflect.gate.verdict import preference
from regraft.sandbox.session import OutOfTime

# The most test time that a kill can lose.
_CHECKPOINT_SECONDS = 4


def screen(state: State, resources: Resources) -> Change:
    work, hypothesis, version = state.in_hand
    context = dataclasses.replace(resources.context(version, hypothesis), deadline=resources.proposing_deadline)
    screening = Screening(context, work.candidates or (), state.seen, state.excused)
    until = time.monotonic() + _CHECKPOINT_SECONDS
    try:
        while screening.waiting and time.monotonic() < until:
            screening.try_next()
    except OutOfTime:
        if not screening.tried:
            raise
    passing = [Contender(hypothesis.id, each) for each in screening.finalists if each.complete or each.resolves]
    further = [*work.finalists, *(each for each in screening.finalists if not (each.complete or each.resolves))]
    # With a patch in hand that passes, one that only gets further is not worth a run of the suite.
    is_passed = any(each.finalist.complete for each in (*passing, *contest_of(state, hypothesis)))
    finalists = () if is_passed else tuple(sorted(further, key=preference))
    hypothesis = replace(
        with_verdict(hypothesis, screening.verdict)
        if screening.turned_down or not hypothesis.turned_down
        else hypothesis,
        tried=hypothesis.tried + len(screening.tried),
        turned_down=hypothesis.turned_down + screening.turned_down,
    )
    count = len(screening.tried)
    return Change(
        f"tried {count} {'change' if count == 1 else 'changes'} to {hypothesis.suspect.qualname}",
        tests=_outcome(len(passing), len(screening.finalists) - len(passing), screening.turned_down),
        plan=(hypothesis,),
        work=replace(work, candidates=screening.waiting, finalists=finalists),
        contenders=(*state.contenders, *passing),
        refused=tuple(screening.refused),
        seen=tuple(screening.tried),
        spent=Spent(candidates=len(screening.tried)),
    )


def _outcome(passing: int, further: int, turned_down: int) -> str:
    counts = {
        "made the test pass": passing,
        "got the test further": further,
        "made it pass, but broke another or cheated": turned_down,
    }
    return ", ".join(f"{count} {what}" for what, count in counts.items() if count) or "the test still fails"
