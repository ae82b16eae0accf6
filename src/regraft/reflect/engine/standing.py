"""Whether a version may be written unasked: each of its repairs has passed its own tests, and been believed."""

from regraft.asg.surgery.performing import edited_nodes
from regraft.reflect.covering import files_loaded_by, tests_running
from regraft.reflect.engine.drafts import drafts_in, tests_using
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import State, Version


def doubt_of(state: State, resources: Resources, version: Version) -> str:
    if version.is_trimmed:
        return ""
    if unfinished := _unfinished(state, resources, version):
        return unfinished
    if unheard := _left_out_reaching(state, resources, version):
        return f"{unheard} may run the changed code and was left out, so nothing says that it still passes"
    weights = [repair.weight for repair in version.repairs]
    doubted = [weight for weight in weights if weight and not weight.believed]
    if doubted:
        return min(doubted, key=lambda weight: weight.chance).reason
    return "" if all(weights) else "the run ended before it was weighed"


def _left_out_reaching(state: State, resources: Resources, version: Version) -> str:
    """A test that could not run here, in a file that imports changed code. It stopped too early for a trace to say."""
    graph, outcome = resources.graph(version.repairs), resources.store.outcome(version.outcome)
    changed, passed = resources.changed(version.repairs).keys(), outcome.passed
    first_in_file: dict[str, str] = {}
    for result in outcome.results:
        excuse = state.excused.get(result.id)
        is_left_out = excuse and excuse.kind == "environment" and result.id not in passed
        if is_left_out and result.file in graph.sources:
            first_in_file.setdefault(result.file, result.id)
    for file, test in first_in_file.items():
        if not changed.isdisjoint(files_loaded_by(graph, file)):
            return test
    return ""


def _unfinished(state: State, resources: Resources, version: Version) -> str:
    """A patch whose own tests still fail is not yet one that passes."""
    left = set(state.to_mend(version))
    if not left:
        return ""
    graph, outcome = resources.graph(version.repairs), resources.store.outcome(version.outcome)
    if not left.isdisjoint(tests_using(drafts_in(version, resources), graph, outcome)):
        return "tests that use the new definition still fail"
    for each in state.lineage(version)[:-1]:
        repair = version.repairs[len(each.repairs) - 1]
        if not (repair.weight and repair.weight.resolves):
            if not left.isdisjoint(state.origin_of(each)[0].tests):
                return "it mends only some of the failures that seem to share a cause"
            continue
        # Any name that lets a file import lets its other tests pass, whether it is the right name or not.
        edited = edited_nodes(resources.graph(each.repairs[:-1]), repair.patch)
        after = (
            graph.node(node.id) if node.id in graph else graph.node_at(node.file, node.start_line) for node in edited
        )
        functions = [node for node in after if node and node.kind != "module"]
        if not left.isdisjoint(tests_running(outcome, functions)):
            return "tests that run the rewired code still fail"
    return ""
