"""Adding an import, in its place and in the file's style."""

import sys

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.source import Edit, Source
from regraft.asg.surgery.imports import Binding, Import, bindings, entries, spell
from regraft.asg.surgery.layout import (
    first_line,
    indent_at,
    insertion,
    last_line,
    starts_line,
    top_line,
)
from regraft.asg.surgery.operation import Operation, operation, require_name, source_of
from regraft.asg.surgery.uses import uses
from regraft.asg.syntax import DEFINITIONS, IMPORTS, docstring, parts, text

_DEFINING = (*DEFINITIONS, "decorated_definition")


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
