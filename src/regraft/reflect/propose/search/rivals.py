"""An edit to what a call gives may only make up for a fault in the function that is called."""

from tree_sitter import Node as Syntax

from regraft.asg.syntax import text, walk
from regraft.reflect.covering import tests_running
from regraft.reflect.propose.search.site import Site


def rival_of(site: Site, expression: Syntax) -> str:
    """The repo's function behind a call or property, unless a passing test vouches for it apart from this line."""
    expression = _value_of(site, expression)
    if expression.type not in ("call", "attribute"):
        return ""
    name = text(expression.children[0] if expression.type == "call" else expression).rpartition(".")[2]
    situation, line = site.situation, expression.start_point.row + 1
    lines, passed = situation.outcome.trace.lines, situation.outcome.passed
    elsewhere = {test for test in lines if test in passed and line not in lines[test].get(site.source.path, ())}
    for node in situation.graph.nodes:
        is_callee = node.kind == "function" and node.name == name and node != situation.node
        if is_callee and situation.failing[0].id in (running := tests_running(situation.outcome, [node])):
            return node.id if elsewhere.isdisjoint(running) else ""
    return ""


def _value_of(site: Site, expression: Syntax) -> Syntax:
    """A variable that is set once stands for what it was set to."""
    stores = (node for node in walk(site.root) if node.type in ("assignment", "augmented_assignment"))
    values = [store.children[-1] for store in stores if text(store.children[0]) == text(expression)]
    return values[0] if expression.type == "identifier" and len(values) == 1 else expression
