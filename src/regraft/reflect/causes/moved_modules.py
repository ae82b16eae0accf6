"""Where a module that cannot be imported may be now: it was renamed, moved or split."""

import sys
from collections import defaultdict
from dataclasses import dataclass

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.imports import Binding, bindings, within
from regraft.asg.surgery.reach import accesses, importers, links_to
from regraft.asg.surgery.uses import chain, last_name, uses
from regraft.asg.syntax import text
from regraft.reflect.causes.distributions import DISTRIBUTIONS
from regraft.reflect.causes.likeness import likeness
from regraft.reflect.causes.symptoms import module_node

_MOST_HOMES = 4


@dataclass(frozen=True)
class ModuleMove:
    """Old paths, and the new ones."""

    paths: dict[str, str]
    support: float


def moves(graph: Graph, missing: str, surely_a_module: bool = True) -> list[ModuleMove]:
    """Best first."""
    importing = importers(graph, missing)
    is_top_level = not missing.startswith(".") and not any(
        within(node.id, missing.split(".")[0]) for node in _modules(graph)
    )
    known_elsewhere = missing.split(".")[0] in {*DISTRIBUTIONS, *sys.stdlib_module_names}
    if module_node(graph, missing) or (is_top_level and known_elsewhere):
        return []
    needs, files = _needs(graph, missing, importing), {found.source.path for found in importing}
    if not importing and not needs:
        return []
    found = []
    for home in _homes(graph, files):
        same_name = home.rpartition(".")[2] == missing.rpartition(".")[2]
        if not all(_has(graph, home, need) for need in needs):
            continue
        owned = sum(_has(graph, home, need, own=True) for need in needs) / len(needs) if needs else 0
        alike = likeness(home.rpartition(".")[2], missing.rpartition(".")[2])
        if same_name or owned == 1 or (not is_top_level and (needs or (surely_a_module and alike >= 0.4))):
            found.append(ModuleMove({missing: home}, _support(graph, missing, home, owned, alike)))
    found = found or _split(graph, missing, needs, files)
    return sorted(found, key=lambda move: -move.support)[:_MOST_HOMES]


def _modules(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes if node.kind == "module"]


def _homes(graph: Graph, importing: set[str]) -> list[str]:
    """The modules and packages that could take its place. One that imports it only wraps it."""
    paths = [node.id.split(".") for node in _modules(graph) if not node.test and node.file not in importing]
    packages = {
        ".".join(path[:end]) for path in paths for end in range(1, len(path)) if ".".join(path[:end]) not in graph
    }
    found = packages | {".".join(path) for path in paths}
    found |= {graph.module_of(file).id for file in importing if file.endswith("__init__.py")} & {
        ".".join(path[:-1]) for path in paths
    }
    return sorted(home for home in found if all(part.isidentifier() for part in home.split(".")))


def _needs(graph: Graph, missing: str, importing: list[Binding]) -> set[tuple[str, ...]]:
    """The paths below the module that the code goes on to use."""
    depth = len(missing.split("."))
    needs = {tuple(found.imported.path.removesuffix(".*").split(".")[depth:]) for found in importing}
    spelled = [link for found in importing if found.imported.path == missing for link in links_to(found, missing)]
    for expression in spelled + [access.expression for access in accesses(graph, missing)]:
        needs.add(tuple(text(last_name(link)) for link in chain(expression)[1:]))
    for found in importing:
        if found.imported.path == f"{missing}.*":
            needs |= {(name,) for name in _unbound_in(graph, found)}
    return needs - {()}


def _unbound_in(graph: Graph, star: Binding) -> set[str]:
    """The names of the repo's modules that a file reads and does not bind."""
    own = graph.members(graph.module_of(star.source.path).id)
    if sum(found.imported.name == "*" for found in bindings(graph, star.source)) > 1:
        return set()
    defined = {
        node.name for node in graph.nodes if node.qualname == node.name and node.kind != "external" and not node.test
    }
    return {name for name in defined - own.keys() if name.encode() in star.source.code and uses(star.source, name)}


def _has(graph: Graph, home: str, need: tuple[str, ...], own: bool = False) -> bool:
    """Whether `home` offers the path. With `own`, it must not just have imported it from elsewhere."""
    below = f"{home}.{need[0]}"
    if any(within(node.id, below) for node in _modules(graph)) and not (need[1:] and not _has(graph, below, need[1:])):
        return True
    node = graph.members(home).get(need[0]) if module_node(graph, home) else None
    if node is None or not own:
        return node is not None
    return node.file in graph.sources and within(graph.module_of(node.file).id, home)


def _support(graph: Graph, missing: str, home: str, owned: float, alike: float) -> float:
    node = module_node(graph, home)
    beside = home.rpartition(".")[0] == missing.rpartition(".")[0]
    front_door = node is not None and node.file.endswith("__init__.py")
    return 0.25 + 0.45 * owned + 0.2 * alike + 0.1 * beside - 0.15 * (front_door and alike < 1)


def _split(graph: Graph, missing: str, needs: set[tuple[str, ...]], importing: set[str]) -> list[ModuleMove]:
    """Each name in a module of its own choosing."""
    homes = defaultdict(list)
    for node in graph.nodes:
        if node.kind != "external" and node.qualname == node.name and not node.test and node.file not in importing:
            homes[node.name].append(graph.module_of(node.file).id)
    names = sorted({need[0] for need in needs})
    if len(names) < 2 or any(len(set(homes[name])) != 1 for name in names):
        return []
    if any(found.imported.path == missing for found in importers(graph, missing)):
        return []
    return [ModuleMove({f"{missing}.{name}": f"{homes[name][0]}.{name}" for name in names}, 0.7)]
