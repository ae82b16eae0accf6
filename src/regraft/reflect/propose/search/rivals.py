"""An edit to what a call gives may only make up for a fault in the function that is called."""

from tree_sitter import Node as Syntax

from regraft.asg.schema import Node
from regraft.asg.syntax import text
from regraft.reflect.propose.search.site import Site
from regraft.sandbox.outcome import Lines


def rival_of(site: Site, expression: Syntax) -> str:
    """The repo's function behind a call or property, unless a passing test vouches for it apart from this line."""
    if expression.type not in ("call", "attribute"):
        return ""
    name = text(expression.children[0] if expression.type == "call" else expression).rpartition(".")[2]
    situation, line = site.situation, expression.start_point.row + 1
    lines, passed = situation.outcome.trace.lines, situation.outcome.passed
    elsewhere = [lines[test] for test in lines if test in passed and line not in lines[test].get(site.source.path, ())]
    for node in situation.graph.nodes:
        is_callee = node.kind == "function" and node.name == name and node != situation.node
        if is_callee and _runs(lines.get(situation.failing[0].id, {}), node):
            return "" if any(_runs(other, node) for other in elsewhere) else node.id
    return ""


def _runs(lines: Lines, node: Node) -> bool:
    return any(node.start_line <= line <= node.end_line for line in lines.get(node.file, ()))
