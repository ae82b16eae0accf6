"""The nodes that a change reaches, and the tests among them. No code runs."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from regraft.asg import syntax
from regraft.asg.graph import Graph
from regraft.asg.schema import EdgeKind, Node

_USES: tuple[EdgeKind, ...] = ("calls", "reads", "inherits")


def changed_nodes(graph: Graph, old: Graph, files: Iterable[str]) -> list[Node]:
    """Those in the files whose own code is new. `old` need have no other files."""
    found = []
    for file in files:
        before = {(node.qualname, _own_code(old, node)) for node in _defined_in(old, file)}
        found += [node for node in _defined_in(graph, file) if (node.qualname, _own_code(graph, node)) not in before]
    return found


def nodes_lost(old: Graph, graph: Graph) -> set[tuple[str, str]]:
    """The file and qualified name of each."""
    before = {(file, node.qualname) for file in old.sources for node in _defined_in(old, file)}
    return before - {(file, node.qualname) for file in old.sources for node in _defined_in(graph, file)}


def _defined_in(graph: Graph, file: str) -> list[Node]:
    inside = graph.reach([graph.module_of(file).id], "contains") if file in graph.sources else []
    return [node for node in inside if not node.instance]


def _own_code(graph: Graph, node: Node) -> tuple[tuple[int, str], ...]:
    """Its tokens, less comments and the nodes inside it. The first of a statement has its column."""
    inner = [range(child.start_byte, child.end_byte) for child in graph.children(node.id) if not child.instance]
    root = graph.sources[node.file].tree.root_node
    tokens, pending = [], [root.descendant_for_byte_range(node.start_byte, node.end_byte) or root]
    while pending:
        part = pending.pop()
        is_inner = any(part.start_byte in span and part.end_byte <= span.stop for span in inner)
        if part.type == "comment" or is_inner:
            continue
        if part.parent and part.parent.type == "block":
            tokens.append((part.start_point.column, ""))
        if part.child_count and part.type != "string":
            pending += reversed(part.children)
        else:
            tokens.append((0, syntax.text(part)))
    return tuple(tokens)


class Reach:
    """Where the graph shows no user of some code, it may run unseen, so whatever holds it is reached too."""

    def __init__(self, graph: Graph, starts: Iterable[Node]) -> None:
        self._graph = graph
        # The nearest first.
        self.nodes = list(dict.fromkeys(starts))
        self._seen = set(self.nodes)
        for node in self.nodes:
            for following in self._following(node):
                if following not in self._seen and following.file:
                    self._seen.add(following)
                    self.nodes.append(following)

    def tests(self) -> list[str]:
        """As pytest takes them. A class or file stands for all of its tests."""
        ids = {self._test_id(node) for node in self.nodes if node.test}
        return sorted(id for id in ids if id)

    def _test_id(self, node: Node) -> str:
        if node.kind == "module":
            return node.file
        owner = self._graph.parent(node.id)
        in_class = node if node.kind == "class" else owner if owner and owner.kind == "class" else None
        # pytest refuses the id of a class that it does not collect, such as a mixin.
        if in_class and not self._is_collected(in_class):
            return node.file
        return "::".join([node.file, *node.qualname.split(".")])

    def _is_collected(self, defined: Node) -> bool:
        is_unittest = any(base.id.endswith("TestCase") and not base.file for base in self._graph.lineage(defined.id))
        return is_unittest or defined.name.startswith("Test")

    def _following(self, node: Node) -> Iterator[Node]:
        graph, owner = self._graph, self._graph.parent(node.id)
        users = [graph.node(edge.source) for edge in graph.edges_to(node.id, *_USES) if edge.source != node.id]
        yield from users
        yield from (graph.node(edge.target) for edge in graph.edges_from(node.id, "decorates"))
        if owner is None:
            yield from self._loading(node)
        elif node.test:
            yield from (graph.node(edge.source) for edge in graph.edges_to(owner.id, "inherits"))
        elif owner.kind == "module" and node.kind == "function" and self._is_among_tests(node):
            yield from self._asking_for(node)
        elif not users or owner.kind == "function" or self._is_called_unseen(node, owner):
            yield owner

    def _is_called_unseen(self, node: Node, owner: Node) -> bool:
        """A method may be called by Python or on a value of unknown type, and a decorator may register a function."""
        is_registered = node.kind == "function" and bool(self._graph.edges_to(node.id, "decorates"))
        return owner.kind == "class" or is_registered

    def _loading(self, module: Node) -> Iterator[Node]:
        yield from (self._graph.node(edge.source) for edge in self._graph.edges_to(module.id, "imports"))
        if module.file.endswith(("conftest.py", "__init__.py")):
            yield from (test for test in self._test_modules if _is_below(test, module))

    def _is_among_tests(self, node: Node) -> bool:
        return node.file.endswith("conftest.py") or self._graph.module_of(node.file).test

    def _asking_for(self, helper: Node) -> Iterator[Node]:
        """A fixture is asked for by a parameter's name. One that nothing names runs for all."""
        graph, module = self._graph, self._graph.module_of(helper.file)
        files = [each for each in self._test_modules if _is_below(each, module)] if not module.test else []
        inside = graph.reach([module.id, *(each.id for each in files)], "contains")
        functions = [node for node in inside if node.kind == "function" and node != helper]
        asking = [node for node in functions if helper.name in self._text(node)]
        yield from asking if asking and "autouse" not in self._text(helper) else [module]

    def _text(self, node: Node) -> str:
        return self._graph.sources[node.file].lines(node.start_line, node.end_line)

    @cached_property
    def _test_modules(self) -> list[Node]:
        return [node for node in self._graph.nodes if node.kind == "module" and node.test]


def _is_below(node: Node, neighbour: Node) -> bool:
    return PurePosixPath(node.file).is_relative_to(PurePosixPath(neighbour.file).parent)
