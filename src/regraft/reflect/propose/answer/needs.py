"""The imports that new code needs, and whether it can stand where it was put."""

import builtins
from collections.abc import Sequence

from regraft.asg.graph import Graph
from regraft.asg.patch import patched
from regraft.asg.scopes import free_names
from regraft.asg.source import Source
from regraft.asg.surgery import Import, imports_for, perform
from regraft.asg.surgery.imports import bindings
from regraft.asg.surgery.specs import AddImport, OperationSpec, PruneImport
from regraft.asg.syntax import unreachable
from regraft.errors import RegraftError
from regraft.reflect.propose.answer.blocks import Block

ALWAYS_BOUND = frozenset({*dir(builtins), "__file__", "__class__", "__path__", "__module__", "__qualname__"})


def with_imports(
    graph: Graph, operations: Sequence[OperationSpec], blocks: Sequence[tuple[str, Block]]
) -> tuple[OperationSpec, ...]:
    """`blocks` come each with its file. Raises RegraftError, in words for a model, if the code is not sound."""
    changed = patched(graph.sources, perform(graph, operations))
    imports: list[OperationSpec] = []
    for file in sorted(graph.sources.keys() & {*changed, *(file for file, _ in blocks)}):
        before = graph.sources[file]
        after = changed.get(file, before)
        if len(unreachable(after.tree.root_node)) > len(unreachable(before.tree.root_node)):
            raise RegraftError(f"it leaves code in {file} that can never run")
        offered = {
            each.bound: each for home, block in blocks if home == file for each in _imports_in(graph, file, block)
        }
        imports += _needed(graph, before, after, offered)
    return (*imports, *operations)


def rebindings(graph: Graph, file: str, block: Block) -> list[OperationSpec]:
    """For the names that a block imports from another place than the file does."""
    old = {each.imported.bound: each.imported for each in bindings(graph, graph.sources[file]) if each.top_level}
    operations: list[OperationSpec] = []
    for wanted in _imports_in(graph, file, block):
        if old.get(wanted.bound, wanted) != wanted and (wanted.name or wanted.alias):
            operations += [PruneImport(file, wanted.bound), AddImport(file, wanted)]
    return operations


def _imports_in(graph: Graph, file: str, block: Block) -> list[Import]:
    found = bindings(graph, Source(file, block.source.data))
    return [each.imported for each in found if each.top_level and each.imported.name != "*"]


def _needed(graph: Graph, before: Source, after: Source, offered: dict[str, Import]) -> list[AddImport]:
    file = before.path
    has_star = any(each.imported.name == "*" for each in bindings(graph, before))
    unbound = free_names(after) - ALWAYS_BOUND - graph.members(graph.module_of(file).id).keys()
    needed = []
    for name in sorted(unbound):
        if name in offered:
            needed.append(AddImport(file, offered[name]))
        elif name not in free_names(before):
            if found := imports_for(graph, file, name):
                needed.append(AddImport(file, found[0]))
            elif not has_star:
                raise RegraftError(f"it uses `{name}`, which {file} neither defines nor imports")
    return needed
