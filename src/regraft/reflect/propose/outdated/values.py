"""The edit after which a failed check expects what the code gave."""

import ast
import builtins
from collections.abc import Iterator, Mapping

from tree_sitter import Node as Syntax

from regraft.asg.source import Edit, Source, parse
from regraft.asg.surgery.layout import first_line, last_line, replaced
from regraft.asg.syntax import ancestors, is_literal, parts, text, walk
from regraft.reflect.propose.candidate import Situation
from regraft.sandbox.outcome import MASK, Failure, Frame, TestResult

_OPPOSITES = {"assertTrue": "assertFalse", "assertFalse": "assertTrue"}
_EQUALITIES = ("assertEqual", "assertListEqual", "assertDictEqual", "assertTupleEqual", "assertAlmostEqual")


def expectation_updated(situation: Situation, sources: Mapping[str, Source], result: TestResult) -> list[Edit]:
    failure = result.failure
    if not failure or result.kind != "test":
        return []
    frames = [frame for frame in failure.frames if frame.file in sources and frame.file in situation.protected]
    for frame in reversed(frames):
        source = sources[frame.file]
        around = [node for node in walk(source.tree.root_node) if first_line(node) <= frame.line <= last_line(node)]
        if edits := list(_Check(situation, source, frame, failure).edits(around))[:1]:
            return edits
    return []


class _Check:
    def __init__(self, situation: Situation, source: Source, frame: Frame, failure: Failure) -> None:
        self._graph, self._source, self._frame, self._failure = situation.graph, source, frame, failure

    def edits(self, around: list[Syntax]) -> Iterator[Edit]:
        is_a_check = self._failure.error == "AssertionError"
        for node in around:
            if node.type == "assert_statement" and is_a_check:
                yield from self._assertion(parts(node)[0])
            elif node.type == "call" and is_a_check:
                yield from self._method(node)
            elif node.type == "with_statement" and not is_a_check:
                yield from self._other_error(node)

    def _assertion(self, condition: Syntax) -> Iterator[Edit]:
        while condition.type == "parenthesized_expression":
            condition = parts(condition)[0]
        if condition.type == "comparison_operator" and len(condition.children) == 3:
            left, operator, right = condition.children
            if operator.type in ("==", "is"):
                yield from self._either(left, right, operator)
        elif condition.type == "not_operator" and self._is_the_codes(parts(condition)[0]):
            yield replaced(self._source, condition, text(parts(condition)[0]))
        elif self._is_the_codes(condition):
            yield replaced(self._source, condition, f"not {text(condition)}")

    def _method(self, call: Syntax) -> Iterator[Edit]:
        name, given = call.children[0].children[-1:] or [call.children[0]], parts(call.children[-1])
        if text(name[0]) in _EQUALITIES and len(given) > 1:
            yield from self._either(given[0], given[1])
        elif text(name[0]) in _OPPOSITES and given and self._is_the_codes(given[0]):
            yield replaced(self._source, name[0], _OPPOSITES[text(name[0])])

    def _other_error(self, statement: Syntax) -> Iterator[Edit]:
        """Only one that the code raises on purpose. A crash is nothing to expect."""
        error, module = self._failure.error, self._graph.module_of(self._source.path)
        is_known = hasattr(builtins, error) or error in self._graph.members(module.id)
        calls = (node for node in walk(parts(statement)[0]) if node.type == "call")
        for call in calls if is_known and self._failure.frames[-1].code.startswith("raise") else ():
            if text(call.children[0]).endswith(("raises", "assertRaises")) and (given := parts(call.children[-1])):
                yield replaced(self._source, given[0], error)

    def _is_the_codes(self, condition: Syntax) -> bool:
        """The opposite of `isinstance(...)` or `x.startswith(...)` is true of almost anything."""
        callee = condition.children[0] if condition.type == "call" else condition
        name = text(callee).rpartition(".")[2]
        return any(node.name == name and node.file and not node.test for node in self._graph.nodes)

    def _either(self, left: Syntax, right: Syntax, operator: Syntax | None = None) -> Iterator[Edit]:
        sides = self._failure.compared or ("", "")
        for expected, actual in ((right, sides[0]), (left, sides[1])):
            if (place := self._literal_behind(expected)) and (value := _written(actual, place)):
                if operator and operator.type == "is" and value not in ("None", "True", "False"):
                    if place == right:
                        yield Edit(self._source.path, operator.start_byte, right.end_byte, f"== {value}")
                elif value != text(place):
                    yield replaced(self._source, place, value)

    def _literal_behind(self, expected: Syntax) -> Syntax | None:
        if expected.type == "call" and text(expected.children[0]).endswith("approx"):
            expected = next(iter(parts(expected.children[-1])), expected)
        if is_literal(expected):
            return expected
        function = next((node for node in ancestors(expected) if node.type == "function_definition"), None)
        if expected.type != "identifier" or function is None:
            return None
        setting = [node for node in walk(function) if node.type == "assignment" and node.end_byte < expected.start_byte]
        if values := [node.children[-1] for node in setting if text(node.children[0]) == text(expected)]:
            return values[-1] if is_literal(values[-1]) else None
        return self._parameter(function, text(expected))

    def _parameter(self, function: Syntax, name: str) -> Syntax | None:
        """Its cell, in the row of `parametrize` that has this case's values."""
        for decorator in (node for node in parts(function.parent or function) if node.type == "decorator"):
            call = parts(decorator)[0]
            given = parts(call.children[-1]) if call.type == "call" else []
            if not (text(call).partition("(")[0].endswith("parametrize") and given[1:] and is_literal(given[0])):
                continue
            listed = ast.literal_eval(text(given[0]))
            names = [each.strip() for each in (listed.split(",") if isinstance(listed, str) else listed)]
            for row in parts(given[1]) if name in names else ():
                cells = dict(zip(names, parts(row.children[-1] if row.type == "call" else row), strict=False))
                shown = [(self._frame.values.get(column), cell) for column, cell in cells.items() if is_literal(cell)]
                if name in cells and is_literal(cells[name]) and all(_is_same(*pair) for pair in shown):
                    return cells[name]
        return None


def _is_same(shown: str | None, literal: Syntax) -> bool:
    return shown is not None and _is_whole(shown) and ast.literal_eval(shown) == ast.literal_eval(f"({text(literal)})")


def _is_whole(shown: str) -> bool:
    """A repr that was cut short or masked is not the value."""
    statements = parts(parse(shown.encode()).root_node)
    return "..." not in shown and MASK not in shown and len(statements) == 1 and is_literal(parts(statements[0])[0])


def _written(shown: str, place: Syntax) -> str:
    """With the quotes that the test has."""
    if not _is_whole(shown):
        return ""
    return shown.replace("'", '"') if '"' in text(place) and '"' not in shown and "\\'" not in shown else shown
