"""One file before and after a patch, as the pieces of syntax that came and went."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from tree_sitter import Node as Syntax

from regraft.asg.patch import Patch, patched
from regraft.asg.source import Source
from regraft.asg.syntax import text, walk

Span = tuple[int, int]
LEAVES_BLOCK = ("return_statement", "raise_statement", "continue_statement", "break_statement")


@dataclass(frozen=True)
class Revision:
    before: Source
    after: Source

    @cached_property
    def _touched(self) -> tuple[list[Syntax], list[Syntax]]:
        """On each side, the nodes that hold or lie in lines that differ."""
        old, new = self.before.code.split(b"\n"), self.after.code.split(b"\n")
        hunks = [hunk for hunk in SequenceMatcher(None, old, new).get_opcodes() if hunk[0] != "equal"]
        return (
            _nodes_on(self.before, [(hunk[1], hunk[2]) for hunk in hunks]),
            _nodes_on(self.after, [(hunk[3], hunk[4]) for hunk in hunks]),
        )

    def added(self, *kinds: str) -> list[Syntax]:
        """Nodes of these kinds that were not there before. One that only moved or was indented is not among them."""
        return _surplus(self._touched[1], self._touched[0], kinds)

    def removed(self, *kinds: str) -> list[Syntax]:
        return _surplus(*self._touched, kinds)

    def added_conditions(self, *kinds: str) -> list[Syntax]:
        """Of branches of these kinds. A branch whose body alone changed has none."""
        conditions = (each for branch in self.added(*kinds) for each in branch.children_by_field_name("condition"))
        return [condition for condition in conditions if condition in self.added(condition.type)]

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
    return [Revision(sources[path], after) for path, after in patched(sources, patch).items()]


def tokens(node: Syntax) -> tuple[str, ...]:
    leaves = (each for each in walk(node) if not each.child_count or each.type == "string_content")
    return tuple(text(leaf) for leaf in leaves if leaf.type != "comment")


def enclosing(node: Syntax, *kinds: str) -> Syntax | None:
    parent = node.parent
    while parent and parent.type not in kinds:
        parent = parent.parent
    return parent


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
