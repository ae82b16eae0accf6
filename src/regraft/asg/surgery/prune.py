"""Taking out a definition, an import, a base class or a decorator."""

from collections.abc import Sequence
from itertools import groupby

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.schema import Edge
from regraft.asg.source import Edit, Source
from regraft.asg.surgery.imports import Binding, bindings, entries, within
from regraft.asg.surgery.layout import first_line, item_removal, last_line, removal, replaced, statement_of
from regraft.asg.surgery.operation import Operation, node_of, operation, source_of
from regraft.asg.surgery.reach import is_exported
from regraft.asg.surgery.uses import spellings
from regraft.asg.syntax import bound_by, definition, parts, text, walk
from regraft.errors import RegraftError

_TYPING_CALLS = ("cast(", "t.cast(", "typing.cast(", "bound=")


def prune_node(graph: Graph, node: str) -> Operation:
    """Remove a definition. References to it stay, and dangle."""
    found = node_of(graph, node, "class", "function", "variable")
    source = graph.sources[found.file]
    statement = statement_of(definition(source, found))
    if found.kind == "variable":
        others = {text(name) for part in walk(statement) for name in bound_by(part)} - {found.name}
        if others or statement.type != "expression_statement":
            raise RegraftError(f"The statement that sets {node} does more than that, so it cannot be pruned.")
    return operation(graph, removal(source, [statement]))


def prune_import(graph: Graph, file: str, name: str) -> Operation:
    """Remove the module-level imports that bind a name."""
    source = source_of(graph, file)
    found = [one for one in bindings(graph, source) if one.imported.bound == name and one.scope.type == "module"]
    if not found:
        raise RegraftError(f"No import binds {name!r} in {file}.")
    return operation(graph, unbinding(source, found))


def unused_imports(graph: Graph, file: str) -> set[str]:
    """The names that a file imports at its top level, and that nothing uses, in it or through it."""
    found = (one for one in bindings(graph, source_of(graph, file)) if one.top_level or one.for_typing)
    named = (one for one in found if one.imported.module != "__future__" and one.imported.name != "*")
    return {one.imported.bound for one in named if not one.uses and not _is_quoted(one) and not is_exported(graph, one)}


def _is_quoted(binding: Binding) -> bool:
    """Whether a string in brackets names it, as in `cast("Order", value)`."""
    words = (use.syntax for use in spellings(binding.source, binding.imported.bound))
    holders = (word.parent.parent for word in words if word.type == "string_content" and word.parent)
    return any(
        holder and (holder.type == "subscript" or text(holder.parent or holder).startswith(_TYPING_CALLS))
        for holder in holders
    )


def unbinding(source: Source, dropped: Sequence[Binding]) -> list[Edit]:
    """Remove entries of import statements, and the statements that are left with none."""
    edits, emptied = [], []
    for statement, group in groupby(dropped, key=lambda binding: binding.statement):
        gone = [binding.entry for binding in group]
        if len(gone) == len(entries(statement)):
            emptied.append(statement)
        else:
            edits += item_removal(source, entries(statement), gone)
    return edits + removal(source, emptied)


def prune_edge(graph: Graph, edge: Edge) -> Operation:
    """Remove the import, base class or decorator that makes an edge."""
    if edge.kind not in ("imports", "inherits", "decorates"):
        raise RegraftError(f"A {edge.kind} edge cannot be pruned: replace the node that holds it.")
    holder, named = (edge.target, edge.source) if edge.kind == "decorates" else (edge.source, edge.target)
    node = node_of(graph, holder, "module", "class", "function")
    source = graph.sources[node.file]
    if edge.kind == "imports":
        edits = unbinding(source, _making(graph, source, edge))
    else:
        places = [found.start_byte for found in graph.references(node.file) if found.target == named]
        prune = _base_removal if edge.kind == "inherits" else _decorator_removal
        edits = prune(source, definition(source, node), places)
    if not edits:
        raise RegraftError(f"No code makes the {edge.kind} edge from {edge.source} to {edge.target}.")
    return operation(graph, edits)


def _making(graph: Graph, source: Source, edge: Edge) -> list[Binding]:
    here = [found for found in bindings(graph, source) if found.line <= edge.line <= last_line(found.statement)]
    places = [found.start_byte for found in graph.references(source.path) if found.target == edge.target]
    return [
        found
        for found in here
        if edge.target in (found.imported.path, found.imported.module)
        or _holding([found.entry], places)
        or (
            edge.target in graph
            and graph.node(edge.target).kind == "external"
            and within(found.imported.path, edge.target)
        )
    ]


def _holding(items: list[Syntax], places: list[int]) -> list[Syntax]:
    return [item for item in items if any(item.start_byte <= place < item.end_byte for place in places)]


def _base_removal(source: Source, class_: Syntax, places: list[int]) -> list[Edit]:
    listed = class_.child_by_field_name("superclasses")
    if listed is None or not (gone := _holding(parts(listed), places)[:1]):
        return []
    return [replaced(source, listed, "")] if gone == parts(listed) else item_removal(source, parts(listed), gone)


def _decorator_removal(source: Source, decorated: Syntax, places: list[int]) -> list[Edit]:
    decorators = [part for part in parts(statement_of(decorated)) if part.type == "decorator"]
    return [
        Edit(source.path, source.line_start(first_line(gone)), source.line_start(last_line(gone) + 1), "")
        for gone in _holding(decorators, places)[:1]
    ]
