"""The groups of modules that import each other, each with one circle to show for it."""

from itertools import pairwise

from msgspec import Struct
from rustworkx import digraph_dijkstra_shortest_paths, weakly_connected_components

from regraft.asg.graph import Graph
from regraft.asg.schema import Edge
from regraft.asg.views import View, select


class ImportCycle(Struct, frozen=True):
    modules: list[str]
    # All that run between them.
    imports: list[Edge]
    # Imports that lead from one of the modules back to it.
    circle: list[Edge]


def import_cycles(graph: Graph) -> list[ImportCycle]:
    edges = [edge for edge in select(graph, View(cycles=True)).edges if edge.source != edge.target]
    importing = graph.digraph_of(edges)
    cycles = []
    for group in weakly_connected_components(importing):
        if len(group) == 1:
            continue
        imports = sorted(edge for edge in edges if graph.index(edge.source) in group)
        start, end = graph.index(imports[0].target), graph.index(imports[0].source)
        way_back = list(digraph_dijkstra_shortest_paths(importing, start, end)[end])
        circle = [imports[0]]
        for source, target in pairwise(way_back):
            circle.append(min(importing.get_all_edge_data(source, target)))
        cycles.append(ImportCycle(sorted(graph.nodes[index].id for index in group), imports, circle))
    return sorted(cycles, key=lambda cycle: cycle.modules)
