"""The graph viewer. It needs no sandbox, and so works on Windows too."""

from regraft.asg.graph import Graph
from regraft.asg.views import View
from regraft.reflect.report.html.graph_picture import dangling_sentence, graph_picture, nearest_shown
from regraft.reflect.report.html.import_cycles import import_cycles
from regraft.reflect.report.html.rendering import render

_EVERYTHING = View()


def graph_page(graph: Graph, view: View = _EVERYTHING) -> str:
    cycles = import_cycles(graph)
    picture = graph_picture(graph, view, cycles)
    return render(
        "graph.html",
        picture,
        graph=graph,
        cycles=cycles,
        nearest_shown=nearest_shown,
        dangling_sentence=dangling_sentence,
    )
