"""Why the tests fail, in sentences for the user, where that is more than a bug."""

from collections.abc import Sequence

from regraft.asg.graph import Graph
from regraft.reflect.causes.conflicts import unsettled_merge
from regraft.reflect.causes.history.change import UserChange
from regraft.reflect.causes.unfinished import unfinished_work
from regraft.reflect.locate.suspect import FailureGroup
from regraft.sandbox.outcome import Outcome


def diagnosis(
    graph: Graph, outcome: Outcome, groups: Sequence[FailureGroup], change: UserChange | None
) -> tuple[str, ...]:
    if change and change.breakage:
        return (change.breakage.sentence,)
    results = {result.id: result for result in outcome.failing}
    clearest = [results[group.tests[0]] for group in groups]
    return tuple(filter(None, [unsettled_merge(graph, outcome) or unfinished_work(graph, outcome, clearest)]))
