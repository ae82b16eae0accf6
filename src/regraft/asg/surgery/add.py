"""Adding a definition or an import, in its place and in the file's style."""

import sys

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.source import Edit, Source, parse
from regraft.asg.surgery.imports import Binding, Import, bindings, entries, spell
from regraft.asg.surgery.layout import (
    first_line,
    fitted,
    indent_at,
    insertion,
    last_line,
    replaced,
    starts_line,
    statement_of,
    top_line,
)
from regraft.asg.surgery.operation import Operation, node_of, operation, require_name, source_of
from regraft.asg.surgery.uses import IMPORTS, uses
from regraft.asg.syntax import DEFINITIONS, bound_by, definition, docstring, parts, text, walk
from regraft.errors import RegraftError

_DEFINING = (*DEFINITIONS, "decorated_definition")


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


def add_import(graph: Graph, file: str, wanted: Import) -> Operation:
    """Add a top-level import. The patch is empty if the file has it already."""
    for name in filter(None, (wanted.module, wanted.name, wanted.alias)):
        require_name(name)
    return operation(graph, import_edits(graph, source_of(graph, file), wanted))


def import_edits(graph: Graph, source: Source, wanted: Import) -> list[Edit]:
    header = _header(graph, source, wanted.bound)
    if any(found.imported == wanted for found in header):
        return []
    for found in header:
        if wanted.name and found.imported.module == wanted.module and found.imported.name not in (None, "*"):
            return [_joined(source, found.statement, wanted.entry)]
    statement, key = spell(graph, source.path, wanted), _order(graph, wanted)
    peers = [found for found in header if _order(graph, found.imported)[0] == key[0]]
    earlier = [found for found in peers or header if _order(graph, found.imported) <= key]
    if earlier:
        return [insertion(source, last_line(earlier[-1].statement) + 1, statement, above=int(not peers))]
    if header:
        return [insertion(source, (peers or header)[0].line, statement, below=int(not peers))]
    return [below_header(source, statement)]


def _header(graph: Graph, source: Source, name: str) -> list[Binding]:
    """The top-level imports that come before any definition, and before `name` is used."""
    ends = [part.start_byte for part in parts(source.tree.root_node) if part.type in _DEFINING]
    end = min([*ends, *(use.start for use in uses(source, name))], default=len(source.code))
    return [found for found in bindings(graph, source) if found.top_level and found.statement.end_byte <= end]


def _order(graph: Graph, imported: Import) -> tuple[int, bool, str]:
    """The usual order: __future__, the standard library, other packages, the repo."""
    top = imported.module.partition(".")[0]
    own = any(id in graph and graph.node(id).kind == "module" for id in (top, imported.module))
    group = 0 if top == "__future__" else 3 if own else 1 if top in sys.stdlib_module_names else 2
    return group, imported.name is not None, imported.module.lower()


def _joined(source: Source, statement: Syntax, entry: str) -> Edit:
    listed = entries(statement)
    one_a_line = all(starts_line(source, item) for item in listed) and statement.children[-1].type == ")"
    separator = f",\n{indent_at(source, listed[0])}" if one_a_line else ", "
    follower = next((item for item in listed if entry_order(text(item)) > entry_order(entry)), None)
    if follower is not None:
        return Edit(source.path, follower.start_byte, follower.start_byte, entry + separator)
    if (
        one_a_line
        and (comma := listed[-1].next_sibling)
        and comma.type == ","
        and starts_line(source, statement.children[-1])
    ):
        return insertion(source, last_line(listed[-1]) + 1, f"{indent_at(source, listed[0])}{entry},")
    return Edit(source.path, listed[-1].end_byte, listed[-1].end_byte, separator + entry)


def entry_order(entry: str) -> tuple[bool, bool, str]:
    return not entry.isupper(), not entry.lstrip("_")[:1].isupper(), entry.lower()


def below_header(source: Source, code: str) -> Edit:
    """Put code below the docstring and the imports that open a file."""
    root = source.tree.root_node
    first = next((part for part in parts(root) if part != docstring(root) and part.type not in IMPORTS), None)
    header = [part for part in parts(root) if first is None or last_line(part) < first_line(first)]
    below = 2 if first is not None and first.type in _DEFINING else 1
    if header:
        return insertion(source, last_line(header[-1]) + 1, code, 1, below)
    line = source.line_of(len(source.code)) + 1 if first is None else top_line(source, first)
    return insertion(source, line, code, 1, below)
