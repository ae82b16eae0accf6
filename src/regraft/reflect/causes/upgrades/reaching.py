"""The places where the repo's code reaches into libraries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import stdlibs
from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.surgery.imports import Binding, bindings, within
from regraft.asg.surgery.layout import first_line, last_line, statement_of
from regraft.asg.surgery.reach import root_of
from regraft.asg.surgery.uses import chain, last_name
from regraft.asg.syntax import IMPORTS, ancestors, text
from regraft.reflect.causes.symptoms import module_node

_ASKS_WHICH = re.compile(r"(?i)version|\bPY_?\d|platform|os\.name|hasattr|TYPE_CHECKING|windows")
_EXPECTS = re.compile(r"except\b[^:]*\b(ImportError|ModuleNotFoundError|AttributeError)\b|except\s*:")


@dataclass(frozen=True)
class LibraryUse:
    """An entry of an import statement, or the longest dotted name that starts at an imported one."""

    path: str
    file: str
    syntax: Syntax
    # Whether the code is written to do without it.
    is_guarded: bool

    @property
    def line(self) -> int:
        return first_line(self.syntax)

    @property
    def is_import(self) -> bool:
        return statement_of(self.syntax).type in IMPORTS

    @property
    def call(self) -> Syntax | None:
        parent = self.syntax.parent
        return parent if parent and parent.type == "call" and parent.children[0] == self.syntax else None

    def is_at(self, line: int) -> bool:
        holder = statement_of(self.syntax) if self.is_import else self.call or self.syntax
        return first_line(holder) <= line <= last_line(holder)


@lru_cache(maxsize=4)
def library_uses(graph: Graph) -> list[LibraryUse]:
    return [use for file in graph.sources for use in library_uses_in(graph, file)]


def library_uses_in(graph: Graph, file: str) -> Iterator[LibraryUse]:
    for binding in bindings(graph, graph.sources[file]):
        path, guarded = binding.imported.path.removesuffix(".*"), _is_guarded(binding.statement)
        if path.partition(".")[0] not in _own_packages(graph):
            yield LibraryUse(path, file, binding.entry, guarded)
            yield from _through(binding, root_of(binding), guarded)
        elif passed_on := _passed_on(graph, binding):
            yield from _through(binding, passed_on, guarded)


def libraries_of(graph: Graph) -> list[str]:
    """The top-level modules."""
    tops = {node.id.partition(".")[0] for node in graph.nodes if node.kind == "external"}
    return sorted(tops - _own_packages(graph) - {"builtins"})


def _through(binding: Binding, root: str, is_guarded: bool) -> Iterator[LibraryUse]:
    for use in (each for each in binding.uses if each.syntax.type == "identifier"):
        links = chain(use.syntax)
        spelled = ".".join([root, *(text(last_name(link)) for link in links[1:])])
        yield LibraryUse(spelled, binding.source.path, links[-1], is_guarded or _is_guarded(use.syntax))


def _passed_on(graph: Graph, binding: Binding) -> str:
    """What of a library's the file gets from another module of the repo. Of several ways, the first."""
    module = module_node(graph, binding.imported.module)
    there = bindings(graph, graph.sources[module.file]) if module else []
    first = next((each for each in there if each.imported.bound == binding.imported.name), None)
    is_own = first is None or first.relative or first.imported.module.partition(".")[0] in _own_packages(graph)
    return root_of(first) if first and not is_own else ""


@lru_cache(maxsize=4)
def _own_packages(graph: Graph) -> frozenset[str]:
    return graph.packages | {"", "__future__"}


def uses_of(graph: Graph, path: str) -> list[LibraryUse]:
    return [use for use in library_uses(graph) if within(use.path, path)]


@cache
def python_that_removed(module: str) -> str:
    """Empty for a module that is still in the standard library, or has not been in it since Python 3.6."""
    versions = stdlibs.KNOWN_VERSIONS[stdlibs.KNOWN_VERSIONS.index("3.6") :]
    having = [place for place, version in enumerate(versions) if module in stdlibs.stdlib_module_names(version)]
    return "".join(versions[having[-1] + 1 :][:1]) if having else ""


def _is_guarded(node: Syntax) -> bool:
    for above in ancestors(node):
        if above.type == "try_statement" and any(_EXPECTS.match(text(part)) for part in above.children):
            return True
        if above.type in ("if_statement", "conditional_expression"):
            condition = above.child_by_field_name("condition") or above.children[2]
            if _ASKS_WHICH.search(text(condition)) and condition not in (node, *ancestors(node)):
                return True
    return False
