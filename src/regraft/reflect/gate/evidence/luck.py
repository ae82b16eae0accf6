"""How hard the failing tests are to pass by chance, in bits: each bit halves that chance."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from math import log1p, log2

from tree_sitter import Node as Syntax

from regraft.asg.syntax import definition, parts, text, walk
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.propose.parsing import literal
from regraft.sandbox.outcome import Failure, TestResult

# Yes or no.
_TRUTH = 1.0
# The commonest way to be wrong, and so the commonest way to be right by accident.
_OFF_BY_ONE = 2.0
_UNREADABLE = 4.0
_MOST_BITS, _MOST_IN_ALL = 10.0, 20.0
_MOST_TESTS = 20
_ASSERTION = re.compile(r"assert\b|self\.assert|with (pytest\.raises|self\.assertRaises)")


@dataclass(frozen=True)
class Demands:
    """An edit is found by way of the first check. Those beyond it are met unseen."""

    first: float
    beyond: float
    # Lines of the repo's code that the first failing test ran. An edit to any of them may make up for the fault.
    way: int

    def measures(self) -> dict[str, float]:
        return {
            "exact result": self.first > _OFF_BY_ONE,
            "demanding checks": log1p(self.beyond),
            "long way": log1p(self.way),
        }


def demands(context: TrialContext) -> Demands:
    first, *others = sorted(_failure_bits(context), reverse=True) or [_TRUTH]
    ran = context.outcome.trace.lines.get(context.targets[0], {})
    way = sum(len(ran[file]) for file in ran if file not in context.protected)
    return Demands(first, min(_MOST_IN_ALL, sum(others) + _later_bits(context)), way)


def _failure_bits(context: TrialContext) -> list[float]:
    """For each different way in which the tests fail."""
    bits: dict[object, float] = {}
    for test in context.targets[:_MOST_TESTS]:
        result = context.results[test]
        if result.failure and result.failure.compared:
            bits[result.failure.compared] = _distance(*result.failure.compared)
        elif statements := _checks_from_failure(context, result):
            bits[text(statements[0]), _inputs(result)] = _check_bits(statements[0])
    return list(bits.values())


def _later_bits(context: TrialContext) -> float:
    """Of the checks that come after the failing one, which a patch must meet without having seen them."""
    checks: dict[str, float] = {}
    for test in context.targets[:_MOST_TESTS]:
        statements = _checks_from_failure(context, context.results[test])
        for statement in statements:
            for clause in _clauses(statement)[statement == statements[0] :]:
                checks[text(clause)] = _check_bits(clause)
    return sum(checks.values())


def _inputs(result: TestResult) -> str:
    return result.id.partition("[")[2]


def _distance(left: str, right: str) -> float:
    values = literal(left), literal(right)
    if all(isinstance(value, bool) for value in values):
        return _TRUTH
    if type(values[0]) is type(values[1]) is int and abs(values[0] - values[1]) == 1:
        return _OFF_BY_ONE
    if all(isinstance(value, int | float) for value in values):
        return (_value_bits(left) + _value_bits(right)) / 2
    matched = sum(block.size for block in SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks())
    return min(_MOST_BITS, 2 + 1.5 * log2(1 + max(len(left), len(right)) - matched))


def _value_bits(spelled: str) -> float:
    value = literal(spelled)
    if value is ...:
        return _UNREADABLE
    if value is None or isinstance(value, bool) or not value:
        return _TRUTH
    if isinstance(value, int):
        return min(_MOST_BITS, 1 + log2(1 + abs(value)))
    return min(_MOST_BITS, 2 + 1.5 * log2(len(spelled)))


def _check_bits(check: Syntax) -> float:
    check = _clauses(check)[0]
    if check.type == "comparison_operator" and check.children[1].type == "==":
        sides = parts(check)
    elif text(check).startswith("self.assertEqual") and check.type == "expression_statement":
        sides = parts(parts(check)[0].children[-1])[:2]
    else:
        return _TRUTH
    spelled = [text(side) for side in sides if literal(text(side)) is not ...]
    return _value_bits(spelled[-1]) if spelled else _UNREADABLE


def _clauses(statement: Syntax) -> list[Syntax]:
    """Each part of `assert a and b` is a check of its own."""
    if statement.type == "assert_statement":
        return _clauses(parts(statement)[0])
    if statement.type == "boolean_operator" and statement.children[1].type == "and":
        return [clause for part in parts(statement) for clause in _clauses(part)]
    return [statement]


def _checks_from_failure(context: TrialContext, result: TestResult) -> list[Syntax]:
    """The test's checks, from the line at which it failed."""
    frames = (result.failure or Failure("", "")).frames
    frame = next((frame for frame in frames if frame.file == result.file and frame.file in context.graph.sources), None)
    node = frame and context.graph.node_at(frame.file, frame.line)
    if not frame or not node or node.kind != "function":
        return []
    return [
        statement
        for statement in walk(definition(context.graph.sources[frame.file], node))
        if statement.type.endswith("_statement")
        and statement.end_point.row + 1 >= frame.line
        and _ASSERTION.match(text(statement))
    ]
