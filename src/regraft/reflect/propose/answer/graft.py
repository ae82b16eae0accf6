"""One block of an answer, taken apart into the definitions that it offers."""

import ast
from collections.abc import Iterator

from regraft.asg.graph import Graph
from regraft.asg.patch import Patch
from regraft.asg.schema import Node
from regraft.asg.surgery import Import, add_import, add_node
from regraft.errors import RegraftError
from regraft.reflect.propose.answer.merge import merged
from regraft.reflect.propose.answer.scope import Scope, bound_names, free_names
from regraft.reflect.propose.parsing import parsed
from regraft.reflect.propose.prompt.lines import logical_lines

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Block:
    def __init__(self, code: str) -> None:
        self.code = code
        self._tree = parsed(code) or ast.Module([], [])
        self.definitions = list(_definitions(self._tree, ""))

    def version_of(self, qualname: str, kind: str, old: str = "") -> ast.stmt | None:
        """Its definition of a node, with or without the class around it. `old` tells a setter from its getter."""
        found = [
            statement
            for name, statement in self.definitions
            if f".{qualname}".endswith(f".{name}") and _kind(statement) == kind
        ]
        if len(found) > 1:
            marks = [line.key for line in logical_lines(old) if line.code.startswith("@")]
            alike = [s for s in found if [x.key for x in logical_lines(self.text(s)) if x.code[0] == "@"] == marks]
            return (alike or found)[-1]
        return next(iter(found), None)

    def text(self, statement: ast.stmt) -> str:
        """With the comments at its end, which may stand for code left out."""
        first = min(part.lineno for part in [statement, *getattr(statement, "decorator_list", [])])
        rows, last = self.code.split("\n"), statement.end_lineno or first
        inside = " " * (statement.col_offset + 1)
        while last < len(rows) and (not rows[last].strip() or rows[last].startswith(inside)):
            last += 1
        return "\n".join(rows[first - 1 : last]).rstrip() + "\n"

    def changes_to(self, graph: Graph, node: Node) -> Patch:
        """The edits inside a node that turn it into this block's version of it."""
        source = graph.sources[node.file]
        statement = self.version_of(node.qualname, node.kind, source.lines(node.start_line, node.end_line))
        return merged(source, node.start_line, node.end_line, self.text(statement)) if statement else ()

    def completed(self, graph: Graph, node: Node, patch: Patch) -> Patch:
        """A patch inside a node, with the imports and helpers that it needs. Empty if it is not sound."""
        scope = Scope(graph, node)
        unbound = scope.unbound(patch) if patch else None
        return () if unbound is None else self.with_needs(graph, node, patch, unbound, scope)

    def with_needs(self, graph: Graph, node: Node, patch: Patch, unbound: set[str], scope: Scope) -> Patch:
        module, bound = graph.module_of(node.file), set(scope.names)
        try:
            for owner, method in self._new_methods(graph, node, patch):
                patch += add_node(graph, owner.id, self.text(method)).patch
                unbound |= free_names(method) - bound
            while offered := [s for s in self._tree.body if _names(s) & unbound]:
                statement = offered[-1]
                name = min(_names(statement) & unbound)
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    patch += add_import(graph, node.file, _import(statement, name)).patch
                else:
                    user = _outermost(graph, node)
                    patch = add_node(graph, module.id, self.text(statement), before=user).patch + patch
                bound.add(name)
                unbound = (unbound | free_names(statement)) - bound
        except RegraftError:
            return ()
        return scope.with_imports(patch, unbound)

    def _new_methods(self, graph: Graph, node: Node, patch: Patch) -> Iterator[tuple[Node, ast.stmt]]:
        owner = node if node.kind == "class" else graph.parent(node.id)
        if not owner or owner.kind != "class":
            return
        written, members = "".join(edit.text for edit in patch), graph.members(owner.id)
        for qualname, statement in self.definitions:
            name = qualname.rpartition(".")[2]
            is_new = name not in members and f"def {name}(" not in written and _kind(statement) == "function"
            if is_new and (f"self.{name}(" in written or f"cls.{name}(" in written):
                written += self.text(statement)
                yield owner, statement


def _definitions(parent: ast.Module | ast.stmt, prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    for statement in getattr(parent, "body", ()):
        if isinstance(statement, (*_DEFINITIONS, ast.Assign, ast.AnnAssign)):
            yield from ((prefix + name, statement) for name in sorted(_names(statement)))
        if isinstance(statement, _DEFINITIONS):
            yield from _definitions(statement, f"{prefix}{statement.name}.")


def _names(statement: ast.stmt) -> set[str]:
    """What a statement at the top of a block defines. A relative import is left to the graph, which knows better."""
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {name for target in targets for name in bound_names(target)}
    is_absolute = isinstance(statement, ast.Import) or (isinstance(statement, ast.ImportFrom) and not statement.level)
    return bound_names(statement) if is_absolute else set()


def _kind(statement: ast.stmt) -> str:
    if isinstance(statement, _DEFINITIONS):
        return "class" if isinstance(statement, ast.ClassDef) else "function"
    return "variable"


def _import(statement: ast.Import | ast.ImportFrom, name: str) -> Import:
    alias = next(alias for alias in statement.names if name in bound_names(alias))
    if isinstance(statement, ast.Import):
        return Import(alias.name, None, alias.asname)
    return Import(statement.module or "", alias.name, alias.asname)


def _outermost(graph: Graph, node: Node) -> str | None:
    """The definition at a module's top level that holds the node."""
    while (outer := graph.parent(node.id)) and outer.kind != "module":
        node = outer
    return None if node.kind == "module" else node.id
