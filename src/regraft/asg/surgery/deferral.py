"""The ways to keep using a name without importing it while the module loads. Each gives the changed file."""

from collections import defaultdict
from itertools import groupby

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.source import Edit, Source
from regraft.asg.surgery.importing import below_header, import_edits
from regraft.asg.surgery.imports import Binding, Import, bindings, is_typing_block, spell
from regraft.asg.surgery.layout import indent_at, insertion, last_line, opening, replaced
from regraft.asg.surgery.operation import applied
from regraft.asg.surgery.redirect import rebinding
from regraft.asg.surgery.uses import Use, spellings, uses
from regraft.asg.syntax import ancestors, parts, text
from regraft.errors import RegraftError

_BRANCHES = ("if_statement", "elif_clause", "else_clause", "except_clause", "block")


def deferred(graph: Graph, source: Source, wanted: list[Import]) -> Source:
    """Import the names in the functions that use them, and under TYPE_CHECKING for annotations."""
    needs: dict[Syntax, list[Import]] = defaultdict(list)
    annotating = []
    for imported in wanted:
        found = uses(source, imported.bound)
        if any(use.defines or not (use.function or use.annotation) for use in found):
            raise RegraftError(f"{source.path} needs {imported.bound} while it is being imported.")
        for function, group in groupby((use for use in found if use.function), key=lambda use: use.function):
            running = [use for use in group if not use.annotation]
            if function and running:
                needs[_block_for(function, running)].append(imported)
        if any(use.annotation for use in found):
            annotating.append(imported)
    edits = [opening(source, block, _statements(graph, source, needed)) for block, needed in needs.items()]
    return _for_typing(graph, applied(source, edits), annotating)


def _block_for(function: Syntax, found: list[Use]) -> Syntax:
    """The function's body, or the one branch of it that holds every use."""
    block = function.children_by_field_name("body")[0]
    for up in reversed(
        [up for up in ancestors(found[0].syntax) if up.start_byte > block.start_byte or up.parent == block]
    ):
        if up.end_byte < found[-1].end or up.type not in (*_BRANCHES, "try_statement"):
            break
        if up.type == "block":
            if up.parent and up.parent.type == "try_statement":
                break
            block = up
    return block


def _statements(graph: Graph, source: Source, wanted: list[Import]) -> list[str]:
    statements = []
    for _, group in groupby(wanted, key=lambda one: one.module if one.name else one):
        first, *rest = group
        statements.append(", ".join([spell(graph, source.path, first), *(one.entry for one in rest)]))
    return statements


def _for_typing(graph: Graph, source: Source, wanted: list[Import]) -> Source:
    source = applied(source, _quoting(graph, source, [use for one in wanted for use in uses(source, one.bound)]))
    present = bindings(graph, source)
    missing = [one for one in wanted if not any(found.for_typing and found.imported == one for found in present)]
    statements = _statements(graph, source, missing)
    if not statements:
        return source
    blocks = [block for part in parts(source.tree.root_node) for block in parts(part) if is_typing_block(block)]
    if blocks and blocks[0].parent and indent_at(source, blocks[0]):
        lines = "\n".join(indent_at(source, blocks[0]) + statement for statement in statements)
        return applied(source, [insertion(source, last_line(parts(blocks[0])[-1]) + 1, lines)])
    typing = [found.imported.bound for found in present if found.top_level and found.imported.path == "typing"]
    if not typing:
        source = applied(source, import_edits(graph, source, Import("typing", "TYPE_CHECKING")))
    guard = ".".join([*typing[:1], "TYPE_CHECKING"])
    return applied(source, [below_header(source, f"\n{source.indent}".join([f"if {guard}:", *statements]))])


def _quoting(graph: Graph, source: Source, found: list[Use]) -> list[Edit]:
    """Make strings of the annotations that hold these uses, unless the file never evaluates its annotations."""
    if any(one.imported.path == "__future__.annotations" for one in bindings(graph, source)):
        return []
    evaluated = {use.annotation for use in found if use.syntax.type == "identifier"}
    spelled = {annotation: " ".join(text(annotation).split()) for annotation in evaluated if annotation}
    return [replaced(source, one, repr(code) if '"' in code else f'"{code}"') for one, code in spelled.items()]


def as_module(graph: Graph, without: Source, edge: list[Binding]) -> Source:
    """Import the module, and look its names up when they are needed."""
    module = edge[0].imported.module
    if any(not one.imported.name or one.imported.module != module or one.imported.path == module for one in edge):
        raise RegraftError(f"{without.path} imports the module {module} already.")
    package, _, last = module.rpartition(".")
    taken = any(use.syntax.type == "identifier" for use in spellings(without, last))
    wanted = Import(package, last) if package else Import(last)
    wanted = Import(wanted.module, wanted.name, f"{last}_module") if taken else wanted
    names = {one.imported.bound: f"{wanted.bound}.{one.imported.name}" for one in edge}
    source = applied(without, _quoting(graph, without, [use for name in names for use in uses(without, name)]))
    source = applied(source, [use.spelled(path) for name, path in names.items() for use in uses(source, name)])
    return applied(source, import_edits(graph, source, wanted))


def moved_down(graph: Graph, without: Source, edge: list[Binding]) -> Source:
    """Import the names last, when all that the other module needs from this one is defined. Re-exports stay."""
    source = applied(
        without, _quoting(graph, without, [use for one in edge for use in uses(without, one.imported.bound)])
    )
    statements = "\n".join(_statements(graph, edge[0].source, [one.imported for one in edge]))
    guards = [part for part in parts(source.tree.root_node) if text(part).startswith("if __name__")]
    line = source.line_of(guards[0].start_byte) if guards else source.line_of(len(source.code)) + 1
    return applied(source, [insertion(source, line, statements, 2, 2)])


def from_definition(graph: Graph, edge: list[Binding]) -> Source:
    """Import each name from the module that defines it, not from one that passes it on."""
    changes = {}
    for one in edge:
        module, name = one.imported.module, one.imported.name
        node = graph.members(module).get(name) if name and module in graph else None
        home = graph.module_of(node.file).id if node and node.file and node.qualname == name else module
        if home in (module, graph.module_of(one.source.path).id):
            raise RegraftError(f"{module} does not pass {name} on from another module.")
        changes[one] = Import(home, name, one.imported.alias)
    statements = groupby(changes.items(), key=lambda change: change[0].statement)
    return applied(edge[0].source, [edit for _, group in statements for edit in rebinding(graph, dict(group))])
