"""The Abstract State Graph: a repo's definitions, how they use each other, and what a test run saw of them."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace
from rustworkx import PyDiGraph, bfs_layers, digraph_dijkstra_shortest_paths

from regraft.asg.discovery import Discovery, discover
from regraft.asg.files import ParsedFiles
from regraft.asg.parsing import room_to_recurse
from regraft.asg.resolve.edges import edges_of
from regraft.asg.resolve.program import Program
from regraft.asg.resolve.references import References
from regraft.asg.schema import Edge, EdgeKind, Node, PatchTarget, Reference
from regraft.asg.source import Source
from regraft.errors import RegraftError

T = TypeVar("T")


class Outline(Struct, frozen=True):
    """All that an export needs. It takes long to find, and is quick to store."""

    nodes: Sequence[Node]
    edges: Sequence[Edge]
    dangling: Sequence[Reference]
    problems: Mapping[str, str]
    # The paths of the sources that were not skipped.
    files: Sequence[str]


def build_graph(root: Path) -> "Graph":
    return graph_of_found(discover(root), root).resolved()


def graph_of_found(found: Discovery, root: Path, outline: Outline | None = None) -> "Graph":
    """With the `outline` of these very files, nothing is parsed until more than that is asked for."""
    return Graph(found.sources, ParsedFiles(found.problems, frozenset(found.opaque), root.resolve().name), outline)


def graph_of(sources: Iterable[Source]) -> "Graph":
    return Graph(sources, ParsedFiles()).resolved()


@contextmanager
def _building() -> Iterator[None]:
    """No collections while millions of lasting objects are made."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        with room_to_recurse():
            yield
    except RecursionError:
        raise RegraftError("The repo's imports or base classes form a chain too long for Python to run.") from None
    finally:
        if collecting:
            # This moves them to the oldest generation, unexamined. Otherwise each generation would go through them.
            if not gc.get_freeze_count():
                gc.freeze()
                gc.unfreeze()
            gc.enable()


