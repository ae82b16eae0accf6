"""Adding a definition, in its place and in the file's style."""

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.source import Edit, Source, parse
from regraft.asg.surgery.layout import (
    fitted,
    indent_at,
    insertion,
    last_line,
    replaced,
    starts_line,
    statement_of,
    top_line,
)
from regraft.asg.surgery.operation import Operation, node_of, operation
from regraft.asg.surgery.uses import uses
from regraft.asg.syntax import bound_by, definition, parts, text, walk
from regraft.errors import RegraftError


def add_node(graph: Graph, parent: str, text: str, *, before: str | None = None) -> Operation:
    """Add a function, class or assignment to a module or class: before its first user, or else last."""
    holder = node_of(graph, parent, "module", "class")
    source = graph.sources[holder.file]
    scope = definition(source, holder)
    body = scope.child_by_field_name("body") or scope
    siblings = parts(body)
    if holder.kind == "class" and not starts_line(source, siblings[0]):
        return operation(graph, [_unfolded(source, scope, body, text)])
    code = fitted(text, indent_at(source, siblings[0]) if siblings else "", source.indent)
    if holder.kind == "class" and siblings[-1].text in (b"pass", b"...") and before is None:
        return operation(graph, [replaced(source, siblings[-1], code.lstrip())])
    if before is None:
        follower = _first_user(source, scope, siblings, code)
    else:
        follower = statement_of(definition(source, node_of(graph, before, "function", "class", "variable")))
        if graph.parent(before) != holder or follower not in siblings:
            raise RegraftError(f"{before} is not directly inside {parent}.")
    gap = 2 if holder.kind == "module" else 1
    if follower is not None:
        above = gap * (follower != siblings[0])
        return operation(graph, [insertion(source, top_line(source, follower), code, above, gap)])
    line = last_line(siblings[-1]) if siblings else source.line_of(len(source.code))
    return operation(graph, [insertion(source, line + 1, code, gap, gap)])


def _unfolded(source: Source, scope: Syntax, body: Syntax, added: str) -> Edit:
    """For `class C: pass`, whose body must first have a line of its own."""
    indent = indent_at(source, scope) + source.indent
    kept = "" if text(body) in ("pass", "...") else f"{indent}{text(body)}\n\n"
    colon = next(child for child in scope.children if child.type == ":")
    return Edit(source.path, colon.end_byte, body.end_byte, f"\n{kept}{fitted(added, indent, source.indent)}")


def _first_user(source: Source, scope: Syntax, siblings: list[Syntax], code: str) -> Syntax | None:
    """The first statement that needs the new code, though never one above a definition that the code builds on."""
    added = parse(code.encode()).root_node
    defined = [text(name) for part in walk(added) if statement_of(part).parent == added for name in bound_by(part)]
    places = [use.start for name in defined for use in uses(source, name) if scope.type == "module" or not use.function]
    users = [part for part in siblings if any(part.start_byte <= place < part.end_byte for place in places)]
    users += [part for part in siblings if text(part).startswith("if __name__")]
    read = {text(part) for part in walk(added) if part.type == "identifier" and not _in_function_body(part)}
    needed = [part for part in siblings if (read - set(defined)) & _names_defined(part)]
    after = max((part.end_byte for part in needed), default=0)
    return next((part for part in siblings if users and part.start_byte >= max(after, users[0].start_byte)), None)


def _in_function_body(syntax: Syntax) -> bool:
    block = statement_of(syntax).parent
    owner = block.parent if block else None
    return owner is not None and (owner.type == "function_definition" or _in_function_body(owner))


def _names_defined(statement: Syntax) -> set[str]:
    return {text(name) for part in (statement, *parts(statement)) for name in bound_by(part)}
