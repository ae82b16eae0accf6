"""Which tests run which nodes."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.sandbox.outcome import Outcome


def tests_running(outcome: Outcome, nodes: Sequence[Node]) -> list[str]:
    return [
        test
        for test, lines in outcome.trace.lines.items()
        if any(node.start_line <= line <= node.end_line for node in nodes for line in lines.get(node.file, ()))
    ]


def files_loaded_by(graph: Graph, test_file: str) -> set[str]:
    """Through its own imports and those of its conftest.py files, at any depth, in functions too."""
    conftests = (str(folder / "conftest.py") for folder in PurePosixPath(test_file).parents)
    imports: dict[str, set[str]] = {}
    for edge in (edge for edge in graph.edges if edge.kind == "imports" and not edge.type_checking):
        imports.setdefault(graph.node(edge.source).file, set()).add(graph.node(edge.target).file)
    found = {test_file, *conftests}
    pending = list(found)
    while pending:
        new = imports.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
