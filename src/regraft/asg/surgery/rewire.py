"""Giving references, or a definition and its references, another name."""

from collections.abc import Iterable

from regraft.asg.graph import Graph
from regraft.asg.schema import Node, Reference
from regraft.asg.source import Edit
from regraft.asg.surgery.imports import bindings
from regraft.asg.surgery.operation import Operation, node_of, operation, require_name, source_of
from regraft.asg.surgery.reach import importers
from regraft.asg.surgery.redirect import redirect
from regraft.asg.surgery.uses import spellings, uses
from regraft.asg.syntax import ancestors, definition
from regraft.errors import RegraftError


def rewire(graph: Graph, references: Iterable[Reference], name: str) -> Operation:
    """Make the references spell `name`. For an import, every import of the same thing changes, with its uses."""
    require_name(name)
    listed, moves = list(references), {}
    for reference in listed:
        if reference.kind in ("module", "imported"):
            old = _imported_path(graph, reference)
            moves[old] = name if reference.kind == "module" else f"{old.rpartition('.')[0]}.{name}"
    # The uses of an import follow it, or keep their spelling if it takes an alias.
    following = {(use.file, use.start) for old in moves for found in importers(graph, old) for use in found.uses}
    rest = [
        one for one in listed if one.kind not in ("module", "imported") and (one.file, one.start_byte) not in following
    ]
    edits = [Edit(one.file, one.start_byte, one.end_byte, name) for one in rest]
    return operation(graph, [*edits, *redirect(graph, moves).patch])


def _imported_path(graph: Graph, reference: Reference) -> str:
    for found in bindings(graph, source_of(graph, reference.file)):
        named = found.statement.child_by_field_name("module_name") if reference.kind == "module" else None
        place = named or found.entry
        if place.start_byte <= reference.start_byte < place.end_byte:
            return found.imported.module if reference.kind == "module" else found.imported.path
    raise RegraftError(f"There is no import of {reference.name} at {reference.file}:{reference.line}.")


def rename(graph: Graph, node: str, name: str) -> Operation:
    """Rename a definition, and every reference that the graph resolves to it."""
    found = node_of(graph, node, "class", "function", "variable")
    parent = graph.parent(node) or graph.module_of(found.file)
    require_name(name)
    if "." in name:
        raise RegraftError(f"{name!r} is a dotted path, and a definition takes a plain name.")
    if name in graph.members(parent.id):
        raise RegraftError(f"{parent.id} already has a {name!r}.")
    if parent.kind == "module":
        moved = redirect(graph, {f"{parent.id}.{found.name}": f"{parent.id}.{name}"})
        return operation(graph, [*moved.patch, *_definitions(graph, found, parent, name)])
    references = [one for one in graph.references_to(node) if one.name == found.name and one.kind != "keyword"]
    return operation(graph, [*rewire(graph, references, name).patch, *_definitions(graph, found, parent, name)])


def _definitions(graph: Graph, node: Node, parent: Node, name: str) -> list[Edit]:
    """The name in the class or function that defines it: `def name`, `name = ...`, `self.name = ...`."""
    source = graph.sources[node.file]
    scope = definition(source, parent)
    own = [
        use
        for use in spellings(source, node.name)
        if (access := use.syntax.parent)
        and access.type == "attribute"
        and access.children[0].text == b"self"
        and [up for up in ancestors(access) if up.type == "class_definition"][:1] == [scope]
    ]
    return [use.spelled(name) for use in uses(source, node.name, scope) + own]
