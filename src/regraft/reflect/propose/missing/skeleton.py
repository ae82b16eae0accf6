"""Stubs for a module, a class or several names that nobody wrote, as the dangling references show them."""

from collections import Counter
from pathlib import PurePosixPath

from regraft.asg.graph import Graph
from regraft.asg.patch import patched
from regraft.asg.schema import Node, Reference
from regraft.asg.source import Source
from regraft.asg.surgery import perform
from regraft.asg.surgery.reach import star_importers
from regraft.asg.surgery.specs import Add, CreateFile
from regraft.asg.surgery.uses import Use, use_at
from regraft.errors import RegraftError
from regraft.reflect.causes.symptoms import module_node
from regraft.reflect.causes.unfinished import is_under_test
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural import usage
from regraft.reflect.propose.structural.missing_node import signature_from
from regraft.reflect.propose.structural.stale_name import sites_of

_SUPPORT = 0.5
_BODY = "raise NotImplementedError"


def skeletons(situation: Situation) -> list[Candidate]:
    """For a new module, one for each folder that it may belong in."""
    graph = situation.graph
    try:
        for symptom in situation.symptoms[:1]:
            if symptom.kind == "module":
                return [_new_module(graph, path) for path in _paths_for(situation, symptom.name)]
            module = module_node(graph, symptom.owner) if symptom.kind == "export" else None
            names = _names_wanted(graph, module) if module and module.file not in situation.protected else []
            if module and (len(names) > 1 or any(map(_is_class, names))):
                summary = f"add {', '.join(names)} to {module.file}"
                return [Candidate((Add(module.id, _stubs(graph, module)),), summary, _SUPPORT)]
    except RegraftError:
        pass
    return []


def _paths_for(situation: Situation, missing: str) -> list[str]:
    graph, (package, _, name) = situation.graph, missing.rpartition(".")
    modules = [node for node in graph.nodes if node.kind == "module" and node.file not in situation.protected]
    if siblings := [node for node in modules if package and f"{node.id}.".startswith(f"{package}.")]:
        return [str(_root_of(siblings[0]).joinpath(*package.split("."), f"{name}.py"))]
    if not is_under_test(graph, missing):
        return []
    roots = [root for root, _ in Counter(map(_root_of, modules)).most_common(2)]
    beside_tests = PurePosixPath(situation.failing[0].file).parent
    paths = (str(root / f"{missing.replace('.', '/')}.py") for root in (*roots, PurePosixPath(), beside_tests))
    return [path for path in dict.fromkeys(paths) if path not in situation.protected]


def _root_of(module: Node) -> PurePosixPath:
    """The folder from which it is imported."""
    parents = PurePosixPath(module.file).parents
    return parents[min(module.id.count(".") + module.file.endswith("__init__.py"), len(parents) - 1)]


def _new_module(graph: Graph, path: str) -> Candidate:
    graph = graph.updated([Source(path, b"")])
    return Candidate((CreateFile(path, _stubs(graph, graph.module_of(path))),), f"create {path}", _SUPPORT)


def _names_wanted(graph: Graph, module: Node) -> list[str]:
    takers = {source.path for source in star_importers(graph, module.id)}
    wanted = (
        each for each in graph.dangling if each.owner == module.id or (each.kind == "name" and each.file in takers)
    )
    return list(dict.fromkeys(each.name for each in wanted if each.kind != "module"))


def _stubs(graph: Graph, module: Node) -> str:
    """Once a class is there, the graph shows which methods its instances are asked for."""
    sites = {name: sites_of(graph, module.id, name) for name in _names_wanted(graph, module)}
    texts = {name: _stub(name, sites[name]) for name in sites}
    if any(map(_is_class, texts)):
        patch = perform(graph, [Add(module.id, "\n\n".join(texts.values()))])
        graph = graph.updated(patched(graph.sources, patch).values())
        for name in filter(_is_class, texts):
            texts[name] += _methods(graph, f"{module.id}.{name}", module.file)
    return "\n\n".join(texts.values())


def _stub(name: str, sites: list[Use]) -> str:
    signature = signature_from(name, sites, in_class=False)
    if signature.endswith("(Exception)"):
        return f"{signature}:\n    pass\n"
    if _is_class(name):
        constructor = signature_from("__init__", sites, in_class=True) if usage.calls(sites) else "def __init__(self)"
        return f"{signature}:\n    {constructor}:\n        {_BODY}\n"
    is_data = name.isupper() or (sites and not set(map(usage.role, sites)) & {"call", "decorator", "argument"})
    return f"{name} = NotImplemented\n" if is_data else f"{signature}:\n    {_BODY}\n"


def _methods(graph: Graph, class_: str, file: str) -> str:
    sites: dict[str, list[Use]] = {}
    for reference in graph.dangling:
        if reference.owner == class_ and reference.kind == "attribute" and reference.file != file:
            sites.setdefault(reference.name, []).append(_use_of(graph, reference))
    called = [name for name in sites if usage.calls(sites[name])]
    return "".join(f"\n    {signature_from(name, sites[name], in_class=True)}:\n        {_BODY}\n" for name in called)


def _use_of(graph: Graph, reference: Reference) -> Use:
    source = graph.sources[reference.file]
    root = source.tree.root_node
    return use_at(source, root.descendant_for_byte_range(reference.start_byte, reference.end_byte) or root)


def _is_class(name: str) -> bool:
    return name.lstrip("_")[:1].isupper() and not name.isupper()
