"""Whether new lines can stand in a node: they parse, they can be reached, and their names are bound."""

import re
from collections.abc import Sequence
from functools import cached_property

from regraft.asg.graph import Graph
from regraft.asg.patch import Edits
from regraft.asg.schema import Node
from regraft.asg.scopes import free_names, local_names
from regraft.asg.source import Source
from regraft.asg.surgery import imports_for
from regraft.asg.surgery.specs import AddImport
from regraft.asg.syntax import definition, unreachable
from regraft.reflect.propose.answer.needs import ALWAYS_BOUND
from regraft.sandbox.inquiring import RepoPython


class NamesAtHand:
    """One node, against which many patches are checked. Only the node's own text is parsed for each."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self._graph, self._node, self._source = graph, node, graph.sources[node.file]
        whole = node.kind == "module"
        self._start = 0 if whole else self._source.line_start(node.start_line)
        self._end = len(self._source.code) if whole else self._source.line_start(node.end_line + 1)
        old = self._edited(())
        self._dead = len(unreachable(old.tree.root_node))
        self._imports: dict[str, AddImport | None] = {}
        self._names = {*ALWAYS_BOUND, *graph.members(graph.module_of(node.file).id), *free_names(old)}
        outer = graph.parent(node.id)
        while outer and outer.kind != "module":
            if outer.kind == "function" or node.kind == "variable":
                self._names |= local_names(self._source, definition(self._source, outer))
            outer = graph.parent(outer.id)

    def imports_needed(self, edits: Edits) -> list[AddImport] | None:
        """For edits inside the node. None: they leave dead code, or use a name that cannot be had."""
        new = self._edited(edits)
        if len(unreachable(new.tree.root_node)) > self._dead:
            return None
        found = [self._import(name) for name in sorted(free_names(new) - self._names)]
        return None if None in found else [each for each in found if each]

    def compiling(self, python: RepoPython, patches: Sequence[Edits]) -> list[Edits]:
        """All of them if the node does not compile alone, as one with a `nonlocal` does not."""
        old, *complaints = python.complaints([self._edited(edits).code.decode() for edits in ((), *patches)])
        return [edits for edits, complaint in zip(patches, complaints, strict=True) if old or not complaint]

    def may_exist(self, spelled: str) -> bool:
        """For `name` or `self.name`."""
        name = spelled.removeprefix("self.")
        if name in self._own_words:
            return True
        if name == spelled:
            return name in self._names or self._import(name) is not None
        return self._members is None or name in self._members

    def has_member_starting(self, start: str) -> bool:
        return self._members is None or any(name.startswith(start) for name in self._members | self._own_words)

    def _import(self, name: str) -> AddImport | None:
        if name not in self._imports:
            found = imports_for(self._graph, self._node.file, name)
            self._imports[name] = AddImport(self._node.file, found[0]) if found else None
        return self._imports[name]

    @cached_property
    def _own_words(self) -> set[str]:
        return set(re.findall(r"\w+", self._source.code[self._start : self._end].decode()))

    @cached_property
    def _members(self) -> set[str] | None:
        """None where the graph cannot know them all: outside a class, or below one from another package."""
        owner = self._graph.parent(self._node.id)
        if not owner or owner.kind != "class":
            return None
        lineage = self._graph.lineage(owner.id)
        return {*self._graph.members(owner.id), *dir(object)} if all(each.file for each in lineage) else None

    def _edited(self, edits: Edits) -> Source:
        code = bytearray(self._source.code[self._start : self._end])
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end))[::-1]:
            code[edit.start - self._start : edit.end - self._start] = edit.text.encode(errors="replace")
        # Past the second line, a comment cannot be taken for the encoding.
        return Source("", (b"\n\nif True:\n" if code.startswith((b" ", b"\t")) else b"\n\n") + code)
