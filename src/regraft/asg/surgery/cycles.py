"""Cutting an import cycle at its cheapest edge."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise

from rustworkx import has_path
from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.schema import Edge, Node
from regraft.asg.source import Source
from regraft.asg.surgery.deferral import as_module, deferred, from_definition, moved_down
from regraft.asg.surgery.effects import may_have_effect
from regraft.asg.surgery.imports import Binding, Import, bindings, within
from regraft.asg.surgery.layout import difference
from regraft.asg.surgery.operation import Operation, applied, node_of, operation, source_of
from regraft.asg.surgery.prune import unbinding
from regraft.asg.surgery.reach import is_exported
from regraft.asg.surgery.uses import uses
from regraft.asg.syntax import IMPORTS
from regraft.errors import RegraftError

# A cut that leaves another way round is tried only after all those that do not.
_STILL_CIRCULAR = 100.0


@dataclass(frozen=True)
class Cut:
    operation: Operation
    summary: str
    # Roughly the number of places that change. Less is better.
    cost: float


def cut_cycle(graph: Graph, cycle: Sequence[str]) -> Operation:
    """Cut a cycle of modules, in which each imports the next and the last imports the first."""
    found = cuts(graph, cycle)
    if not found:
        raise RegraftError(
            f"No import can be cut in {' -> '.join(cycle)}: move what they share to a module of its own."
        )
    return found[0].operation


def cuts(graph: Graph, cycle: Sequence[str]) -> list[Cut]:
    """Every way to cut the cycle, cheapest first."""
    return list(_cuts(graph, tuple(cycle)))


@lru_cache(maxsize=4)
def _cuts(graph: Graph, cycle: tuple[str, ...]) -> list[Cut]:
    modules = [node_of(graph, id, "module") for id in cycle]
    found = []
    for importer, imported in pairwise([*modules, *modules[:1]]):
        source = graph.sources[importer.file]
        edge = [one for one in _eager(graph, source) if imported.id in _loads(graph, one)]
        if not edge or not all(one.top_level for one in edge):
            continue
        detour = is_loaded_by(graph, imported.id, importer.id, without={one.statement for one in edge})
        extra = _settledness(graph, edge) + _STILL_CIRCULAR * detour
        for how, cost, change in _ways(graph, edge):
            try:
                done = operation(graph, difference(source, change().code.decode()))
            except RegraftError:
                continue
            found.append(Cut(done, f"{how.format(imported.id)} in {source.path}", cost + extra))
    return sorted(found, key=lambda cut: cut.cost)


def defer_import(graph: Graph, file: str, wanted: Import) -> Operation:
    """Add an import inside each function that uses its name, and under TYPE_CHECKING for annotations."""
    source = source_of(graph, file)
    return operation(graph, difference(source, deferred(graph, source, [wanted]).code.decode()))


def _ways(graph: Graph, edge: list[Binding]) -> Iterator[tuple[str, float, Callable[[], Source]]]:
    source = edge[0].source
    without = applied(source, unbinding(source, edge))
    used = [use for one in edge for use in uses(source, one.imported.bound)]
    functions = {use.function for use in used if not use.annotation}
    is_for_effect = not used and any(may_have_effect(graph, one) for one in edge)
    if is_for_effect or any(one.imported.name == "*" or is_exported(graph, one) for one in edge):
        if None not in functions:
            yield "move the import of {} to the end", 8, partial(moved_down, graph, without, edge)
    elif not used:
        yield "remove the unused import of {}", 0, lambda: without
    elif None not in functions:
        how = "defer the import of {}" if functions else "move the import of {} under TYPE_CHECKING"
        cost = len(functions) + any(use.annotation for use in used)
        yield how, cost, partial(deferred, graph, without, [one.imported for one in edge])
        yield (
            "import the module {} in place of its names",
            2.5 + len(used) / 2,
            partial(as_module, graph, without, edge),
        )
    yield "import from where {} gets its names", 1.5, partial(from_definition, graph, edge)


def _settledness(graph: Graph, edge: list[Binding]) -> float:
    """An import that was just added or hoisted is most often the last one, and brings one name."""
    follower = edge[-1].statement.next_named_sibling
    while follower is not None and follower.type == "comment":
        follower = follower.next_named_sibling
    others = [one for one in bindings(graph, edge[0].source) if one.imported.module == edge[0].imported.module]
    deferred_elsewhere = any(not one.runs_on_import for one in others)
    return (follower is not None and follower.type in IMPORTS) + (len(edge) - 1) / 2 + (not deferred_elsewhere) / 2


def _eager(graph: Graph, source: Source) -> list[Binding]:
    return [one for one in bindings(graph, source) if one.runs_on_import]


def _loads(graph: Graph, binding: Binding) -> list[str]:
    """The modules that an import runs: the one that it names, and those packages above it that are not running yet."""
    importer, pieces = graph.module_of(binding.source.path).id, binding.imported.path.split(".")
    paths = (".".join(pieces[:end]) for end in range(1, len(pieces) + 1))
    modules = [id for id in paths if id in graph and graph.node(id).kind == "module"]
    return [id for id in modules[:-1] if not within(importer, id)] + modules[-1:]


def is_loaded_by(graph: Graph, imported: str, importer: str, without: Collection[Syntax] = ()) -> bool:
    """Whether importing one module runs another, directly or not, leaving aside some import statements."""
    edges = []
    for node in _may_load(graph, importer):
        for binding in _eager(graph, graph.sources[node.file]):
            # The importer's own packages are running already, so it does not load what they import.
            loaded = [id for id in _loads(graph, binding) if not within(importer, id)]
            if binding.statement not in without:
                edges += [Edge(node.id, id, "imports") for id in loaded]
    return imported == importer or has_path(graph.digraph_of(edges), graph.index(importer), graph.index(imported))


def _may_load(graph: Graph, importer: str) -> list[Node]:
    """What it imports at any depth, and what any package does. Reading every file's statements would take seconds."""
    packages = [graph.module_of(file).id for file in graph.sources if file.endswith("__init__.py")]
    return [node for node in graph.reach({importer, *packages}, "imports") if node.kind == "module"]
