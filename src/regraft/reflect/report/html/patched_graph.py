"""What a patch does to the graph. It is read from the code before and after, whatever operations made the patch."""

import ast
import warnings
from collections.abc import Sequence

from regraft.asg.diff import FileChange
from regraft.asg.graph import Graph
from regraft.asg.schema import Edge, EdgeKind, Node
from regraft.asg.source import Source
from regraft.reflect.report.html.changed_lines import ChangedLines
from regraft.reflect.report.html.picture import Shape, Surgery, is_builtin, shape_of

USES: tuple[EdgeKind, ...] = ("calls", "reads", "inherits", "imports")


class PatchedGraph:
    def __init__(self, seen: Graph, changes: Sequence[FileChange]) -> None:
        self._seen = seen
        self._lines = {change.path: ChangedLines(change) for change in changes}
        patched = [Source.of(change.path, change.after) for change in changes]
        self._after = seen.updated(patched) if patched else seen
        # A file that did not compile had the wrong nodes and edges, so it is drawn with those that it has once mended.
        self._broken = {change.path for change in changes if change.after and not _compiles(change.before)}
        mended = [source for source in patched if source.path in self._broken]
        self.before = seen.updated(mended) if mended else seen
        self.surgery: dict[str, Surgery] = {}
        # The old id of each node that the patch gives a new one.
        self._old_ids: dict[str, str] = {}
        for change in changes:
            self._compare(change)

    def shape(self, id: str) -> Shape | None:
        """With the source that the run saw, and the patch's lines in it."""
        is_new = self.surgery.get(id) == "added"
        graphs = (self._after,) if is_new else (self.before, self._seen, self._after)
        graph = next((each for each in graphs if id in each), None)
        if not graph:
            return None
        node = graph.node(id)
        shape = shape_of(graph, node)
        shape.parent = self._old_ids.get(shape.parent, shape.parent)
        shape.surgery = self.surgery.get(id, "")
        lines = self._lines.get(node.file)
        if not lines:
            return shape
        old_span = _span(node)
        if node.file in self._broken and graph is not self._seen:
            old_span = range(1, len(lines.old) + 1) if node.kind == "module" else lines.old_span(old_span)
        if is_new or not old_span or (graph is self._after and graph is not self.before):
            shape.text = f"patched:{id}"
            return shape
        shape.first, shape.last = old_span.start, old_span.stop - 1
        shape.hunks = lines.hunks(old_span, self._new_span(node))
        return shape

    def text(self, shape: Shape) -> str:
        """That in which a shape's line numbers count."""
        if shape.text == shape.file:
            return self._seen.sources[shape.file].code.decode()
        return "\n" * (shape.first - 1) + self._after.sources[shape.file].lines(shape.first, shape.last)

    def moved_edges(self) -> list[tuple[Edge, Surgery]]:
        old, new = self._uses(self.before), self._uses(self._after)
        moved: list[tuple[Edge, Surgery]] = [(edge, "removed") for edge in old if edge not in new]
        return moved + [(edge, "added") for edge in new if edge not in old]

    def _uses(self, graph: Graph) -> dict[Edge, None]:
        """From the patch's files, with no lines, and under the ids that the run saw."""
        found: dict[Edge, None] = {}
        for edge in graph.edges:
            if edge.kind in USES and graph.node(edge.source).file in self._lines and not is_builtin(edge.target):
                source, target = (self._old_ids.get(id, id) for id in (edge.source, edge.target))
                found[Edge(source, target, edge.kind)] = None
        return found

    def _new_span(self, node: Node) -> range:
        id = next((new for new, old in self._old_ids.items() if old == node.id), node.id)
        if id in self._after and self._after.node(id).file == node.file:
            return _span(self._after.node(id))
        return range(0)

    def _compare(self, change: FileChange) -> None:
        path = change.path
        if path not in self._after.sources:
            if path in self._seen.sources:
                self.surgery[self._seen.module_of(path).id] = "removed"
        elif path not in self._seen.sources:
            self.surgery[self._after.module_of(path).id] = "added"
        elif path in self._broken:
            for line in self._lines[path].touched():
                node = self._after.node_at(path, line)
                assert node
                self.surgery[node.id] = "changed" if self._lines[path].old_span(_span(node)) else "added"
        else:
            self._compare_nodes(path)

    def _compare_nodes(self, path: str) -> None:
        lines = self._lines[path]
        old, new = _own_code(self._seen, path, lines.old), _own_code(self._after, path, lines.new)
        gone = {self._seen.node(id).start_line: id for id in old if id not in new}
        for id, code in new.items():
            old_id = id if id in old else gone.pop(lines.old_line.get(self._after.node(id).start_line, 0), None)
            if old_id is None:
                self.surgery[id] = "added"
                continue
            if old_id != id:
                self._old_ids[id] = old_id
            if old[old_id] != code:
                self.surgery[old_id] = "changed"
        for id in gone.values():
            self.surgery[id] = "removed"


def _own_code(graph: Graph, path: str, lines: Sequence[str]) -> dict[str, list[str]]:
    """Each node's lines, less blank ones and those of the nodes inside it."""
    code: dict[str, list[str]] = {graph.module_of(path).id: []}
    for number, line in enumerate(lines, 1):
        if line.strip() and (node := graph.node_at(path, number)):
            code.setdefault(node.id, []).append(line)
    return code


def _span(node: Node) -> range:
    return range(node.start_line, node.end_line + 1)


def _compiles(code: bytes | None) -> bool:
    """The graph's parser accepts wrong indentation. Syntax that is newer than ours only costs the marks on edges."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code or b"")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
