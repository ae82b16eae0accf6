"""One file before and after a patch, as the pieces of syntax that came and went."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from tree_sitter import Node as Syntax

from regraft.asg.patch import Patch, moves_of, patched, source_at
from regraft.asg.source import Source
from regraft.asg.syntax import DEFINITIONS, text, walk

Span = tuple[int, int]
SIMPLE_STATEMENTS = ("expression_statement", "return_statement", "raise_statement")


@dataclass(frozen=True)
class Revision:
    before: Source
    after: Source

    @cached_property
    def _blocks(self) -> Sequence[tuple[str, int, int, int, int]]:
        """As difflib has them, in rows from 0."""
        old, new = self.before.code.split(b"\n"), self.after.code.split(b"\n")
        return SequenceMatcher(None, old, new).get_opcodes()

    @cached_property
    def _hunks(self) -> list[tuple[Span, Span]]:
        return [(block[1:3], block[3:5]) for block in self._blocks if block[0] != "equal"]

    @cached_property
    def _touched(self) -> tuple[list[Syntax], list[Syntax]]:
        """On each side, the nodes that hold or lie in lines that differ."""
        return (
            _nodes_on(self.before, [old for old, _ in self._hunks]),
            _nodes_on(self.after, [new for _, new in self._hunks]),
        )

    @property
    def extent(self) -> tuple[int, int, int]:
        """The first line that differs, and the last on each side."""
        hunks = self._hunks or [((0, 0), (0, 0))]
        return hunks[0][0][0] + 1, hunks[-1][0][1], hunks[-1][1][1]

    @cached_property
    def kept_lines(self) -> dict[int, int]:
        """Where each line that stays as it was now stands."""
        kept: dict[int, int] = {}
        for tag, old_start, old_end, new_start, new_end in self._blocks:
            if tag == "equal":
                kept.update(zip(range(old_start + 1, old_end + 1), range(new_start + 1, new_end + 1), strict=True))
        return kept

    @cached_property
    def replaced_lines(self) -> set[int]:
        """The old lines that differ, the starts of their statements, and the line that follows each insertion."""
        lines = {line for (start, end), _ in self._hunks for line in range(start + 1, max(end, start + 1) + 1)}
        for node in self._touched[0]:
            is_simple = node.type in SIMPLE_STATEMENTS
            if is_simple and not lines.isdisjoint(range(node.start_point.row + 1, node.end_point.row + 2)):
                lines.add(node.start_point.row + 1)
        return lines

    @property
    def changed_tokens(self) -> tuple[list[str], list[str]]:
        """On each side, those in the lines that differ and beside them, less comments and docstrings."""
        old, new = ([text(node) for node in side if _is_token(node)] for side in self._touched)
        return old, new

    def added(self, *kinds: str) -> list[Syntax]:
        """Nodes of these kinds that were not there before. One that only moved or was indented is not among them."""
        return _surplus(self._touched[1], self._touched[0], kinds)

    def removed(self, *kinds: str) -> list[Syntax]:
        return _surplus(*self._touched, kinds)

    def functions(self) -> list[tuple[Syntax, Syntax]]:
        """Each changed function that exists on both sides, before and after."""
        old, new = (
            {
                text(node.child_by_field_name("name") or node): node
                for node in side
                if node.type == "function_definition"
            }
            for side in self._touched
        )
        return [(old[name], new[name]) for name in old if name in new]


def revisions(sources: Mapping[str, Source], patch: Patch) -> list[Revision]:
    """A file that moves is one revision, and not one that is emptied and one that is written."""
    changed = patched(sources, patch)
    for path, to in moves_of(patch).items():
        if to:
            changed[path] = changed.pop(to)
    return [Revision(source_at(sources, path), after) for path, after in changed.items()]


@lru_cache(maxsize=32)
def functions_of(source: Source) -> dict[str, list[Syntax]]:
    """With their decorators, by qualified name. A property and its setter share one."""
    found: dict[str, list[Syntax]] = {}
    pending = [(source.tree.root_node, "")]
    while pending:
        node, prefix = pending.pop()
        if node.type in DEFINITIONS:
            name = prefix + text(node.child_by_field_name("name") or node)
            if node.type == "function_definition":
                decorated = node.parent if node.parent and node.parent.type == "decorated_definition" else node
                found.setdefault(name, []).append(decorated)
            prefix = f"{name}."
        if node.type not in ("expression_statement", "return_statement"):
            pending.extend((child, prefix) for child in reversed(node.named_children))
    return found


def tokens(node: Syntax) -> tuple[str, ...]:
    leaves = (each for each in walk(node) if not each.child_count or each.type == "string_content")
    return tuple(text(leaf) for leaf in leaves if leaf.type != "comment")


def enclosing(node: Syntax, *kinds: str) -> Syntax | None:
    parent = node.parent
    while parent and parent.type not in kinds:
        parent = parent.parent
    return parent


def _is_token(node: Syntax) -> bool:
    if node.type == "string_content":
        statement = node.parent and node.parent.parent
        return not (statement and statement.type == "expression_statement")
    return not node.child_count and node.type not in ("comment", "string_start", "string_end", "escape_sequence")


def _nodes_on(source: Source, rows: list[Span]) -> list[Syntax]:
    """A line of context on each side brings in the nodes around a pure insertion or deletion."""
    found, pending = [], [source.tree.root_node]
    while pending:
        node = pending.pop()
        if any(node.start_point.row <= end and node.end_point.row >= start - 1 for start, end in rows):
            found.append(node)
            pending.extend(reversed(node.children))
    return found


def _surplus(these: list[Syntax], those: list[Syntax], kinds: tuple[str, ...]) -> list[Syntax]:
    mine = [(node, tokens(node)) for node in these if node.type in kinds]
    extra = Counter(key for _, key in mine) - Counter(tokens(node) for node in those if node.type in kinds)
    return [node for node, key in mine if key in extra]
