"""What the viewer's script is given: nodes, edges and source text."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from regraft.asg.graph import Graph
from regraft.asg.schema import Edge, Node
from regraft.asg.views import View, find_node, select

Surgery = Literal["", "changed", "added", "removed"]


class Shape(Struct, omit_defaults=True):
    """A node. `parent` is the id of its class, module or package, and `text` is a key of `Picture.texts`."""

    id: str
    kind: str
    label: str
    parent: str = ""
    file: str = ""
    text: str = ""
    first: int = 0
    last: int = 0
    test: bool = False
    failing: bool = False
    score: float = 0.0
    surgery: Surgery = ""
    marked_lines: tuple[int, ...] = ()
    # Evidence, as (heading, text).
    notes: list[tuple[str, str]] = []


class Arrow(Struct, array_like=True):
    """Its ends are positions in `Picture.nodes`."""

    source: int
    target: int
    kind: str
    mark: str


class Picture(Struct):
    nodes: list[Shape]
    edges: list[Arrow]
    texts: dict[str, str]
    # The ids to draw first. None: start from the packages and modules.
    opening: list[str] | None = None
    selected: str | None = None


def graph_picture(graph: Graph, view: View) -> Picture:
    selection = select(graph, view)
    shapes = {node.id: shape_of(graph, node) for node in selection.nodes}
    for id, heading, text in _evidence(graph):
        if id in shapes:
            shapes[id].notes.append((heading, text))
    opening = list(shapes) if view.focus or view.cycles else None
    selected = find_node(graph, view.focus).id if view.focus else None
    add_ancestors(graph, shapes)
    texts = {shape.text: graph.sources[shape.file].code.decode() for shape in shapes.values() if shape.kind == "module"}
    edges = arrows(shapes, ((edge, mark_of(edge)) for edge in selection.edges))
    return Picture(list(shapes.values()), edges, texts, opening, selected if selected in shapes else None)


def shape_of(graph: Graph, node: Node) -> Shape:
    parent = graph.parent(node.id)
    label = node.id if node.kind in ("module", "external") else node.qualname
    return Shape(
        node.id,
        node.kind,
        label,
        parent.id if parent else "",
        node.file,
        node.file,
        node.start_line,
        node.end_line,
        node.test,
    )


def add_ancestors(graph: Graph, shapes: dict[str, Shape]) -> None:
    """Add what holds each shape. A package is apart from its `__init__.py`, which is one of its modules."""
    pending = list(shapes.values())
    for shape in pending:
        if shape.kind in ("module", "package"):
            is_init = shape.file.endswith("__init__.py")
            package = shape.label.partition("#")[0] if is_init else shape.label.rpartition(".")[0]
            shape.parent = package and f"{package}/"
            holder = Shape(shape.parent, "package", package) if package else None
        else:
            holder = shape_of(graph, graph.node(shape.parent)) if shape.parent in graph else None
        if holder and holder.id not in shapes:
            shapes[holder.id] = holder
            pending.append(holder)


def mark_of(edge: Edge) -> str:
    return "observed" if edge.observed else "deferred" if edge.deferred or edge.type_checking else ""


def arrows(shapes: dict[str, Shape], marked: Iterable[tuple[Edge, str]]) -> list[Arrow]:
    places = {id: place for place, id in enumerate(shapes)}
    distinct = dict.fromkeys(
        (edge.source, edge.target, edge.kind, mark) for edge, mark in marked if edge.kind != "contains"
    )
    return [Arrow(places[a], places[b], kind, mark) for a, b, kind, mark in distinct if a in places and b in places]


def _evidence(graph: Graph) -> Iterable[tuple[str, str, str]]:
    for found in graph.dangling:
        yield found.scope, "Dangling", f"The {found.kind} {found.name}, on line {found.line}, resolves to nothing."
    for file in graph.problems.keys() & graph.sources.keys():
        yield graph.module_of(file).id, "Problem", graph.problems[file]
    for node in graph.nodes:
        if tests := graph.covering(node.id):
            yield node.id, f"Covered by {len(tests)}", "\n".join([*tests[:5], *["..."] * (len(tests) > 5)])
