"""Sending everything that names one dotted path to another: a module, or a name in a module."""

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.schema import PatchTarget
from regraft.asg.scopes import scope_of
from regraft.asg.source import Edit, Source
from regraft.asg.surgery.importing import import_edits
from regraft.asg.surgery.imports import Binding, Import, bindings, entries, spell, spell_module, within
from regraft.asg.surgery.layout import first_line, indent_at, insertion, item_removal, last_line, owns_lines, replaced
from regraft.asg.surgery.operation import Operation, operation, require_name
from regraft.asg.surgery.reach import accesses, importers, is_exported, links_to, root_of, star_importers
from regraft.asg.surgery.uses import Use, exports, last_name, uses
from regraft.asg.syntax import text
from regraft.errors import RegraftError


def redirect(graph: Graph, moves: Mapping[str, str], spared: Collection[tuple[str, int]] = ()) -> Operation:
    """For each old path and new path, change the imports, their uses, `__all__`, and what is re-exported."""
    for new in moves.values():
        require_name(new)
    redirection = _Redirection(graph, spared)
    for old, new in moves.items():
        redirection.move(old, new)
        home, _, name = old.rpartition(".")
        if home == new.rpartition(".")[0] and home in graph and graph.node(home).file in graph.sources:
            redirection.respell(graph.sources[graph.node(home).file], name, new.rpartition(".")[2])
    return operation(graph, redirection.edits())


class _Redirection:
    """Collects the changes, so that an import statement which several moves touch is rewritten once."""

    def __init__(self, graph: Graph, spared: Collection[tuple[str, int]]) -> None:
        self._graph, self._spared = graph, spared
        self._done: set[str] = set()
        self._edits: list[Edit] = []
        self._imports: dict[tuple[str, int], tuple[Binding, Import]] = {}

    def edits(self) -> list[Edit]:
        changes = [self._imports[place] for place in sorted(self._imports)]
        statements = groupby(changes, key=lambda change: change[0].statement)
        return self._edits + [edit for _, group in statements for edit in rebinding(self._graph, dict(group))]

    def move(self, old: str, new: str) -> None:
        if old in self._done:
            return
        self._done.add(old)
        moved = [each for each in importers(self._graph, old) if not self._is_spared(each.source, each.entry)]
        for binding in moved:
            self._rebind(binding, old, new)
        # The uses of `import a.b` change with it.
        covered = {binding.source.path for binding in moved if root_of(binding) != binding.imported.path}
        for access in accesses(self._graph, old):
            source = access.binding.source
            if source.path not in covered and not self._is_spared(source, access.expression):
                self._reach(source, access.expression, old, new)
        for target in self._graph.patch_targets:
            if within(target.path, old) and _is_own(self._graph, new):
                self._retarget(target, new + target.path.removeprefix(old))

    def _is_spared(self, source: Source, syntax: Syntax) -> bool:
        return (source.path, first_line(syntax)) in self._spared

    def _retarget(self, target: PatchTarget, path: str) -> None:
        is_whole = target.end_byte - target.start_byte == len(target.path.encode())
        module, _, name = path.rpartition(".")
        if is_whole or module == target.path.rpartition(".")[0]:
            self._edits.append(Edit(target.file, target.start_byte, target.end_byte, path if is_whole else name))

    def respell(self, source: Source, old: str, new: str) -> None:
        """Change the reads of a module-level name in its own file, and in those that take it with a star."""
        if any(found.imported.bound == old and found.scope.type == "module" for found in bindings(self._graph, source)):
            return
        found = [use for use in uses(source, old) if not use.defines]
        if _captured(source, found, new, source.tree.root_node):
            raise RegraftError(f"A local variable would hide {new!r} in {source.path}.")
        self._edits += [use.spelled(new) for use in found + exports(source, old)]
        self._follow_stars(source, old, new)

    def _follow_stars(self, source: Source, old: str, new: str) -> None:
        for taker in star_importers(self._graph, self._graph.module_of(source.path).id):
            if not self._binds(taker, old, taker.tree.root_node):
                module = self._graph.module_of(taker.path).id
                self._edits += [use.spelled(new) for use in uses(taker, old) + exports(taker, old)]
                self.move(f"{module}.{old}", f"{module}.{new}")

    def _rebind(self, binding: Binding, old: str, new: str) -> None:
        before, source = binding.imported, binding.source
        path = new + before.path.removeprefix(old)
        module, _, name = path.rpartition(".")
        after = Import(module, name, before.alias) if before.name and module else Import(path, None, before.alias)
        if before.alias and before.alias in (before.name, name):
            after = Import(after.module, after.name, name if before.alias == before.name else None)
        if not before.name and not before.alias and "." in before.path + path:
            self._edits += [replaced(source, link, new) for link in links_to(binding, old)]
        elif after.bound != before.bound:
            # A library's new name is no reason for the repo's own users to change.
            is_public = not _is_own(self._graph, new) and is_exported(self._graph, binding)
            if (
                is_public
                or self._binds(source, after.bound, binding.scope, path)
                or _captured(source, binding.uses, after.bound, binding.scope)
            ):
                after = Import(after.module, after.name, before.bound)
            else:
                self._follow(binding, after.bound)
        self._imports[source.path, binding.entry.start_byte] = binding, after

    def _follow(self, binding: Binding, new: str) -> None:
        """An import binds another name now, so its uses change, in other files too."""
        source, old = binding.source, binding.imported.bound
        self._edits += [use.spelled(new) for use in binding.uses]
        if binding.scope.type == "module":
            module = self._graph.module_of(source.path).id
            self._edits += [use.spelled(new) for use in exports(source, old)]
            self.move(f"{module}.{old}", f"{module}.{new}")
            self._follow_stars(source, old, new)

    def _reach(self, source: Source, expression: Syntax, old: str, new: str) -> None:
        module, _, name = new.rpartition(".")
        if module == old.rpartition(".")[0]:
            self._edits.append(replaced(source, last_name(expression), name))
            return
        if module == self._graph.module_of(source.path).id:
            self._edits.append(replaced(source, expression, name))
            return
        hidden = scope_of(source, expression, name).type != "module" or self._binds(
            source, name, source.tree.root_node, new
        )
        wanted = Import(module or new) if hidden or not module else Import(module, name)
        self._edits += import_edits(self._graph, source, wanted)
        self._edits.append(replaced(source, expression, name if wanted.name else new))

    def _binds(self, source: Source, name: str, scope: Syntax, unless: str = "") -> bool:
        """Whether the scope has the name already, for something other than the path `unless`."""
        same = (found for found in bindings(self._graph, source) if found.imported.bound == name)
        imported = any(found.scope == scope and found.imported.path != unless for found in same)
        return imported or any(use.defines for use in uses(source, name, scope))


