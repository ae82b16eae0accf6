"""Evidence for wrong values. A constant is set on import, so a test covers it by running a line that reads it."""

from dataclasses import replace

from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.failure_trace import FailureTrace


def with_constants(code: CodeIndex, failure_trace: FailureTrace) -> FailureTrace:
    """Add the constants that the test and the code that it ran read, and those that these are made from."""
    if failure_trace.result.kind == "collection":
        return failure_trace
    readers = [spot for spot in failure_trace.spots if code.in_a_function(spot)]
    functions = {code.runner(spot) for spot in readers}
    readers += [(node.file, line) for node in failure_trace.test_nodes for line in code.own_lines(node)]
    pending = {constant for spot in readers for constant in code.constants_at(spot)}
    pending.update(constant for function in functions for constant in code.defaults(function))
    classes = {node for spot in readers for node in code.named_at(spot) if node.kind == "class"}
    members = (member for node in classes for member in code.graph.members(node.id).values())
    pending.update(member for member in members if code.editable(member.file) and code.read_unseen(member))
    spots = set(failure_trace.spots)
    while pending:
        constant = pending.pop()
        new = {(constant.file, line) for line in code.own_lines(constant)} - spots
        spots |= new
        pending.update(part for spot in new for part in code.constants_at(spot))
    return replace(failure_trace, spots=frozenset(spots))
