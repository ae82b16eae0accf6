"""Nodes as a model is shown them: whole, file by file, under the headers of their classes."""

from collections.abc import Iterable

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.syntax import definition
from regraft.reflect.propose.prompt.facts import fenced


class Listing:
    """Of a module or class it shows only the lines that are its own: imports, constants, header and docstring."""

    def __init__(self, graph: Graph, characters: int) -> None:
        self._graph, self._room = graph, characters
        self._lines: dict[str, set[int]] = {}
        self.nodes: list[Node] = []

    def add(self, nodes: Iterable[Node]) -> None:
        """Those that fit."""
        for node in nodes:
            if self._cost(node) <= self._room:
                self.insist([node])

    def insist(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self._room -= self._cost(node)
            self._lines.setdefault(node.file, set()).update(self._lines_of(node))
            self.nodes.append(node)

    def shows(self, node: Node) -> bool:
        return self._cost(node) == 0

    def text(self) -> str:
        return "\n".join(fenced(f"# {file}\n{self._code(file)}") for file in self._lines if self._lines[file])

    def _cost(self, node: Node) -> int:
        source = self._graph.sources[node.file]
        new = self._lines_of(node) - self._lines.get(node.file, set())
        return sum(source.line_start(line + 1) - source.line_start(line) for line in new)

    def _lines_of(self, node: Node) -> set[int]:
        """An inner function comes with the one around it."""
        graph = self._graph
        while (outer := graph.parent(node.id)) and outer.kind == "function":
            node = outer
        lines = set(range(node.start_line, node.end_line + 1))
        if node.kind in ("module", "class"):
            for child in graph.children(node.id):
                if child.kind in ("function", "class"):
                    lines -= set(range(child.start_line, child.end_line + 1))
        while (outer := graph.parent(node.id)) and outer.kind == "class":
            body = definition(graph.sources[outer.file], outer).children[-1]
            lines.update(range(outer.start_line, max(body.start_point.row, outer.start_line) + 1))
            node = outer
        return lines

    def _code(self, file: str) -> str:
        source, rows, previous = self._graph.sources[file], list[str](), 0
        for line in sorted(self._lines[file]):
            row = source.lines(line, line).rstrip("\n")
            if not row.strip() and line > previous + 1:
                continue
            if rows and line > previous + 1:
                rows += [""] * bool(rows[-1].strip())
            rows.append(row)
            previous = line
        return "\n".join(rows)
