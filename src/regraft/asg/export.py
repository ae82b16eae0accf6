"""The graph as text for other tools. The same repo gives the same bytes."""

import re
from collections.abc import Sequence
from html import escape
from typing import Literal, get_args

import msgspec
from msgspec.structs import FieldInfo, fields

from regraft.asg.graph import Graph
from regraft.asg.schema import Edge, Node
from regraft.asg.views import Selection, View, select, without_builtins
from regraft.errors import RegraftError

__all__ = ["SCHEMA_VERSION", "Format", "View", "export"]

Format = Literal["json", "dot", "mermaid", "graphml"]
SCHEMA_VERSION = 1
_DOT_SHAPES = {"module": "folder", "class": "box", "function": "ellipse", "variable": "note", "external": "plain"}
_MERMAID_SHAPES = {
    "module": '[["{}"]]',
    "class": '["{}"]',
    "function": '("{}")',
    "variable": '[/"{}"/]',
    "external": '>"{}"]',
}
_GRAPHML_TYPES: dict[object, str] = {int: "long", bool: "boolean"}
_EVERYTHING = View()


def export(graph: Graph, format: Format, view: View = _EVERYTHING) -> bytes:
    """In UTF-8."""
    if format not in get_args(Format):
        raise RegraftError(f"There is no format {format!r}: choose from {', '.join(get_args(Format))}.")
    shown = select(graph, view)
    if format == "json":
        return _json(graph, shown)
    if format == "graphml":
        return _graphml(shown).encode()
    return {"dot": _dot, "mermaid": _mermaid}[format](without_builtins(shown)).encode()


def _json(graph: Graph, shown: Selection) -> bytes:
    """networkx's node-link form, written directly: building its graph first would take longer than all the rest."""
    ids = {node.id for node in shown.nodes}
    covering = {node.id: tests for node in shown.nodes if (tests := graph.covering(node.id))}
    about = {
        "schema": SCHEMA_VERSION,
        "problems": graph.problems,
        "dangling": [reference for reference in graph.dangling if reference.scope in ids],
        "covering": covering,
    }
    data = {"directed": True, "multigraph": True, "graph": about, "nodes": shown.nodes, "edges": shown.edges}
    return msgspec.json.Encoder().encode_lines([data])


def _arrows(shown: Selection) -> dict[tuple[str, str, str], bool]:
    """One arrow for all edges of a kind between two nodes, dashed if none of them runs at once."""
    dashed: dict[tuple[str, str, str], bool] = {}
    for edge in shown.edges:
        key = edge.source, edge.target, edge.kind
        dashed[key] = dashed.get(key, True) and (edge.deferred or edge.type_checking)
    return dashed


def _dot(shown: Selection) -> str:
    import pydot

    # pydot passes a string in quotes on as it is, and would read a bare colon as a port.
    quoted = {node.id: '"{}"'.format(node.id.replace("\\", "\\\\").replace('"', '\\"')) for node in shown.nodes}
    dot = pydot.Dot("regraft", graph_type="digraph", rankdir="LR")
    numbers = {node.id: f"n{number}" for number, node in enumerate(shown.nodes)}
    for node in shown.nodes:
        dot.add_node(
            pydot.Node(numbers[node.id], label=quoted[node.id].replace("&", "&amp;"), shape=_DOT_SHAPES[node.kind])
        )
    for (source, target, kind), dashed in _arrows(shown).items():
        dot.add_edge(pydot.Edge(numbers[source], numbers[target], label=kind, style="dashed" if dashed else "solid"))
    return dot.to_string()


def _mermaid(shown: Selection) -> str:
    numbers = {node.id: f"n{number}" for number, node in enumerate(shown.nodes)}
    lines = ["flowchart LR"]
    for node in shown.nodes:
        # Mermaid reads labels as Markdown and HTML, in which `__init__` would be bold.
        label = re.sub(r"[^\w.]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"#{ord(found[0])};", node.id)
        lines.append(f"    {numbers[node.id]}{_MERMAID_SHAPES[node.kind].format(label)}")
    for (source, target, kind), dashed in _arrows(shown).items():
        lines.append(f"    {numbers[source]} {'-.->' if dashed else '-->'}|{kind}| {numbers[target]}")
    return "\n".join(lines) + "\n"


def _graphml(shown: Selection) -> str:
    """Written directly: by way of a library's own graph and an XML tree, a large repo takes most of a minute."""
    node_fields, edge_fields = fields(Node)[1:], fields(Edge)[2:]
    rows = ['<graphml xmlns="http://graphml.graphdrawing.org/xmlns">']
    for owner, listed in (("node", node_fields), ("edge", edge_fields)):
        for field in listed:
            kind = _GRAPHML_TYPES.get(field.type, "string")
            rows.append(f'<key id="{owner}-{field.name}" for="{owner}" attr.name="{field.name}" attr.type="{kind}"/>')
    rows.append('<graph edgedefault="directed">')
    ids = {node.id: f'"{escape(node.id)}"' for node in shown.nodes}
    for node in shown.nodes:
        rows.append(f"<node id={ids[node.id]}>{_graphml_data('node', node, node_fields)}</node>")
    for number, edge in enumerate(shown.edges):
        ends = f"source={ids[edge.source]} target={ids[edge.target]}"
        rows.append(f'<edge id="e{number}" {ends}>{_graphml_data("edge", edge, edge_fields)}</edge>')
    return "\n".join([*rows, "</graph>", "</graphml>", ""])


def _graphml_data(owner: str, item: Node | Edge, listed: Sequence[FieldInfo]) -> str:
    data = []
    for field in listed:
        value = getattr(item, field.name)
        text = escape(value) if isinstance(value, str) else str(value).lower()
        data.append(f'<data key="{owner}-{field.name}">{text}</data>')
    return "".join(data)
