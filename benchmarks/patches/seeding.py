"""Ways to spoil sound code. Only a slip is something that the search can simply reverse."""

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from regraft.asg.source import Edit, Source
from regraft.asg.syntax import parts, text, walk

RENAMED = "_impl"
_SLIPS = {
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "+": "-", "-": "+", "*": "+", "//": "/",
    "and": "or", "or": "and", "True": "False", "False": "True", "+=": "=", "min": "max", "max": "min",
    "startswith": "endswith", "lstrip": "strip", "rstrip": "strip", "any": "all", "all": "any", "break": "continue",
}  # fmt: skip


def spoilings(source: Source, function: Syntax) -> Iterator[tuple[str, Edit]]:
    """Each fault that can be put in a function, with its kind."""
    for node in walk(parts(function)[-1]):
        for kind, spoil in (("slip", _slips), ("clause", _clauses), ("call", _calls), ("branch", _branches)):
            for new in spoil(node):
                yield kind, _replaced(source, node, new)
    name = function.child_by_field_name("name")
    if name and not text(name).endswith("__"):
        yield "rename", _replaced(source, name, text(name) + RENAMED)
        if function.parent and function.parent.type != "decorated_definition":
            yield "deletion", _replaced(source, function, "")


def _slips(node: Syntax) -> Iterator[str]:
    spelled = text(node)
    if not node.child_count and spelled in _SLIPS and node.type != "string_content":
        yield _SLIPS[spelled]
    if node.type == "integer" and spelled.isdecimal():
        yield str(int(spelled) + 1)
    if node.type == "not_operator":
        yield text(parts(node)[0])


def _clauses(node: Syntax) -> Iterator[str]:
    if node.type == "boolean_operator":
        yield from map(text, parts(node))
    if node.type == "binary_operator" and text(parts(node)[-1]) != "1":
        yield text(parts(node)[0])
    if node.type == "if_clause":
        yield ""


def _calls(node: Syntax) -> Iterator[str]:
    if node.type != "call" or node.children[1].type != "argument_list":
        return
    callee, arguments = node.children[0], parts(node.children[1])
    if node.parent and node.parent.type == "expression_statement":
        yield ""
    elif callee.type == "attribute" and text(callee.children[0]) != "self":
        yield text(callee.children[0])
    elif len(arguments) == 1:
        yield text(arguments[0])
    if len(arguments) > 1:
        yield f"{text(callee)}({', '.join(map(text, arguments[:-1]))})"


def _branches(node: Syntax) -> Iterator[str]:
    is_lone_if = node.type == "if_statement" and not node.child_by_field_name("alternative")
    if is_lone_if or node.type in ("elif_clause", "else_clause"):
        yield ""
    if node.type == "conditional_expression":
        yield from map(text, parts(node)[::2])


def _replaced(source: Source, node: Syntax, new: str) -> Edit:
    """What is dropped takes its lines along, if it has them to itself."""
    start, end = source.line_start(node.start_point.row + 1), source.line_start(node.end_point.row + 2)
    around = source.code[start : node.start_byte] + source.code[node.end_byte : end]
    if new or around.strip():
        return Edit(source.path, node.start_byte, node.end_byte, new)
    return Edit(source.path, start, end, "")
