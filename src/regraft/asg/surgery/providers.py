"""Which imports could bind a name that a file uses and lacks."""

import sys
from collections import Counter

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.imports import Import, bindings_with, package_of, within
from regraft.asg.surgery.operation import source_of
from regraft.asg.surgery.stdlib import standard_names
from regraft.asg.surgery.uses import chain, last_name, uses
from regraft.asg.syntax import text

_CUSTOMARY = {
    "dt": Import("datetime", None, "dt"),
    "t": Import("typing", None, "t"),
    "ET": Import("xml.etree.ElementTree", None, "ET"),
    "np": Import("numpy", None, "np"),
    "pd": Import("pandas", None, "pd"),
    "nx": Import("networkx", None, "nx"),
    "plt": Import("matplotlib.pyplot", None, "plt"),
}


def imports_for(graph: Graph, file: str, name: str) -> list[Import]:
    """Best first: as the repo's files import the name, as the repo defines it, and as the standard library does."""
    found = [chain(use.syntax) for use in uses(source_of(graph, file), name)]
    paths = {tuple(text(last_name(link)) for link in links[1:]) for links in found}
    called = any((up := links[0].parent) and up.type == "call" for links in found)
    offers = [*_as_imported(graph, file, name), *_as_defined(graph, file, name), *_as_standard(name, paths)]
    offers += [_CUSTOMARY[name]] if name in _CUSTOMARY else []
    own = graph.module_of(file).id
    others = [offer for offer in dict.fromkeys(offers) if own not in (offer.module, offer.path)]
    return sorted(others, key=lambda offer: _misfit(graph, offer, paths, called))


def _as_imported(graph: Graph, file: str, name: str) -> list[Import]:
    same = [found for found in bindings_with(graph, name) if found.imported.bound == name]
    # Tests import from a package's front door, which inside the package would make a cycle.
    inside = [found for found in same if not graph.module_of(found.source.path).test]
    counts = Counter(found.imported for found in inside if not found.imported.module.startswith("."))
    front_doors = {".".join(package_of(graph, file)[:end]) for end in range(1, len(package_of(graph, file)) + 1)}
    return [
        offer
        for offer, _ in counts.most_common()
        if not _is_module(graph, offer.module)
        or not offer.name
        or _is_module(graph, offer.path)
        or (offer.name in graph.members(offer.module) and (offer.module not in front_doors or offer.alias))
    ]


def _as_defined(graph: Graph, file: str, name: str) -> list[Import]:
    named = [node for node in graph.nodes if node.name == name and node.file and not graph.module_of(node.file).test]
    offers = []
    for node in sorted(named, key=lambda node: _distance(node, file)):
        module, _, last = node.id.rpartition(".")
        if node.kind == "module":
            offers.append(Import(module, last) if module else Import(last))
        elif node.qualname == name:
            offers.append(Import(graph.module_of(node.file).id, name))
    return [offer for offer in offers if all(part.isidentifier() for part in offer.path.split("."))]


def _distance(node: Node, file: str) -> int:
    return len(set(node.file.split("/")[:-1]) ^ set(file.split("/")[:-1]))


def _as_standard(name: str, paths: set[tuple[str, ...]]) -> list[Import]:
    standard = standard_names()
    homes = sorted((module for module, names in standard.items() if name in names), key=lambda home: home != name)
    offers = [Import(home, name) for home in homes]
    offers += [Import(*module.rsplit(".", 1)) for module in standard if module.endswith(f".{name}")]
    if name not in sys.stdlib_module_names:
        return offers
    # `import urllib` does not bring `urllib.parse`.
    spelled = {".".join((name, *path[:end])) for path in paths for end in range(1, len(path) + 1)}
    below = sorted(spelled & standard.keys() - {"os.path"})
    return [*map(Import, below), Import(name), *offers]


def _misfit(graph: Graph, offer: Import, paths: set[tuple[str, ...]], called: bool) -> bool:
    """Whether the file uses the name in a way that this import cannot serve."""
    attributes = {path[0] for path in paths if path}
    if offer.bound != offer.path and not (offer.name or offer.alias):
        return not any(within(".".join((offer.bound, *path)), offer.path) for path in paths)
    if _is_module(graph, offer.path):
        below = {name for name in attributes if _is_module(graph, f"{offer.path}.{name}")}
        return called or not attributes <= graph.members(offer.path).keys() | below
    if offer.name is None and offer.module in standard_names():
        return called or bool(attributes and not attributes & standard_names()[offer.module])
    if offer.path in graph and graph.node(offer.path).kind == "function":
        return bool(attributes) and not called
    return called and offer.name is None


def _is_module(graph: Graph, id: str) -> bool:
    return id in graph and graph.node(id).kind == "module"
