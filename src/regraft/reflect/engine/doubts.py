"""When a stage that leaves failures behind is too doubtful to offer as a partial repair."""

from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.state import Stage, State
from regraft.reflect.gate.ground import edited_nodes, tests_running


def doubt_of(state: State, bench: Bench, stage: Stage) -> str:
    left = set(state.to_mend(stage))
    if stage.doubt or not left:
        return stage.doubt
    graph, outcome = bench.graph(stage.operations), bench.store.outcome(stage.outcome)
    for each in state.lineage(stage):
        if each.origin is None:
            continue
        hypothesis = state.plan[each.origin]
        if hypothesis.proposer != "structural" and not left.isdisjoint(hypothesis.tests):
            return "it mends only some of the failures that seem to share a cause"
        # Any name that lets a file import lets its other tests pass, whether it is the right name or not.
        edited = edited_nodes(bench.graph(each.operations[:-1]), each.operations[-1].candidate.patch)
        after = (
            graph.node(node.id) if node.id in graph else graph.node_at(node.file, node.start_line) for node in edited
        )
        functions = [node for node in after if node and node.kind != "module"]
        if hypothesis.proposer == "structural" and not left.isdisjoint(tests_running(outcome, functions)):
            return "tests that run the rewired code still fail"
    return ""
