"""Small questions about a tree-sitter tree of Python code."""

from collections.abc import Iterator
from inspect import Parameter as InspectedParameter
from inspect import _ParameterKind
from itertools import filterfalse
from operator import attrgetter

from msgspec import Struct
from tree_sitter import Node as Syntax

from regraft.asg.schema import Node
from regraft.asg.source import Source

DEFINITIONS = ("function_definition", "class_definition")
IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
LEAVES_BLOCK = ("return_statement", "raise_statement", "continue_statement", "break_statement")
COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
# What a target of an assignment may be wrapped in: `a, (b, *c) = ...`.
UNPACKINGS = frozenset(
    {"pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "as_pattern_target"}
    | {"tuple", "list", "list_splat", "expression_list", "parenthesized_expression"}
)
_PARAMETER_PARTS = ("typed_parameter", "list_splat_pattern", "dictionary_splat_pattern")
_is_extra = attrgetter("is_extra")
_TARGET_FIELDS = {
    "assignment": "left",
    "augmented_assignment": "left",
    "for_statement": "left",
    "named_expression": "name",
    "function_definition": "name",
    "class_definition": "name",
}


class Parameter(Struct, frozen=True):
    """`kind` is one of `inspect.Parameter`'s. The default and the annotation are source text."""

    name: str
    kind: _ParameterKind
    default: str | None = None
    annotation: str | None = None


def walk(node: Syntax) -> Iterator[Syntax]:
    """The node and everything below it, tokens too, in the order of the source."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(current.children))


def ancestors(node: Syntax) -> Iterator[Syntax]:
    while node.parent:
        node = node.parent
        yield node


def text(node: Syntax) -> str:
    return (node.text or b"").decode()


def parts(node: Syntax) -> list[Syntax]:
    """Named children, less comments, line continuations and stray text."""
    return list(filterfalse(_is_extra, node.named_children))


def definition(source: Source, node: Node) -> Syntax:
    """The function_definition or class_definition of a node, a variable's statement, or the module."""
    root = source.tree.root_node
    if node.kind == "module":
        return root
    found = root.descendant_for_byte_range(node.start_byte, node.end_byte) or root
    if node.kind != "variable":
        return found.child_by_field_name("definition") or found
    while found.parent and found.parent.type not in ("block", "module"):
        found = found.parent
    return found


def statements(node: Syntax) -> list[Syntax]:
    """All statements below a node, in order, less comments and docstrings."""
    found = []
    for suite in walk(node):
        if suite.type in ("block", "module"):
            skipped = docstring(suite.parent or suite)
            found += [part for part in parts(suite) if part != skipped and part.type != "case_clause"]
    return sorted(found, key=lambda statement: statement.start_byte)


def unreachable(node: Syntax) -> list[list[Syntax]]:
    """For each block below a node, the statements that follow one which always leaves it."""
    found: list[list[Syntax]] = []
    for block in walk(node):
        if block.type != "block" or any(dead[0].start_byte <= block.start_byte < dead[-1].end_byte for dead in found):
            continue
        listed = parts(block)
        last = next((index for index, statement in enumerate(listed[:-1]) if _always_leaves(statement)), None)
        # A yield makes its function a generator even where it cannot be reached.
        if last is not None and not any(part.type == "yield" for part in walk(block)):
            found.append(listed[last + 1 :])
    return found


def _always_leaves(statement: Syntax) -> bool:
    clauses = {part.type for part in statement.children}
    if statement.type == "if_statement" and "else_clause" in clauses:
        ways = [statement, *statement.children_by_field_name("alternative")]
    elif statement.type == "try_statement":
        ways = [part for part in statement.children if part.type in ("except_clause", "else_clause")]
        ways += [] if "else_clause" in clauses else [statement]
    else:
        return statement.type in LEAVES_BLOCK
    blocks = [parts(part) for way in ways for part in way.children if part.type == "block"]
    return all(block and _always_leaves(block[-1]) for block in blocks)


def is_stub(function: Syntax) -> bool:
    """Whether a function does nothing, or only says that it is yet to be written."""
    body = function.child_by_field_name("body")
    if function.type != "function_definition" or body is None:
        return False
    code = [text(statement) for statement in parts(body) if statement != docstring(function)]
    return all(line in ("pass", "...") or line.startswith("raise NotImplementedError") for line in code)


def docstring(definition: Syntax) -> Syntax | None:
    """The statement that is the docstring of a function, class or module."""
    body = definition.child_by_field_name("body") if definition.type in DEFINITIONS else definition
    if body is None or definition.type not in (*DEFINITIONS, "module"):
        return None
    first = next(iter(parts(body)), None)
    if first is None or first.type != "expression_statement":
        return None
    return first if [part.type for part in parts(first)] in (["string"], ["concatenated_string"]) else None


def parameters(function: Syntax) -> list[Parameter]:
    """The parameters of a function_definition or lambda."""
    listed = function.child_by_field_name("parameters")
    found: list[Parameter] = []
    kind: _ParameterKind = InspectedParameter.POSITIONAL_OR_KEYWORD
    for part in parts(listed) if listed else ():
        if part.type == "positional_separator":
            found = [Parameter(p.name, InspectedParameter.POSITIONAL_ONLY, p.default, p.annotation) for p in found]
        elif part.type != "keyword_separator":
            found.append(_parameter(part, kind))
        if text(part).startswith("*"):
            kind = InspectedParameter.KEYWORD_ONLY
    return found


def _parameter(part: Syntax, kind: _ParameterKind) -> Parameter:
    spelled = text(part.children[0] if part.type.endswith("_parameter") else part)
    if spelled.startswith("*"):
        kind = InspectedParameter.VAR_KEYWORD if spelled.startswith("**") else InspectedParameter.VAR_POSITIONAL
    default, annotation = part.child_by_field_name("value"), part.child_by_field_name("type")
    return Parameter(
        spelled.lstrip("* "), kind, text(default) if default else None, text(annotation) if annotation else None
    )


def is_parameter(name: Syntax) -> bool:
    while name.parent and name.parent.type in _PARAMETER_PARTS:
        name = name.parent
    parent = name.parent
    if parent is None:
        return False
    return parent.type.endswith("parameters") or (parent.type.endswith("_parameter") and parent.children[0] == name)


def bound_by(node: Syntax) -> list[Syntax]:
    """The identifiers that this very node binds, leaving aside the nodes below it."""
    if node.type in _TARGET_FIELDS:
        return [name for target in node.children_by_field_name(_TARGET_FIELDS[node.type]) for name in _unpacked(target)]
    if node.type in ("import_statement", "import_from_statement"):
        return [name.child_by_field_name("alias") or name.children[0] for name in node.children_by_field_name("name")]
    if node.type in ("as_pattern", "splat_pattern", "delete_statement"):
        return [name for target in parts(node)[-1:] for name in _unpacked(target)]
    if node.type in ("case_pattern", "keyword_pattern"):
        return [part.children[0] for part in parts(node) if part.type == "dotted_name" and part.child_count == 1]
    return []


def _unpacked(target: Syntax) -> list[Syntax]:
    if target.type in UNPACKINGS:
        return [name for part in parts(target) for name in _unpacked(part)]
    return [target] if target.type == "identifier" else []


def signature(source: Source, node: Node) -> str:
    """One line: "def f(a, b=1) -> int", "class C(Base)", "X = 3" or "module pkg.mod"."""
    if node.kind == "module":
        return f"module {node.id}"
    found = definition(source, node)
    end = next((child.start_byte for child in found.children if child.type == ":"), found.end_byte)
    code = bytearray(source.code[found.start_byte : end])
    for part in reversed(list(walk(found))):
        if part.type in ("comment", "line_continuation") and part.end_byte <= end:
            del code[part.start_byte - found.start_byte : part.end_byte - found.start_byte]
    line = "\n".join(row.strip() for row in code.decode().split("\n") if row.strip())
    for wrapped, joined in (("(\n", "("), ("[\n", "["), ("{\n", "{"), (",\n)", ")"), (",\n]", "]"), (",\n}", "}")):
        line = line.replace(wrapped, joined)
    return line.replace("\n)", ")").replace("\n", " ")


def is_literal(node: Syntax) -> bool:
    """A number, a plain string, True, False, None, or a collection of those."""
    if node.type in ("list", "tuple", "set", "dictionary", "pair", "parenthesized_expression", "concatenated_string"):
        return all(map(is_literal, parts(node)))
    if node.type == "string":
        return "f" not in text(node.children[0]).lower()
    if node.type == "unary_operator":
        return text(node)[0] in "+-" and parts(node)[0].type in ("integer", "float")
    return node.type in ("integer", "float", "true", "false", "none")
