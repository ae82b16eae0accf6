"""A definition that a model wrote from nothing answers for the failures that it was meant to mend."""

from msgspec.structs import replace

from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.state import Stage, State
from regraft.reflect.gate.progress import reached_a_later_line
from regraft.reflect.locate.suspect import FailureGroup


def narrowed_to_drafts(group: FailureGroup, state: State, stage: Stage, bench: Bench) -> FailureGroup:
    """An edit anywhere else could only bend sound code to suit a wrong draft."""
    test = group.tests[0]
    for drafted in state.lineage(stage):
        if drafted.parent is None or drafted.origin is None or state.plan[drafted.origin].proposer != "missing":
            continue
        parent = state.stages[drafted.parent]
        before, after = bench.graph(parent.operations), bench.graph(drafted.operations)
        drafts = [suspect for suspect in group.suspects if suspect.node in after and suspect.node not in before]
        if drafts and test in state.plan[drafted.origin].tests and _is_stuck(test, parent, stage, bench):
            total = sum(suspect.score for suspect in drafts)
            return replace(group, suspects=tuple(replace(each, score=each.score / total) for each in drafts))
    return group


def _is_stuck(test: str, earlier: Stage, later: Stage, bench: Bench) -> bool:
    outcomes = (bench.store.outcome(stage.outcome) for stage in (earlier, later))
    before, after = (next(result for result in outcome.results if result.id == test) for outcome in outcomes)
    return not reached_a_later_line(before, after)
