"""Which tests use a definition: they run it, name it, or use another that is made from it or holds it."""

from functools import cache

from regraft.asg.schema import Node
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.runs import Runs, RunSet


class Users:
    def __init__(self, code: CodeIndex, runs: Runs) -> None:
        self._code, self._runs = code, runs
        self._nearest = cache(self._find_nearest)

    def of(self, node: Node) -> RunSet:
        tests, seen, pending = 0, {node}, [node]
        while pending:
            direct, holders = self._nearest(pending.pop())
            tests |= direct
            pending += holders - seen
            seen |= holders
        # A test that makes its own object finds nothing left in it by another.
        return tests & ~self._runs.at((node.file, node.start_line)) if node.instance else tests

    def _find_nearest(self, node: Node) -> tuple[RunSet, set[Node]]:
        """The tests that use it themselves, and the definitions that do."""
        code, graph = self._code, self._code.graph
        uses = code.uses(node)
        inside = ((node.file, line) for line in range(node.start_line, node.end_line + 1))
        tests = self._runs.at_any(spot for spot in (*uses, *inside) if self._runs.at(spot) and code.in_a_function(spot))
        named_by = (graph.node_at(*spot) for spot in uses if not code.in_a_function(spot))
        holders = {holder for holder in named_by if holder and not _only_mentions(holder, node)}
        # A metaclass may gather a class's members, so that nothing names them.
        if (parent := graph.parent(node.id)) and parent.kind == "class" and not node.test:
            holders.add(parent)
        return tests, holders


def _only_mentions(holder: Node, node: Node) -> bool:
    """A class in a function's header is an annotation, unless the header lists a test's parameters."""
    return holder.kind == "module" or (holder.kind == "function" and node.kind == "class" and not holder.test)
