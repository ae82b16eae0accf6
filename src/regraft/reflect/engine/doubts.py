"""Doubts that come from how a patch was reached, which the gate cannot see in the patch itself."""

from regraft.reflect.covering import tests_running
from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.drafts import drafts_in, tests_using
from regraft.reflect.engine.state import Stage, State
from regraft.reflect.gate.ground import edited_nodes


def doubt_of_blind_edit(state: State) -> str:
    _, hypothesis, stage = state.in_hand
    if hypothesis.proposer != "search":
        return ""
    node, tests = hypothesis.suspect.node, set(hypothesis.tests)
    for other in (each.operations[-1] for each in state.stages if each.parent == stage.id):
        if other.candidate.rival == node:
            return f"the tests cannot tell whether the fault is here or in {other.node}"
    # Enough blind edits to one node can be made to fit any test.
    for earlier in (state.plan[each.origin] for each in state.lineage(stage) if each.origin is not None):
        if earlier.proposer != "structural" and earlier.suspect.node == node and tests.intersection(earlier.tests):
            return "it piles a blind edit on another guess at the same node"
    return ""


def doubt_of(state: State, bench: Bench, stage: Stage) -> str:
    """Why a stage should not be offered. One that leaves failures behind has more to answer for."""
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
    if not left.isdisjoint(tests_using(drafts_in(stage, bench), graph, outcome)):
        return "tests that use the new definition still fail"
    return ""
