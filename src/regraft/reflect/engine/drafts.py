"""A definition that a model wrote from nothing answers for the failures that it was meant to mend."""

from msgspec.structs import replace

from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.state import Stage, State
from regraft.reflect.locate.suspect import FailureGroup


def narrowed_to_drafts(group: FailureGroup, state: State, stage: Stage, bench: Bench) -> FailureGroup:
    """An edit anywhere else could only bend sound code to suit a wrong draft."""
    for drafted in state.lineage(stage):
        origin = None if drafted.origin is None else state.plan[drafted.origin]
        if origin and origin.proposer == "missing" and group.tests[0] in origin.tests:
            before, after = bench.graph(drafted.operations[:-1]), bench.graph(drafted.operations)
            if drafts := [each for each in group.suspects if each.node in after and each.node not in before]:
                total = sum(each.score for each in drafts)
                return replace(group, suspects=tuple(replace(each, score=each.score / total) for each in drafts))
    return group
