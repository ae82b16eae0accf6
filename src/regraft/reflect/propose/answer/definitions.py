"""The definitions in a block of an answer, and the nodes of the graph that they are versions of."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.lines import logical_lines
from regraft.asg.schema import Node, NodeKind
from regraft.asg.syntax import definition, parameters, parts, text
from regraft.reflect.propose.answer.blocks import Block

# An answer is mostly a copy, so one this alike is a version of a node even where nothing else says so.
_ALIKE = 0.6


@dataclass(frozen=True, eq=False)
class Offered:
    block: Block
    # With its decorators.
    statement: Syntax
    name: str
    kind: NodeKind

    @property
    def syntax(self) -> Syntax:
        return self.statement.child_by_field_name("definition") or self.statement

    @property
    def text(self) -> str:
        """With the comments at its end, which may stand for code left out."""
        rows = self.block.source.code.decode().split("\n")
        first, last = self.statement.start_point.row, self.statement.end_point.row + 1
        inside = " " * (self.statement.start_point.column + 1)
        while last < len(rows) and (not rows[last].strip() or rows[last].startswith(inside)):
            last += 1
        return "\n".join(rows[first:last]).rstrip() + "\n"

    @property
    def is_method(self) -> bool:
        return self.kind == "function" and _takes_receiver(self.syntax)

    @property
    def members(self) -> list["Offered"]:
        body = self.syntax.child_by_field_name("body")
        return list(offered_in(self.block, body)) if body and self.kind == "class" else []


def offered_in(block: Block, body: Syntax) -> Iterator[Offered]:
    for statement in parts(body):
        inner = statement.child_by_field_name("definition") or statement
        if name := inner.child_by_field_name("name") if inner.type.endswith("_definition") else None:
            yield Offered(block, statement, text(name), "class" if inner.type == "class_definition" else "function")
        elif statement.type == "expression_statement" and statement.children[0].type == "assignment":
            target = statement.children[0].children[0]
            if target.type == "identifier":
                yield Offered(block, statement, text(target), "variable")


def closest(graph: Graph, offered: Offered, nodes: Collection[Node]) -> Node | None:
    """Among the children of one node, where a getter and its setter share a name."""
    named = [node for node in nodes if _has_name_of(offered, node)]
    return max(named, key=lambda node: _likeness(graph, offered, node), default=None)


def original_of(graph: Graph, offered: Offered, file: str, suspect: Node, near: Collection[Node]) -> Node | None:
    """`file` is the block's, if known, and `near` is what the failure is about."""
    ranks = {}
    for node in graph.nodes:
        if not _has_name_of(offered, node):
            continue
        likeness = _likeness(graph, offered, node)
        is_placed = node.file == (file or suspect.file) or node in near
        if node == suspect or likeness >= _ALIKE or (is_placed and _has_place_of(graph, offered, node)):
            ranks[node] = node.file == file, likeness + 0.2 * (node == suspect) + 0.1 * (node in near)
    return max(ranks, key=ranks.__getitem__, default=None)


def _has_name_of(offered: Offered, node: Node) -> bool:
    return (node.name, node.kind) == (offered.name, offered.kind) and not node.instance


def _has_place_of(graph: Graph, offered: Offered, node: Node) -> bool:
    """A function may come without the class or function around it. A bare variable is a module's, or an example's."""
    if node.kind != "function":
        return node.qualname == node.name
    return offered.is_method == _takes_receiver(definition(graph.sources[node.file], node))


def _takes_receiver(function: Syntax) -> bool:
    return any(parameter.name in ("self", "cls") for parameter in parameters(function)[:1])


def _likeness(graph: Graph, offered: Offered, node: Node) -> float:
    old = graph.sources[node.file].lines(node.start_line, node.end_line)
    return SequenceMatcher(None, _words(old), _words(offered.text), autojunk=False).ratio()


def _words(code: str) -> list[str]:
    return [word for line in logical_lines(code) if not line.is_docstring for word in line.key.split()]
