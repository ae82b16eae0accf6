"""What every operation gives back, and the checks that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from keyword import iskeyword

from regraft.asg.graph import Graph
from regraft.asg.patch import Edits, patched
from regraft.asg.schema import Node
from regraft.asg.source import Edit, Source
from regraft.errors import RegraftError


@dataclass(frozen=True)
class Operation:
    before: Graph
    patch: Edits

    @cached_property
    def graph(self) -> Graph:
        """The graph with the patch made."""
        return self.before.updated(patched(self.before.sources, self.patch).values())


def operation(graph: Graph, edits: Iterable[Edit]) -> Operation:
    """The edits as one operation, unless they would spoil a file."""
    patch = tuple(sorted(set(edits)))
    for file in {edit.file for edit in patch}:
        source = graph.sources[file]
        changed = applied(source, (edit for edit in patch if edit.file == file))
        if changed.tree.root_node.has_error and not source.tree.root_node.has_error:
            raise RegraftError(f"The change would leave {file} with a syntax error.")
    return Operation(graph, patch)


def applied(source: Source, edits: Iterable[Edit]) -> Source:
    try:
        return source.edited(edits)
    except ValueError as error:
        raise RegraftError(f"The change cannot be made in {source.path}: {error}.") from error


def source_of(graph: Graph, file: str) -> Source:
    if file not in graph.sources:
        raise RegraftError(f"The graph has no file {file!r}.")
    return graph.sources[file]


def node_of(graph: Graph, id: str, *kinds: str) -> Node:
    node = graph.node(id)
    if node.kind not in kinds or node.file not in graph.sources:
        raise RegraftError(f"{id} is not a {' or '.join(kinds)} in the repo's source.")
    return node


def require_name(dotted: str) -> None:
    if not all(part.isidentifier() and not iskeyword(part) for part in dotted.split(".")):
        raise RegraftError(f"{dotted!r} is not a valid Python name.")
