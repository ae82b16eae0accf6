"""Evidence from the kind of error: some name a node that never ran, which coverage cannot see."""

from collections.abc import Iterator, Sequence

from regraft.asg.schema import Node
from regraft.reflect.causes import errors
from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.failure_trace import FailureTrace
from regraft.sandbox.outcome import Failure

# Weights are shares of the leading suspect's. When a call does not fit, either end may be the wrong one.
UNFIT_SIGNATURE = 0.9
# A test's call is taken to be right, which leaves the definition.
CALLED_BY_THE_TEST = 5.0
LACKS_A_NAME = 0.3


def named_by_the_error(code: CodeIndex, failure_traces: Sequence[FailureTrace]) -> list[Clue]:
    distinct = {
        (f.error, f.message, f.frames[-1].file if f.frames else ""): f for s in failure_traces for f in s.failures
    }
    return [clue for failure in distinct.values() for clue in _clues(code, failure)]


def _clues(code: CodeIndex, failure: Failure) -> Iterator[Clue]:
    raised_in = failure.frames[-1].file if failure.frames else ""
    by_the_test = raised_in in code.graph.sources and not code.editable(raised_in)
    if callee := errors.unfit_callee(failure):
        callees = _nearest(code, callee, failure)
        for node in callees:
            weight = (CALLED_BY_THE_TEST if by_the_test else UNFIT_SIGNATURE) / len(callees)
            header = tuple(line for line in code.own_lines(node) if line in code.header(node))
            yield Clue(node.id, weight, "a call does not fit its signature", header)
    elif failure.error == "NameError" and code.editable(raised_in):
        yield Clue(code.graph.module_of(raised_in).id, LACKS_A_NAME, "it lacks a name that its code uses")
    elif names := errors.lacking(failure):
        owners = [node for name in sorted(names) for node in _nearest(code, name, failure) if node.kind != "function"]
        for node in owners:
            weight = (CALLED_BY_THE_TEST if by_the_test else LACKS_A_NAME) / len(owners)
            yield Clue(node.id, weight, f"the {failure.error} says that it lacks something")
            if failure.error == "AttributeError" and (init := code.graph.members(node.id).get("__init__")):
                yield Clue(init.id, weight, f"it may fail to set an attribute of {node.name}")


def _nearest(code: CodeIndex, name: str, failure: Failure) -> list[Node]:
    """The definitions that a message may mean by a name: those that the raising code refers to, if it does to any."""
    named = [
        node
        for node in code.graph.nodes
        if f".{node.id if node.kind == 'module' else node.qualname}".endswith(f".{name}")
        and node.kind != "variable"
        and code.editable(node.file)
    ]
    frames = [frame for frame in failure.frames[-1:] if frame.file in code.graph.sources]
    used = {edge.target for frame in frames for edge in code.graph.edges_from(code.runner((frame.file, frame.line)).id)}
    return [node for node in named if node.id in used] or named
