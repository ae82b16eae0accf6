"""How the repo's files reach a dotted path, whether or not anything is there."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.source import Source
from regraft.asg.surgery.imports import Binding, bindings, bindings_with, sources_with, within
from regraft.asg.surgery.uses import chain, exports, last_name
from regraft.asg.syntax import text


@dataclass(frozen=True)
class AttributeUse:
    """An expression such as `text.slugify` that starts at an imported name."""

    binding: Binding
    expression: Syntax


def importers(graph: Graph, path: str) -> list[Binding]:
    """The imports of the path, or of anything below it."""
    near = bindings_with(graph, path.rpartition(".")[2])
    return [found for found in near if within(found.imported.path, path)]


def accesses(graph: Graph, path: str) -> list[AttributeUse]:
    """The expressions that reach the path as an attribute of something imported."""
    near = bindings_with(graph, path.rpartition(".")[2])
    found = [AttributeUse(one, link) for one in near if within(path, root_of(one)) for link in links_to(one, path)]
    unique = {(one.binding.source.path, one.expression.id): one for one in found if one.expression.type == "attribute"}
    return list(unique.values())


def root_of(binding: Binding) -> str:
    """The path that the bound name stands for: `import a.b` binds `a`."""
    imported = binding.imported
    return imported.path if imported.name or imported.alias else imported.bound


def links_to(binding: Binding, path: str) -> Iterator[Syntax]:
    """The uses of an import that spell this path."""
    rest = path.split(".")[root_of(binding).count(".") + 1 :]
    for use in binding.uses:
        links = chain(use.syntax)[: len(rest) + 1]
        if use.syntax.type == "identifier" and [text(last_name(link)) for link in links[1:]] == rest:
            yield links[-1]


def star_importers(graph: Graph, module: str) -> list[Source]:
    """The files that take every name of a module, directly or through another such file."""
    starred = [
        found for source in graph.sources.values() if b"import *" in source.code for found in bindings(graph, source)
    ]
    modules: list[str] = []
    pending = [module]
    while pending:
        path = f"{pending.pop()}.*"
        takers = {graph.module_of(found.source.path).id for found in starred if found.imported.path == path}
        pending += sorted(takers - {module, *modules})
        modules += sorted(takers - {module, *modules})
    return [graph.sources[graph.node(id).file] for id in modules]


def is_exported(graph: Graph, binding: Binding) -> bool:
    """Whether other code may get the name from the file that imports it."""
    source, imported = binding.source, binding.imported
    path = f"{graph.module_of(source.path).id}.{imported.bound}"
    if exports(source, imported.bound) or imported.alias == (imported.name or imported.module):
        return True
    takers = star_importers(graph, path.rpartition(".")[0])
    return (
        (source.path.endswith("__init__.py") and imported.module.partition(".")[0] == path.partition(".")[0])
        or any(found.source != source for found in importers(graph, path))
        or any(taker in takers for taker in sources_with(graph, imported.bound))
        or bool(accesses(graph, path))
    )
