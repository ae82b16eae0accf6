"""Lay a stage's failures on the graph, and grow the plan from the suspects."""

from msgspec.structs import replace

from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.diagnosis import diagnosis
from regraft.reflect.engine.drafts import drafts_in, narrowed_to_drafts
from regraft.reflect.engine.plan import MOST_GROUPS, hypotheses_for
from regraft.reflect.engine.state import State
from regraft.reflect.locate import ranking
from regraft.reflect.locate.hint import with_hint
from regraft.sandbox.preludes import with_preludes

# In each group. A test without its prelude is still judged in its real order, by the proof.
_MOST_WITH_PRELUDES = 2


def locate(state: State, bench: Bench) -> Change:
    stage = state.unlocated
    assert stage
    graph, outcome = bench.graph(stage.repairs), bench.store.outcome(stage.outcome)
    found = ranking.locate(graph, outcome, ignore=state.excused)
    drafts = drafts_in(stage, bench)
    groups = tuple(with_hint(narrowed_to_drafts(group, drafts), state.settings.hint) for group in found)
    clearest = [test for group in groups[:MOST_GROUPS] for test in group.tests[:_MOST_WITH_PRELUDES]]
    ordered = with_preludes(bench.sandbox, bench.files(stage.repairs), outcome, clearest, bench.deadline)
    stage = replace(stage, groups=groups, outcome=stage.outcome if ordered is outcome else bench.store.keep(ordered))
    leads = [group.suspects[0].node for group in groups if group.suspects]
    return Change(
        f"most suspect: {', '.join(dict.fromkeys(leads[:3]))}" if leads else "no suspects",
        stages=(stage,),
        plan=tuple(hypotheses_for(state, bench, stage)),
        diagnosis=() if stage.repairs else diagnosis(graph, outcome, groups),
    )
