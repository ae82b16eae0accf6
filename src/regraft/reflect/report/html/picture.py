"""What the viewer's script is given: nodes, edges and source text."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from regraft.asg.graph import Graph
from regraft.asg.schema import Edge, Node

Surgery = Literal["", "changed", "added", "removed"]


class Hunk(Struct, frozen=True):
    """From line `first` of the file as it was, the patch drops some lines and writes others."""

    first: int
    dropped: int
    written: tuple[str, ...]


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
    # Its best place in a list of suspects, from 1, and that in words.
    rank: int = 0
    likelihood: str = ""
    surgery: Surgery = ""
    hunks: list[Hunk] = []
    in_cycle: bool = False
    dangling: int = 0
    # The first is where the source opens.
    marked_lines: tuple[int, ...] = ()
    # Evidence, as (heading, text).
    notes: list[tuple[str, str]] = []
    # The far ends of its edges that the picture leaves out, by kind of edge.
    more_targets: dict[str, list[str]] = {}
    more_sources: dict[str, list[str]] = {}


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
    # The modules of each import cycle.
    cycles: list[list[str]] = []
    # False if the graph is of only some of the repo's files, so that it cannot count a node's callers.
    is_whole: bool = True


def is_builtin(id: str) -> bool:
    return id.partition(".")[0] == "builtins"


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


def add_packages(shapes: dict[str, Shape]) -> None:
    """A package is apart from its `__init__.py`, which is one of its modules."""
    pending = [shape for shape in shapes.values() if shape.kind == "module"]
    for shape in pending:
        is_init = shape.file.endswith("__init__.py")
        package = shape.label.partition("#")[0] if is_init else shape.label.rpartition(".")[0]
        if not package:
            continue
        shape.parent = f"{package}/"
        if shape.parent not in shapes:
            shapes[shape.parent] = Shape(shape.parent, "package", package)
            pending.append(shapes[shape.parent])


def mark_of(edge: Edge) -> str:
    if edge.observed:
        return "observed"
    return "deferred" if edge.deferred or edge.type_checking else ""


def arrows(shapes: dict[str, Shape], marked: Iterable[tuple[Edge, str]]) -> list[Arrow]:
    places = {id: place for place, id in enumerate(shapes)}
    distinct = {}
    for edge, mark in marked:
        if edge.kind != "contains" and edge.source in places and edge.target in places:
            arrow = Arrow(places[edge.source], places[edge.target], edge.kind, mark)
            distinct[edge.source, edge.target, edge.kind, mark] = arrow
    return list(distinct.values())


def add_far_ends(shapes: dict[str, Shape], edges: Iterable[Edge]) -> None:
    """Of the edges that lead out of the picture, so that a node's lists are whole."""
    for source, target, kind in dict.fromkeys((edge.source, edge.target, edge.kind) for edge in edges):
        if source in shapes and target not in shapes and not is_builtin(target):
            shapes[source].more_targets.setdefault(kind, []).append(target)
        elif target in shapes and source not in shapes and not is_builtin(source):
            shapes[target].more_sources.setdefault(kind, []).append(source)
