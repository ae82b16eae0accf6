"""The code that search may edit, and the evidence that leads it."""

import re
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node as Syntax

from regraft.asg.scopes import local_names
from regraft.asg.source import Source
from regraft.asg.syntax import definition, docstring, parameters, text, walk
from regraft.reflect.causes import errors
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.parsing import literal
from regraft.sandbox.outcome import Failure, Frame

_LEFT_ALONE = ("type", "decorator", "import_statement", "import_from_statement", "comment")
_WHOLE = (
    "identifier",
    "attribute",
    "call",
    "subscript",
    "integer",
    "float",
    "string",
    "parenthesized_expression",
    "list",
    "tuple",
    "dictionary",
    "list_comprehension",
)


@dataclass(frozen=True)
class Mutation:
    start: int
    end: int
    text: str
    summary: str
    # How often an edit of this kind is the fix, given the evidence: from 0 to 1.
    odds: float


def swap(node: Syntax, new: str, odds: float) -> Mutation:
    old, shown = (" ".join(code.split())[:60] for code in (text(node), new))
    return Mutation(node.start_byte, node.end_byte, new, f"change `{old}` to `{shown}`", odds)


def operand(node: Syntax) -> str:
    """Its text, fit to stand beside an operator."""
    return text(node) if node.type in _WHOLE else f"({text(node)})"


def is_field(node: Syntax, parent_kind: str, field: str) -> bool:
    return bool(node.parent and node.parent.type == parent_kind and node.parent.child_by_field_name(field) == node)


def _type_in(shown: str) -> str:
    if (value := literal(shown)) is not ...:
        return type(value).__name__
    named = re.match(r"<(?:[\w<>]+\.)*(\w+) object|(?:\w+\.)*(\w+)\(", shown)
    return (named[1] or named[2]) if named else ""


@dataclass(frozen=True)
class Site:
    situation: Situation

    @cached_property
    def source(self) -> Source:
        return self.situation.graph.sources[self.situation.node.file]

    @cached_property
    def root(self) -> Syntax:
        return definition(self.source, self.situation.node)

    @cached_property
    def failure(self) -> Failure:
        return errors.behind_the_status(self.situation.failing[0].failure or Failure("", ""))

    @cached_property
    def _syntax(self) -> list[Syntax]:
        found, pending = [], [self.root]
        while pending:
            node = pending.pop()
            if node.type not in _LEFT_ALONE:
                found.append(node)
                skipped = docstring(node.parent or node) if node.type in ("block", "module") else None
                pending.extend(child for child in reversed(node.children) if child != skipped)
        return [node for node in found if self.suspicion(node.start_point.row + 1)]

    def find(self, *kinds: str) -> list[Syntax]:
        """Syntax of these kinds on the suspect lines."""
        return [node for node in self._syntax if node.type in kinds]

    def suspicion(self, line: int) -> float:
        return self._suspicion.get(line, 0)

    @cached_property
    def _suspicion(self) -> dict[int, float]:
        """A statement's later lines share the suspicion of its first, and a signature's defaults get a little."""
        weights = {line: 0.4 + 0.6 * 0.8**rank for rank, line in enumerate(self.situation.suspect.lines)}
        for node in walk(self.root):
            lines = range(node.start_point.row + 1, node.end_point.row + 2)
            if node.type in ("expression_statement", "return_statement", "raise_statement", "parenthesized_expression"):
                weights |= dict.fromkeys(lines, max(weights.get(line, 0) for line in lines))
            elif node.type == "parameters" and node.parent == self.root:
                weights = dict.fromkeys(lines, 0.4) | weights
        return weights

    @cached_property
    def parameters(self) -> list[str]:
        listed = parameters(self.root) if self.root.type == "function_definition" else []
        return [parameter.name for parameter in listed if parameter.name not in ("self", "cls")]

    @cached_property
    def locals(self) -> list[str]:
        functions = (node for node in walk(self.root) if node.type == "function_definition")
        return sorted(
            {name for function in functions for name in local_names(self.source, function)} - {"self", "cls", "_"}
        )

    @cached_property
    def _frames(self) -> list[Frame]:
        node = self.situation.node
        return [f for f in self.failure.frames if f.file == node.file and node.start_line <= f.line <= node.end_line]

    @cached_property
    def raised_here(self) -> set[int]:
        """The node's lines that the error passed through."""
        return {frame.line for frame in self._frames}

    @cached_property
    def values(self) -> dict[str, set[str]]:
        """The reprs that the failing test saw in each local variable."""
        seen: dict[str, set[str]] = {}
        snapshots = [frame.values for frame in self._frames]
        for snapshot in snapshots + [each for call in self.situation.calls for each in (call.arguments, call.values)]:
            for name, value in snapshot.items():
                seen.setdefault(name, set()).add(value)
        return seen

    def types_of(self, name: str) -> set[str]:
        """The names of the classes that a local variable was seen to hold, as far as their reprs say."""
        return {kind for value in self.values.get(name, ()) if (kind := _type_in(value))}

    @cached_property
    def compared(self) -> tuple[object, object]:
        """What the test got and what it wanted, in either order. Ellipsis where that is not known."""
        left, right = self.failure.compared or ("...", "...")
        return literal(left), literal(right)

    @cached_property
    def off_by_one(self) -> bool:
        left, right = self.compared
        if isinstance(left, int) and isinstance(right, int):
            return abs(left - right) == 1
        if isinstance(left, list | tuple | str) and isinstance(right, list | tuple | str):
            return abs(len(left) - len(right)) == 1
        return self.failure.error in ("IndexError", "RecursionError", "Timeout")

    @cached_property
    def wanted_error(self) -> str | None:
        """The error that the test waited for in vain."""
        if missed := errors.unraised_error(self.failure):
            return missed
        graph = self.situation.graph
        for frame in self.failure.frames:
            if frame.file == self.situation.failing[0].file and frame.file in graph.sources:
                above = graph.sources[frame.file].lines(max(1, frame.line - 3), frame.line)
                if waited := re.findall(r"(?:raises|assertRaises\w*)\(\s*(\w+)\b[^.]", above):
                    return str(waited[-1])
        return None

    def indent_of(self, statement: Syntax) -> str | None:
        """None if something else comes first on its line."""
        margin = self.source.code[self.source.line_start(statement.start_point.row + 1) : statement.start_byte]
        return None if margin.strip() else margin.decode()
