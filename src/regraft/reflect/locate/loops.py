"""Evidence from a test that never ends: the fault is in the loop or the recursion, wherever it was stopped."""

from collections import Counter
from collections.abc import Iterator, Sequence

from regraft.asg import syntax
from regraft.asg.schema import Node
from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.failure_trace import FailureTrace, editable_stack

ENDLESS = 20.0


def endless(code: CodeIndex, failure_traces: Sequence[FailureTrace]) -> list[Clue]:
    """A factor for each node that keeps a failing test going."""
    return list({clue.node: clue for failure_trace in failure_traces for clue in _clues(code, failure_trace)}.values())


def _clues(code: CodeIndex, failure_trace: FailureTrace) -> Iterator[Clue]:
    for failure in failure_trace.failures:
        if failure.error == "RecursionError":
            repeats = Counter(editable_stack(code, failure))
            for (node, line), count in repeats.items():
                if count > 1:
                    yield Clue(node.id, ENDLESS, f"line {line} recurses without end", (line,))
        elif failure_trace.result.status == "hung" or failure.error == "MemoryError":
            for node, line in editable_stack(code, failure):
                if loop := _loop_around(code, node, line):
                    lines = tuple(line for line in code.own_lines(node) if line in loop)
                    yield Clue(node.id, ENDLESS, f"its loop at line {loop.start} does not end", lines)


def _loop_around(code: CodeIndex, node: Node, line: int) -> range | None:
    """The lines of the outermost `while` that holds a line."""
    parts = syntax.walk(syntax.definition(code.graph.sources[node.file], node))
    loops = (range(p.start_point.row + 1, p.end_point.row + 2) for p in parts if p.type == "while_statement")
    return next((loop for loop in loops if line in loop), None)
