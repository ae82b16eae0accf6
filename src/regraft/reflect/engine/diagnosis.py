"""Why the tests fail, in sentences for the user, where that is more than a bug."""

from collections.abc import Sequence

from regraft.asg.graph import Graph
from regraft.reflect.causes.unfinished import unfinished_work
from regraft.reflect.locate.suspect import FailureGroup
from regraft.sandbox.outcome import Outcome


def diagnosis(graph: Graph, outcome: Outcome, groups: Sequence[FailureGroup]) -> tuple[str, ...]:
    results = {result.id: result for result in outcome.failing}
    clearest = [results[group.tests[0]] for group in groups]
    return tuple(filter(None, [unfinished_work(graph, outcome, clearest)]))