class Graph:
    """Never changed: `updated` and `with_run` return another. Its code is resolved when it is first asked about."""

    def __init__(self, changed: Iterable[Source], before: ParsedFiles, outline: Outline | None = None) -> None:
        self._changed, self._before = {source.path: source for source in changed}, before
        self._known = outline
        self._references: dict[str, list[Reference]] = {}
        self._by_line: dict[str, dict[int, Node]] = {}
        self._by_kinds: dict[tuple[tuple[EdgeKind, ...], bool], PyDiGraph[Node, Edge]] = {}
        self._covering: Mapping[str, Sequence[str]] = {}

    @cached_property
    def outline(self) -> Outline:
        if self._known:
            return self._known
        files, program = self._files, self._program
        with _building():
            edges = [edge for file in files.facts for edge in edges_of(program, file)]
            dangling = [found for file in files.facts for found in References(program, file).dangling()]
        return Outline(tuple(program.nodes.by_id.values()), edges, dangling, files.problems, list(files.sources))

    @cached_property
    def nodes(self) -> Sequence[Node]:
        return self.outline.nodes

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return self.outline.edges

    @property
    def dangling(self) -> Sequence[Reference]:
        return self.outline.dangling

    @property
    def problems(self) -> Mapping[str, str]:
        return (self._known or self._files).problems

    @cached_property
    def sources(self) -> Mapping[str, Source]:
        return {path: self._changed[path] for path in self._known.files} if self._known else self._files.sources

    def resolved(self) -> "Graph":
        """Itself, with the work done now that would otherwise wait for the first question."""
        _ = self._program, self.outline
        return self

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    @cached_property
    def _files(self) -> ParsedFiles:
        with _building():
            return self._before.including(self._changed.values())

    @cached_property
    def _program(self) -> Program:
        files = self._files
        with _building():
            return Program(files.facts, files.sources, files.without_source, files.folder)

    @cached_property
    def digraph(self) -> "PyDiGraph[Node, Edge]":
        """For rustworkx's algorithms. Its indices are those of `nodes` and `edges`."""
        return self.digraph_of(self.edges)

    def digraph_of(self, edges: Iterable[Edge]) -> "PyDiGraph[Node, Edge]":
        """Every node, with only these edges."""
        digraph: PyDiGraph[Node, Edge] = PyDiGraph()
        digraph.add_nodes_from(self.nodes)
        digraph.add_edges_from((self._indices[edge.source], self._indices[edge.target], edge) for edge in edges)
        return digraph

    def index(self, id: str) -> int:
        return self._indices[id]

    def reach(self, starts: Iterable[str], *kinds: EdgeKind, backwards: bool = False) -> list[Node]:
        """The nodes and all that such edges lead to from them, the nearest first."""
        layers = bfs_layers(self._following(kinds, backwards), [self._indices[id] for id in starts])
        return [self.nodes[index] for layer in layers for index in layer]

    def path(self, start: str, end: str, *kinds: EdgeKind) -> list[Node]:
        """A shortest one along such edges, with both ends. Empty if there is none."""
        first, last = self._indices[start], self._indices[end]
        paths = digraph_dijkstra_shortest_paths(self._following(kinds, False), first, last)
        return [self.nodes[index] for index in paths[last]] if last in paths else []

    def _following(self, kinds: tuple[EdgeKind, ...], backwards: bool) -> "PyDiGraph[Node, Edge]":
        if (kinds, backwards) not in self._by_kinds:
            # rustworkx visits the edge that was added last first.
            digraph = self.digraph_of(edge for edge in reversed(self.edges) if edge.kind in kinds)
            if backwards:
                digraph.reverse()
            self._by_kinds[kinds, backwards] = digraph
        return self._by_kinds[kinds, backwards]

    def __contains__(self, id: object) -> bool:
        return id in self._nodes

    def node(self, id: str) -> Node:
        if id not in self._nodes:
            raise RegraftError(f"The graph has no node {id!r}.")
        return self._nodes[id]

    def node_at(self, file: str, line: int) -> Node | None:
        """The innermost node that holds the line, the module at least. None for a file that is not in the graph."""
        if file not in self.sources:
            return None
        if file not in self._by_line:
            inside = [node for node in self._by_file[file][1:] if not node.instance]
            outermost_first = sorted(inside, key=lambda node: (node.start_byte - node.end_byte, -node.start_byte))
            self._by_line[file] = {
                held: node for node in outermost_first for held in range(node.start_line, node.end_line + 1)
            }
        return self._by_line[file].get(line) or self.module_of(file)

    def module_of(self, file: str) -> Node:
        if file not in self.sources:
            raise RegraftError(f"The graph has no file {file!r}.")
        return self._by_file[file][0]

    def body_line(self, id: str) -> int:
        """The line on which a definition's body starts, without parsing its file again."""
        return self._program.nodes.body_lines[id]

    def parent(self, id: str) -> Node | None:
        return self._nodes[self._parents[id]] if id in self._parents else None

    def children(self, id: str) -> Sequence[Node]:
        found = (self._nodes[edge.target] for edge in self.edges_from(id, "contains"))
        return sorted(found, key=lambda node: node.start_byte)

    def edges_from(self, id: str, *kinds: EdgeKind) -> Sequence[Edge]:
        return self._incident(id, kinds, self.digraph.out_edge_indices)

    def edges_to(self, id: str, *kinds: EdgeKind) -> Sequence[Edge]:
        return self._incident(id, kinds, self.digraph.in_edge_indices)

    def members(self, id: str) -> Mapping[str, Node]:
        """A module's names, imported ones too, or a class's, with those inherited and those set on `self`."""
        return self._program.members_of(self.node(id))

    def lineage(self, id: str) -> Sequence[Node]:
        """A class and all that it inherits from, external ones too, the nearest first."""
        return self.reach([self.node(id).id], "inherits")

    def references(self, file: str) -> Sequence[Reference]:
        """Resolved and dangling, by position. Local variables are left out."""
        if file in self.sources and file not in self._references:
            with _building():
                self._references[file] = References(self._program, file).all()
        return self._references.get(file, ())

    def references_to(self, id: str) -> Sequence[Reference]:
        return self._by_target.get(id, ())

    @cached_property
    def patch_targets(self) -> Sequence[PatchTarget]:
        """The names in strings that `mock.patch` and `monkeypatch` resolve."""
        return [target for file in self.sources for target in References(self._program, file).patch_targets()]

    @cached_property
    def packages(self) -> frozenset[str]:
        """The top-level names of the repo's own modules."""
        return frozenset(node.id.partition(".")[0] for node in self.nodes if node.kind == "module")

    def has_file(self, path: str) -> bool:
        """Even one that was skipped, or that is a compiled module."""
        return path in self.sources or path.removesuffix(".py") in self._files.without_source

    def updated(self, changed: Iterable[Source]) -> "Graph":
        """The graph after an edit. Only the changed files are parsed, and what a run saw is dropped."""
        return Graph(changed, self._files)

    def with_run(
        self, calls: Iterable[tuple[str, int, str, int]], lines_by_test: Mapping[str, Mapping[str, Iterable[int]]]
    ) -> "Graph":
        """The graph with the calls that a run made marked as observed, and with the tests that cover each node."""
        seen = set(filter(None, (self._observed(*call) for call in calls)))
        pairs = {(edge.source, edge.target, edge.kind) for edge in seen}
        static = {(edge.source, edge.target, edge.kind) for edge in self.edges}
        graph = copy(self)
        vars(graph).pop("digraph", None)
        graph._by_kinds = {}
        graph.edges = [
            *(
                replace(edge, observed=True) if (edge.source, edge.target, edge.kind) in pairs else edge
                for edge in self.edges
            ),
            *sorted(edge for edge in seen if (edge.source, edge.target, edge.kind) not in static),
        ]
        graph._covering = _grouped((id, test) for test, lines in lines_by_test.items() for id in self._covered(lines))
        return graph

    def covering(self, id: str) -> Sequence[str]:
        """The ids of the tests that ran a line of the node, or of a node inside it."""
        return self._covering.get(id, ())

    def _observed(self, caller_file: str, line: int, callee_file: str, first_line: int) -> Edge | None:
        caller, callee = self.node_at(caller_file, line), self.node_at(callee_file, first_line)
        if caller is None or callee is None or callee.kind != "function" or first_line > self._def_line(callee):
            return None
        # Decorators and defaults run in the frame around the definition, and so, in the graph, does a class body.
        while caller and caller.kind != "module" and (caller.kind != "function" or self._before_body(caller, line)):
            caller = self.parent(caller.id)
        return Edge(caller.id, callee.id, "calls", line, observed=True) if caller else None

    def _def_line(self, function: Node) -> int:
        lines = self.sources[function.file].lines(function.start_line, function.end_line).split("\n")
        starts = (at for at, text in enumerate(lines) if text.split()[:1] in (["def"], ["async"]))
        return function.start_line + next(starts, 0)

    def _before_body(self, function: Node, line: int) -> bool:
        return line < function.end_line and line <= self._def_line(function)

    def _covered(self, lines: Mapping[str, Iterable[int]]) -> set[str]:
        found = {node.id for file, numbers in lines.items() for line in numbers if (node := self.node_at(file, line))}
        pending = list(found)
        while pending:
            parent = self._parents.get(pending.pop())
            if parent and parent not in found:
                found.add(parent)
                pending.append(parent)
        return found

    @cached_property
    def _parents(self) -> dict[str, str]:
        return {edge.target: edge.source for edge in self.edges if edge.kind == "contains"}

    @cached_property
    def _by_file(self) -> dict[str, list[Node]]:
        return _grouped((node.file, node) for node in self.nodes)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {node.id: index for index, node in enumerate(self.nodes)}

    def _incident(self, id: str, kinds: Sequence[EdgeKind], indices_at: Callable[[int], Iterable[int]]) -> list[Edge]:
        found = (self.edges[index] for index in sorted(indices_at(self._indices[id]))) if id in self else ()
        return [edge for edge in found if not kinds or edge.kind in kinds]

    @cached_property
    def _by_target(self) -> dict[str, list[Reference]]:
        return _grouped(
            (found.target, found) for file in self.sources for found in self.references(file) if found.target
        )


def _grouped(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