def _is_own(graph: Graph, path: str) -> bool:
    return path.partition(".")[0] in graph.packages


def _captured(source: Source, found: list[Use], name: str, scope: Syntax) -> bool:
    """Whether a variable of an inner scope would take over any of these uses, were they spelled `name`."""
    inner = (scope_of(source, use.syntax, name) for use in found)
    return any(one != scope and scope.start_byte <= one.start_byte and one.type != "module" for one in inner)


def rebinding(graph: Graph, changes: Mapping[Binding, Import]) -> Iterator[Edit]:
    """Change entries of one import statement, with as small an edit as will do."""
    first = next(iter(changes))
    source, statement = first.source, first.statement
    homes = {_home(after) for after in changes.values()}
    named = statement.child_by_field_name("module_name")
    staying = {one: after for one, after in changes.items() if _home(after) == _home(one.imported)}
    if named and len(changes) == len(entries(statement)) and len(homes) == 1 and (home := homes.pop()):
        spelled = spell_module(graph, source.path, home, first.relative)
        yield from [replaced(source, named, spelled)] if spelled != text(named) else []
        staying = dict(changes)
    yield from (
        replaced(source, one.entry, new.entry) for one, new in staying.items() if new.entry != one.imported.entry
    )
    leaving = {one.entry: after for one, after in changes.items() if one not in staying}
    separator = f"\n{indent_at(source, statement)}" if owns_lines(source, statement) else "; "
    added = separator.join(_statements(graph, first, list(leaving.values())))
    if len(leaving) == len(entries(statement)):
        yield replaced(source, statement, added)
    elif leaving:
        yield from item_removal(source, entries(statement), leaving)
        if all(within(after.module, first.imported.module) for after in leaving.values()) and separator != "; ":
            yield insertion(source, last_line(statement) + 1, indent_at(source, statement) + added)
        else:
            yield Edit(source.path, statement.start_byte, statement.start_byte, added + separator)


def _statements(graph: Graph, old: Binding, imports: list[Import]) -> Iterator[str]:
    """Names that go to one module stay in one statement."""
    for home, group in groupby(imports, key=_home):
        spelled = [spell(graph, old.source.path, each, old.relative) for each in group]
        yield from (
            [", ".join([spelled[0], *(each.partition(" import ")[2] for each in spelled[1:])])] if home else spelled
        )


def _home(imported: Import) -> str | None:
    return imported.module if imported.name else None
