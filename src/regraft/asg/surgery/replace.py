"""Putting new text in place of a node."""

from regraft.asg.graph import Graph
from regraft.asg.patch import replace_lines
from regraft.asg.surgery.indentation import unit_of
from regraft.asg.surgery.layout import first_line, fitted, indent_at, last_line, owns_lines, replaced, statement_of
from regraft.asg.surgery.operation import Operation, node_of, operation
from regraft.asg.syntax import definition


def replace_node(graph: Graph, node: str, text: str) -> Operation:
    """Replace a node whole, decorators included. The text may have any indentation. Equal lines are not edited."""
    found = node_of(graph, node, "module", "class", "function", "variable")
    source = graph.sources[found.file]
    if found.kind == "module":
        code = fitted(text, "", source.indent)
        return operation(graph, replace_lines(source, 1, source.line_of(len(source.code)), code))
    statement = statement_of(definition(source, found))
    indent = indent_at(source, statement)
    if not owns_lines(source, statement):
        return operation(graph, [replaced(source, statement, fitted(text, indent, source.indent).lstrip())])
    first, last = first_line(statement), last_line(statement)
    code = fitted(text, indent, unit_of(source.lines(first, last)) or source.indent)
    # Comments below the last statement are part of the syntax, but may lie outside the node.
    return operation(graph, replace_lines(source, first, min(last, found.end_line), code))
