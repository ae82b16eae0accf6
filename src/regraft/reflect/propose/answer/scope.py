"""Whether new code can stand where it was put: it parses, it can be reached, and its names are bound."""

import ast
import builtins
import re
from collections.abc import Iterator
from functools import cached_property

from regraft.asg.graph import Graph
from regraft.asg.patch import Patch
from regraft.asg.schema import Node
from regraft.asg.surgery import add_import, imports_for
from regraft.reflect.propose.parsing import parsed

_ALWAYS_BOUND = {*dir(builtins), "__file__", "__class__"}
_ENDINGS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


class Scope:
    """One node, against which many patches are checked. Only the node's own text is parsed for each."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self._graph, self._node, self._source = graph, node, graph.sources[node.file]
        whole = node.kind == "module"
        self._start = 0 if whole else self._source.line_start(node.start_line)
        self._end = len(self._source.code) if whole else self._source.line_start(node.end_line + 1)
        old = self._tree(())
        self._dead = dead_statements(old) if old else 0
        self._imports: dict[str, Patch | None] = {}
        self.names = _ALWAYS_BOUND | set(graph.members(graph.module_of(node.file).id))
        self.names |= free_names(old) if old else set()
        outer = graph.parent(node.id)
        while outer and outer.kind != "module":
            if outer.kind == "function" or node.kind == "variable":
                tree = _parsed_in_place(self._source.lines(outer.start_line, outer.end_line))
                self.names |= bound_names(tree) if tree else set()
            outer = graph.parent(outer.id)

    def unbound(self, patch: Patch) -> set[str] | None:
        """The names that a patch inside the node leaves unbound. None: it does not parse, or leaves dead code."""
        tree = self._tree(patch)
        if not tree or dead_statements(tree) > self._dead:
            return None
        return free_names(tree) - self.names

    def can_call(self, callee: str) -> bool:
        """Whether `name` or `self.name` may exist."""
        name = callee.removeprefix("self.")
        if name in self._own_words:
            return True
        if name == callee:
            return name in self.names or self._import(name) is not None
        return self._methods is None or name in self._methods

    def with_imports(self, patch: Patch, names: set[str]) -> Patch:
        """The patch with an import for each name. Empty if one has none, or the file cannot take the edits."""
        for name in sorted(names):
            if (edits := self._import(name)) is None:
                return ()
            patch += edits
        try:
            self._source.edited(patch)
        except ValueError:
            return ()
        return patch

    def _import(self, name: str) -> Patch | None:
        if name not in self._imports:
            found = imports_for(self._graph, self._node.file, name)
            self._imports[name] = add_import(self._graph, self._node.file, found[0]).patch if found else None
        return self._imports[name]

    @cached_property
    def _own_words(self) -> set[str]:
        return set(re.findall(r"\w+", self._source.code[self._start : self._end].decode()))

    @cached_property
    def _methods(self) -> set[str] | None:
        """None where the graph cannot know them all: outside a class, or below one from another package."""
        owner = self._graph.parent(self._node.id)
        if not owner or owner.kind != "class":
            return None
        lineage = self._graph.lineage(owner.id)
        return {*self._graph.members(owner.id), *dir(object)} if all(each.file for each in lineage) else None

    def _tree(self, patch: Patch) -> ast.Module | None:
        code = bytearray(self._source.code[self._start : self._end])
        for edit in sorted(patch, key=lambda edit: (edit.start, edit.end))[::-1]:
            code[edit.start - self._start : edit.end - self._start] = edit.text.encode(errors="replace")
        return _parsed_in_place(code.decode())


def free_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - bound_names(tree)


def bound_names(tree: ast.AST) -> set[str]:
    return {name for node in ast.walk(tree) for name in _binds(node)}


def dead_statements(tree: ast.AST) -> int:
    blocks = (block for node in ast.walk(tree) for _, block in ast.iter_fields(node) if isinstance(block, list))
    return sum(_ends(statement) for block in blocks for statement in block[:-1])


def _ends(statement: ast.AST) -> bool:
    """Whether nothing after it in its block can run."""
    if isinstance(statement, ast.If):
        return bool(statement.orelse) and _ends(statement.body[-1]) and _ends(statement.orelse[-1])
    if isinstance(statement, ast.Try):
        handlers = (handler.body for handler in statement.handlers)
        return all(_ends(block[-1]) for block in (statement.orelse or statement.body, *handlers))
    return isinstance(statement, _ENDINGS)


def _binds(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name):
        if isinstance(node.ctx, ast.Store):
            yield node.id
    elif isinstance(node, ast.arg):
        yield node.arg
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(name := getattr(node, "name", None), str):  # a definition, a handler or a pattern
        yield name


def _parsed_in_place(code: str) -> ast.Module | None:
    return parsed("if True:\n" + code) if code[:1] in (" ", "\t") and not parsed(code) else parsed(code)
