"""The graph as locating asks about it: which node runs a line, and what a line names."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cache

from regraft.asg import syntax
from regraft.asg.graph import Graph
from regraft.asg.schema import EdgeKind, Node

# A file and a line in it.
Spot = tuple[str, int]
_TOKEN = re.compile(r"\w+|[^\w\s]")
_NOTHING_TO_EDIT = re.compile(r"\s*(?:[)\]},:]*|(?:else|try|finally)\s*:)\s*(?:#.*)?")


class CodeIndex:
    def __init__(self, graph: Graph, protected: Container[str]) -> None:
        self.graph = graph
        self._protected = protected
        self.editable = cache(self._editable)
        self.runner = cache(self._runner)
        self.own_lines = cache(self._own_lines)
        self._named = cache(self._named_by_line)
        self.defaults = cache(self._defaults)
        self.read_unseen = cache(self._read_unseen)

    def named_at(self, spot: Spot) -> list[Node]:
        """The repo's definitions that a line calls or reads."""
        return self._named(spot[0]).get(spot[1], [])

    def constants_at(self, spot: Spot) -> list[Node]:
        variables = (node for node in self.named_at(spot) if node.kind == "variable" and not node.instance)
        return [node for node in variables if self.editable(node.file)]

    def uses(self, node: Node, kinds: Iterable[EdgeKind] = ("reads", "calls", "inherits")) -> list[Spot]:
        """The lines that refer to a definition."""
        return [(self.graph.node(edge.source).file, edge.line) for edge in self.graph.edges_to(node.id, *kinds)]

    def in_a_function(self, spot: Spot) -> bool:
        return self.runner(spot).kind == "function"

    def header(self, function: Node) -> range:
        return range(function.start_line, self.graph.body_line(function.id))

    def text(self, node: Node) -> str:
        return self.graph.sources[node.file].lines(node.start_line, node.end_line)

    def line(self, spot: Spot) -> str:
        return self.graph.sources[spot[0]].lines(spot[1], spot[1])

    def tokens(self, spot: Spot) -> int:
        """Roughly how much there is on a line to get wrong."""
        return len(_TOKEN.findall(self.line(spot).partition("  #")[0])) or 1

    def _editable(self, file: str) -> bool:
        return file in self.graph.sources and file not in self._protected

    def _runner(self, spot: Spot) -> Node:
        """The node that is running when this line does. A `def` line is run by the code around it."""
        node = self.graph.node_at(*spot) or self.graph.module_of(spot[0])
        if node.kind != "function":
            return node
        return node if spot[1] >= self.graph.body_line(node.id) else self.graph.parent(node.id) or node

    def _own_lines(self, node: Node) -> tuple[int, ...]:
        """The lines worth editing, less those of the nodes inside. A function's header comes last."""
        source = self.graph.sources[node.file]
        inner = [(child.start_line, child.end_line) for child in self.graph.children(node.id)]
        if docstring := syntax.docstring(syntax.definition(source, node)):
            inner.append((docstring.start_point.row + 1, docstring.end_point.row + 1))
        skipped = {line for first, last in inner for line in range(first, last + 1)}
        numbered = enumerate(self.text(node).split("\n"), node.start_line)
        lines = [line for line, text in numbered if line not in skipped and not _NOTHING_TO_EDIT.fullmatch(text)]
        body = self.graph.body_line(node.id) if node.kind == "function" else 0
        return tuple(sorted(lines, key=lambda line: line < body)) or (node.start_line,)

    def _defaults(self, function: Node) -> list[Node]:
        """The constants in a function's default values."""
        constants = [node for line in self.header(function) for node in self.constants_at((function.file, line))]
        if not constants:
            return []
        parameters = syntax.parameters(syntax.definition(self.graph.sources[function.file], function))
        return [node for node in constants if any(node.name in (parameter.default or "") for parameter in parameters)]

    def _read_unseen(self, node: Node) -> bool:
        """A class attribute with a value and no reader in the graph. `getattr` or a library may read it."""
        owner = self.graph.parent(node.id)
        attribute = node.kind == "variable" and not node.instance and owner is not None and owner.kind == "class"
        return attribute and "=" in self.text(node) and not self.graph.edges_to(node.id, "reads")

    def _named_by_line(self, file: str) -> dict[int, list[Node]]:
        found = defaultdict(list)
        pending = [self.graph.module_of(file)]
        while pending:
            id = pending.pop().id
            pending += self.graph.children(id)
            for edge in self.graph.edges_from(id, "calls", "reads"):
                if (node := self.graph.node(edge.target)).file:
                    found[edge.line].append(node)
        return found
