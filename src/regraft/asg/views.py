"""Parts of a graph that are small enough to look at."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct
from rustworkx import bfs_layers, strongly_connected_components

from regraft.asg.graph import Graph
from regraft.asg.schema import Edge, Node
from regraft.errors import RegraftError

Level = Literal["module", "class", "all"]


class View(Struct, frozen=True):
    # A node's id or the end of one, or a file's path: keep it, what is inside it, and what is `depth` edges away.
    focus: str | None = None
    depth: int = 1
    level: Level = "all"
    # Keep only the modules that import each other in a circle.
    cycles: bool = False
    # Two nodes, named as for `focus`: keep what lies on a path from one to the other.
    between: tuple[str, str] | None = None


class Selection(Struct, frozen=True):
    nodes: Sequence[Node]
    edges: Sequence[Edge]


def select(graph: Graph, view: View) -> Selection:
    if view.depth < 0:
        raise RegraftError("The depth of a view cannot be negative.")
    level = "module" if view.cycles else view.level
    shown = _cycles(graph) if view.cycles else _at_level(graph, level)
    if view.between:
        shown = _between(graph, shown, [_holder(graph, find_node(graph, name), level) for name in view.between])
    if view.focus is None:
        return shown
    centre = graph.reach([_holder(graph, find_node(graph, view.focus), level).id], "contains")
    neighbours = graph.digraph_of(shown.edges).to_undirected()
    layers = bfs_layers(neighbours, [graph.index(node.id) for node in centre])
    near = {graph.nodes[index].id for layer in layers[: view.depth + 1] for index in layer}
    return _only(shown, near)


def without_builtins(shown: Selection) -> Selection:
    """Nearly every function calls `len` or `str`, which says nothing in a picture."""
    return _only(shown, {node.id for node in shown.nodes if node.file or not node.id.startswith("builtins.")})


def _only(shown: Selection, ids: set[str]) -> Selection:
    edges = [edge for edge in shown.edges if ids.issuperset(_ends(edge))]
    return Selection([node for node in shown.nodes if node.id in ids], edges)


def _between(graph: Graph, shown: Selection, ends: Sequence[Node]) -> Selection:
    """Either way round. A class or a module stands for all that is in it."""
    uses = Selection(shown.nodes, [edge for edge in shown.edges if edge.kind != "contains"])
    forwards, backwards = graph.digraph_of(uses.edges), graph.digraph_of(uses.edges)
    backwards.reverse()
    one, other = ([graph.index(node.id) for node in graph.reach([end.id], "contains")] for end in ends)
    on_a_path: set[int] = set()
    for starts, goals in ((one, other), (other, one)):
        after = {index for layer in bfs_layers(forwards, starts) for index in layer}
        on_a_path |= after.intersection(index for layer in bfs_layers(backwards, goals) for index in layer)
    if not on_a_path:
        raise RegraftError(f"The graph has no path between {ends[0].id} and {ends[1].id}.")
    return _only(uses, {graph.nodes[index].id for index in on_a_path})


def find_node(graph: Graph, name: str) -> Node:
    if name in graph:
        return graph.node(name)
    if name in graph.sources:
        return graph.module_of(name)
    found = [node for node in graph.nodes if node.id.endswith(f".{name}") and node.kind != "external"]
    if len(found) == 1:
        return found[0]
    if found:
        raise RegraftError(
            f"{name!r} fits {len(found)} nodes, such as {found[0].id} and {found[1].id}: give a whole id."
        )
    near = get_close_matches(name, sorted({known for node in graph.nodes for known in (node.id, node.name)}), n=1)
    raise RegraftError(f"The graph has no node {name!r}" + (f": did you mean {near[0]}?" if near else "."))


def _ends(edge: Edge) -> tuple[str, str]:
    return edge.source, edge.target


def _holder(graph: Graph, node: Node, level: Level) -> Node:
    """The node that stands for this one at a level."""
    while level not in ("all", node.kind) and (parent := graph.parent(node.id)):
        node = parent
    return node


def _at_level(graph: Graph, level: Level) -> Selection:
    if level == "all":
        return Selection(graph.nodes, graph.edges)
    if level == "module":
        nodes = [node for node in graph.nodes if node.kind == "module"]
        return Selection(
            nodes, [e for e in graph.edges if e.kind == "imports" and graph.node(e.target).kind == "module"]
        )
    holders = {node.id: _holder(graph, node, level).id for node in graph.nodes if node.kind != "external"}
    lifted: dict[tuple[object, ...], Edge] = {}
    for edge in graph.edges:
        source, target = holders.get(edge.source), holders.get(edge.target)
        if source and target and source != target:
            marks = edge.deferred, edge.type_checking, edge.observed
            lifted.setdefault((source, target, edge.kind, marks), Edge(source, target, edge.kind, edge.line, *marks))
    return Selection([node for node in graph.nodes if holders.get(node.id) == node.id], list(lifted.values()))


def _cycles(graph: Graph) -> Selection:
    """Only imports that run when their module is imported can make a circle that fails."""
    modules = _at_level(graph, "module")
    imports = [edge for edge in modules.edges if not edge.deferred and not edge.type_checking]
    importing = graph.digraph_of(imports)
    groups = [group for group in strongly_connected_components(importing) if len(group) > 1]
    circle = {importing[index].id: number for number, group in enumerate(groups) for index in group}
    return Selection(
        [node for node in modules.nodes if node.id in circle],
        [edge for edge in imports if edge.source in circle and circle[edge.source] == circle.get(edge.target)],
    )
