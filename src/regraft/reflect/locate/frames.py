"""Evidence from the traceback: the fault is often where the error was raised, or a call or two above."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.failure_trace import FailureTrace, editable_stack

RAISED_HERE = 4.0
# Each step up the stack keeps this much of the suspicion.
STEP_UP = 0.5
# These say that the very line is wrong, whatever values reached it.
_UNKNOWN_NAME = {"NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError"}
_OWN_FAULT = _UNKNOWN_NAME | {"SyntaxError", "IndentationError", "TabError"}
OWN_FAULT = 1000.0
# A `raise` or an `assert` more often reports a fault elsewhere. Any other line did not mean to raise.
BY_ACCIDENT = 5.0
_ON_PURPOSE = re.compile(r"\s*(raise|assert)\b")


def on_the_stack(code: CodeIndex, failure_traces: Sequence[FailureTrace]) -> list[Clue]:
    """A factor for each node in a traceback, and each constant that its lines read."""
    weights: dict[str, float] = defaultdict(float)
    lines: dict[str, Counter[int]] = defaultdict(Counter)
    whys: dict[str, str] = {}
    for failure_trace in failure_traces:
        strongest: dict[str, float] = defaultdict(float)
        for failure in failure_trace.failures:
            # An error that was being handled may be one that the code expects, such as a missing optional import.
            certain = failure.error in _OWN_FAULT and failure is failure_trace.failures[0]
            for depth, (node, line) in enumerate(editable_stack(code, failure)):
                weight = OWN_FAULT if certain and not depth else RAISED_HERE * STEP_UP**depth
                strongest[node.id] = max(strongest[node.id], weight)
                lines[node.id][line] += 1
                whys.setdefault(node.id, _why(failure_trace, failure.error, depth, line))
                for constant in code.constants_at((node.file, line)):
                    strongest[constant.id] = max(strongest[constant.id], RAISED_HERE * STEP_UP ** (depth + 1))
                    whys.setdefault(constant.id, "a line in the traceback reads it")
        for id, weight in strongest.items():
            weights[id] += weight / len(failure_traces)
    return [
        Clue(id, 1 + weight, whys[id], tuple(line for line, _ in lines[id].most_common()))
        for id, weight in weights.items()
    ]


def stumbled(code: CodeIndex, failure_traces: Sequence[FailureTrace]) -> list[Clue]:
    """A factor for each node that raises an error without meaning to."""
    counts = Counter(
        id
        for failure_trace in failure_traces
        for id in {
            node.id
            for failure in failure_trace.failures
            for node, line in editable_stack(code, failure)[:1]
            if not _ON_PURPOSE.match(code.line((node.file, line)))
        }
    )
    return [Clue(id, BY_ACCIDENT ** (count / len(failure_traces))) for id, count in counts.items()]


def _why(failure_trace: FailureTrace, error: str, depth: int, line: int) -> str:
    if depth:
        return f"line {line} is in the traceback"
    if failure_trace.result.status == "failed":
        return f"line {line} raises {error}"
    return f"the test {failure_trace.result.status} at line {line}"
