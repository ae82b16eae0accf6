"""Whether an import does something beside binding a name."""

import re
import sys

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.imports import Binding
from regraft.asg.syntax import DEFINITIONS, IMPORTS, parts, text, walk

_PLAIN_DECORATORS = (
    "dataclass",
    "cache",
    "lru_cache",
    "contextmanager",
    "total_ordering",
    "overload",
    "unique",
    "final",
)
_INERT = (*IMPORTS, *DEFINITIONS, "pass_statement")


def may_have_effect(graph: Graph, binding: Binding) -> bool:
    """True unless its module is the standard library's, or the repo's own and only defines things."""
    line = binding.source.lines(binding.line, binding.statement.end_point.row + 1)
    if "noqa" in line or "unused-import" in line:
        return True
    paths = [path for path in (binding.imported.path, binding.imported.module) if path in graph]
    modules = [node for node in map(graph.node, paths) if node.kind == "module" and node.file in graph.sources]
    if not modules:
        return binding.imported.module.partition(".")[0] not in sys.stdlib_module_names
    classes = [node for node in graph.children(modules[0].id) if node.kind == "class"]
    statements = parts(graph.sources[modules[0].file].tree.root_node)
    return any(_may_be_registered(graph, node) for node in classes) or not all(map(_only_defines, statements))


def _may_be_registered(graph: Graph, class_: Node) -> bool:
    """A base class or a metaclass may keep a list of its subclasses, and what a library's does is not known."""
    for base in graph.lineage(class_.id):
        if base.file in graph.sources:
            if re.search(rb"__init_subclass__|metaclass|__subclasses__", graph.sources[base.file].code):
                return True
        elif base.id.partition(".")[0] not in sys.stdlib_module_names:
            return True
    return False


def _only_defines(statement: Syntax) -> bool:
    if statement.type == "decorated_definition":
        names = [text(part).partition("(")[0].lstrip("@").rpartition(".")[2] for part in parts(statement)[:-1]]
        return set(names) <= set(_PLAIN_DECORATORS) and _only_defines(parts(statement)[-1])
    if statement.type == "if_statement":
        return "__name__" in text(parts(statement)[0]) or text(parts(statement)[0]).endswith("TYPE_CHECKING")
    if statement.type == "expression_statement":
        first = parts(statement)[0]
        binds_a_name = first.type == "assignment" and first.children[0].type == "identifier"
        return (binds_a_name or first.type == "string") and not any(node.type == "call" for node in walk(first))
    return statement.type in _INERT
