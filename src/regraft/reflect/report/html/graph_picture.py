"""A repo's graph, or a view of it, with its import cycles and dangling references marked."""

from collections.abc import Container, Sequence

from regraft.asg.graph import Graph
from regraft.asg.schema import Reference
from regraft.asg.views import View, find_node, select
from regraft.reflect.report.html.import_cycles import ImportCycle
from regraft.reflect.report.html.picture import (
    Picture,
    Shape,
    add_far_ends,
    add_packages,
    arrows,
    is_builtin,
    mark_of,
    shape_of,
)
from regraft.reflect.report.text import counted

_MOST_TESTS = 5


def graph_picture(graph: Graph, view: View, cycles: Sequence[ImportCycle]) -> Picture:
    focus = find_node(graph, view.focus).id if view.focus else None
    shapes = {}
    for node in select(graph, view).nodes:
        if node.id == focus or not is_builtin(node.id):
            shapes[node.id] = shape_of(graph, node)
    opening = list(shapes) if view.focus or view.cycles or view.between else None
    _add_holders(graph, shapes)
    _mark_cycles(shapes, cycles)
    _mark_dangling(graph, shapes)
    _add_notes(graph, shapes)

    edges = select(graph, View(level="module" if view.cycles else view.level)).edges
    circling = {edge for cycle in cycles for edge in cycle.imports}
    marked = [(edge, "cycle" if edge in circling else mark_of(edge)) for edge in edges]
    add_far_ends(shapes, edges)
    texts = {shape.file: graph.sources[shape.file].code.decode() for shape in shapes.values() if shape.kind == "module"}
    add_packages(shapes)
    selected = focus if focus in shapes else None
    groups = [cycle.modules for cycle in cycles]
    return Picture(list(shapes.values()), arrows(shapes, marked), texts, opening, selected, groups)


def nearest_shown(graph: Graph, id: str, shown: Container[str]) -> str:
    """The node, or else the innermost that holds it and is shown. Empty if there is none."""
    while id and id not in shown:
        parent = graph.parent(id)
        id = parent.id if parent else ""
    return id


def _add_holders(graph: Graph, shapes: dict[str, Shape]) -> None:
    pending = list(shapes.values())
    for shape in pending:
        if shape.parent and shape.parent not in shapes:
            shapes[shape.parent] = shape_of(graph, graph.node(shape.parent))
            pending.append(shapes[shape.parent])


def _mark_cycles(shapes: dict[str, Shape], cycles: Sequence[ImportCycle]) -> None:
    for cycle in cycles:
        for edge in cycle.imports:
            if shape := shapes.get(edge.source):
                shape.in_cycle = True
                shape.marked_lines += (edge.line,)
                shape.notes.append(("Import cycle", f"Line {edge.line} imports {edge.target}, which leads back here."))


def _mark_dangling(graph: Graph, shapes: dict[str, Shape]) -> None:
    for found in graph.dangling:
        if shape := shapes.get(nearest_shown(graph, found.scope, shapes)):
            shape.dangling += 1
            shape.marked_lines += (found.line,)
            shape.notes.append(("Dangling reference", f"Line {found.line}: {dangling_sentence(found)}"))


def _add_notes(graph: Graph, shapes: dict[str, Shape]) -> None:
    for shape in shapes.values():
        if shape.kind == "module" and shape.file in graph.problems:
            shape.notes.append(("Not read in full", graph.problems[shape.file]))
        if tests := graph.covering(shape.id):
            listed = list(tests[:_MOST_TESTS])
            if len(tests) > _MOST_TESTS:
                listed.append("...")
            shape.notes.append((f"Run by {counted(len(tests), 'test')}", "\n".join(listed)))


def dangling_sentence(found: Reference) -> str:
    if found.kind == "module":
        return f"there is no module {found.name}."
    if found.kind == "keyword":
        return f"{found.owner} takes no argument named {found.name}."
    if found.owner:
        return f"{found.owner} has no {found.name}."
    return f"{found.name} is not defined."
