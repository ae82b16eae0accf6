"""Which tests run which nodes."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from rustworkx import bfs_layers

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.sandbox.outcome import Outcome, TestResult


def tests_running(outcome: Outcome, nodes: Sequence[Node]) -> list[str]:
    return [
        test
        for test, lines in outcome.trace.lines.items()
        if any(node.start_line <= line <= node.end_line for node in nodes for line in lines.get(node.file, ()))
    ]


def tests_by_node(graph: Graph, results: Iterable[TestResult]) -> dict[str, list[TestResult]]:
    """Under the id of the function that each is, with any parameters."""
    ids = {(node.file, node.qualname): node.id for node in graph.nodes if node.kind == "function"}
    found: dict[str, list[TestResult]] = {}
    for result in results:
        qualname = ".".join(result.id.partition("[")[0].split("::")[1:])
        if id := ids.get((result.file, qualname)):
            found.setdefault(id, []).append(result)
    return found


def files_loaded_by(graph: Graph, test_file: str) -> set[str]:
    """Through its own imports and those of its conftest.py files, at any depth, in functions too."""
    conftests = (str(folder / "conftest.py") for folder in PurePosixPath(test_file).parents)
    starts = [graph.index(graph.module_of(file).id) for file in {test_file, *conftests} if file in graph.sources]
    importing = graph.digraph_of(edge for edge in graph.edges if edge.kind == "imports" and not edge.type_checking)
    return {graph.nodes[index].file for layer in bfs_layers(importing, starts) for index in layer}


def nodes_run_by(graph: Graph, outcome: Outcome, results: Sequence[TestResult]) -> list[Node]:
    """Those with a line that the tests ran, or that their errors came through."""
    places = []
    for result in results:
        lines = outcome.trace.lines.get(result.id, {})
        places += [(file, line) for file in lines for line in lines[file]]
        places += [(frame.file, frame.line) for frame in result.failure.frames] if result.failure else []
    return list(dict.fromkeys(node for place in places if (node := graph.node_at(*place))))


def node_of_test(graph: Graph, result: TestResult) -> Node | None:
    """The node that a test id names; for a doctest, the one whose docstring it is."""
    if result.file not in graph.sources:
        return None
    names = result.id.partition("[")[0].split("::")[1:]
    if result.kind == "doctest":
        named = [node for node in graph.nodes if node.file == result.file and result.id.endswith("." + node.qualname)]
        return max(named, key=lambda node: len(node.qualname), default=graph.module_of(result.file))
    node = graph.module_of(result.file)
    for name in names:
        if (member := graph.members(node.id).get(name)) is None or not member.file:
            return None
        node = member
    return node
