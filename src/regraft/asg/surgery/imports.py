"""Reading a file's import statements, and spelling new ones as it would."""

import re
from dataclasses import dataclass

from msgspec import Struct
from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.scopes import scope_of
from regraft.asg.source import Source
from regraft.asg.surgery.layout import first_line
from regraft.asg.surgery.uses import Use, spellings, uses
from regraft.asg.syntax import IMPORTS, ancestors, parts, text


class Import(Struct, frozen=True):
    """`import module` or `from module import name`, with or without `as alias`. The module is absolute."""

    module: str
    name: str | None = None
    alias: str | None = None

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def path(self) -> str:
        """The dotted path of what is imported."""
        return f"{self.module}.{self.name}" if self.name else self.module

    @property
    def entry(self) -> str:
        """What follows the word `import`."""
        return (self.name or self.module) + (f" as {self.alias}" if self.alias else "")


@dataclass(frozen=True, eq=False)
class Binding:
    """One entry of an import statement. That of `from module import *` has the name "*"."""

    source: Source
    statement: Syntax
    entry: Syntax
    imported: Import

    @property
    def scope(self) -> Syntax:
        return scope_of(
            self.source, self.entry.children[-1] if self.imported.alias else self.entry, self.imported.bound
        )

    @property
    def uses(self) -> list[Use]:
        return uses(self.source, self.imported.bound, self.scope)

    @property
    def line(self) -> int:
        return first_line(self.statement)

    @property
    def top_level(self) -> bool:
        return self.statement.parent == self.source.tree.root_node

    @property
    def relative(self) -> bool:
        return any(part.type == "relative_import" for part in self.statement.children)

    @property
    def for_typing(self) -> bool:
        return any(is_typing_block(up) for up in ancestors(self.statement))

    @property
    def runs_on_import(self) -> bool:
        return not self.for_typing and all(up.type != "function_definition" for up in ancestors(self.statement))


def is_typing_block(block: Syntax) -> bool:
    """Whether this is the body of `if TYPE_CHECKING:`."""
    condition = block.parent.child_by_field_name("condition") if block.parent and block.type == "block" else None
    return (
        condition is not None and text(condition).rpartition(".")[2] == "TYPE_CHECKING" and " " not in text(condition)
    )


def bindings(graph: Graph, source: Source) -> list[Binding]:
    """Every entry of every import statement of a file, in order."""
    found = []
    for match in re.finditer(rb"import\b", source.code):
        word = source.tree.root_node.descendant_for_byte_range(*match.span())
        if word and (statement := word.parent) and word.type == "import" and statement.type in IMPORTS:
            module = _from_module(graph, source, statement)
            found += [Binding(source, statement, entry, read_import(entry, module)) for entry in entries(statement)]
    return found


def bindings_with(graph: Graph, word: str) -> list[Binding]:
    """The bindings of every file that has this word."""
    return [found for source in sources_with(graph, word) for found in bindings(graph, source)]


def sources_with(graph: Graph, word: str) -> list[Source]:
    encoded = word.encode()
    return [source for source in graph.sources.values() if encoded in source.code and any(spellings(source, word))]


def entries(statement: Syntax) -> list[Syntax]:
    return statement.children_by_field_name("name") or parts(statement)[-1:]


def read_import(entry: Syntax, module: str | None) -> Import:
    name, _, alias = " ".join(text(entry).replace("\\", " ").split()).partition(" as ")
    return Import(name, None, alias or None) if module is None else Import(module, name, alias or None)


def _from_module(graph: Graph, source: Source, statement: Syntax) -> str | None:
    named = statement.child_by_field_name("module_name")
    if named is None:
        return "__future__" if statement.type == "future_import_statement" else None
    spelled = "".join(text(named).split())
    rest = spelled.lstrip(".")
    if rest == spelled:
        return spelled
    package = package_of(graph, source.path)
    kept = len(package) + 1 - (len(spelled) - len(rest))
    # One that climbs out of its package keeps its dots, and so matches no module.
    return ".".join(filter(None, [*package[:kept], rest])) if kept > 0 else spelled


def package_of(graph: Graph, file: str) -> list[str]:
    module = graph.module_of(file).id.split(".")
    return module if file.rpartition("/")[2] == "__init__.py" else module[:-1]


def within(path: str, prefix: str) -> bool:
    return f"{path}.".startswith(f"{prefix}.")


def spell_module(graph: Graph, file: str, module: str, relative: bool) -> str:
    """A module as a from-import in this file names it. It can be relative only within one top-level package."""
    package = package_of(graph, file)
    for kept in range(len(package) * relative, 0, -1):
        if within(module, prefix := ".".join(package[:kept])):
            return "." * (len(package) - kept + 1) + module[len(prefix) + 1 :]
    return module


def spell(graph: Graph, file: str, wanted: Import, relative: bool | None = None) -> str:
    """The statement, by default in the file's style."""
    if wanted.name is None:
        return f"import {wanted.entry}"
    relative = _prefers_relative(graph, file) if relative is None else relative
    return f"from {spell_module(graph, file, wanted.module, relative)} import {wanted.entry}"


def _prefers_relative(graph: Graph, file: str) -> bool:
    """As the file imports from its own package, or if it does not, as the first file beside it that does."""
    folder, top = file.rpartition("/")[0], "".join(package_of(graph, file)[:1])
    for path in (file, *(path for path in graph.sources if top and path.rpartition("/")[0] == folder)):
        own = [found for found in bindings(graph, graph.sources[path]) if within(found.imported.module, top)]
        if own:
            return 2 * sum(found.relative for found in own) >= len(own)
    return False
