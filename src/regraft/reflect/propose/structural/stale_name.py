"""A function, class or variable that its module calls something else now, or that moved to another module."""

import builtins
from collections.abc import Iterator

from regraft.asg.graph import Graph
from regraft.asg.surgery import imports_for
from regraft.asg.surgery.importing import entry_order
from regraft.asg.surgery.imports import Binding, bindings
from regraft.asg.surgery.reach import accesses, importers, star_importers
from regraft.asg.surgery.specs import Add, Redirect, Rename
from regraft.asg.surgery.uses import Use, last_name, use_at, uses
from regraft.reflect.causes.likeness import likeness
from regraft.reflect.causes.symptoms import Symptom, module_node
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural.offer import STATED, UNDOING, is_settled, offer
from regraft.reflect.propose.structural.targets import Fit, Target, ranked, readers

# Any name would do for something that is no definition of the repo, so it must look like a slip of the pen.
_SLIP = 0.75


def sites_of(graph: Graph, module: str, name: str) -> list[Use]:
    """Where code expects a module to have this name."""
    path, node = f"{module}.{name}", module_node(graph, module)
    found = [use for source in ([graph.sources[node.file]] if node else []) for use in uses(source, name)]
    found += [use for source in star_importers(graph, module) for use in uses(source, name)]
    found += [use_at(one.binding.source, last_name(one.expression)) for one in accesses(graph, path)]
    for binding in importers(graph, path):
        passed_on = graph.module_of(binding.source.path).id
        onward = accesses(graph, f"{passed_on}.{binding.imported.bound}")
        found += binding.uses + [use_at(one.binding.source, last_name(one.expression)) for one in onward]
        found += [use for one in importers(graph, f"{passed_on}.{binding.imported.bound}") for use in one.uses]
    return found


def rewire_name(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    graph, name = situation.graph, symptom.name
    homes = [symptom.owner, *(_starred(graph, symptom.owner) if symptom.kind == "name" else ())]
    for home in homes:
        sites = sites_of(graph, home, name)
        if any(site.defines for site in sites) or _imports(graph, home, name):
            continue
        if not sites and not importers(graph, f"{home}.{name}"):
            continue
        targets, stated = _targets(graph, home, symptom, sites), situation.new_name(name, "global")
        for rank, fit in enumerate(ranked(graph, name, sites, targets, stated)):
            yield from _ways(situation, home, name, fit, undo=rank == 0)


def _ways(situation: Situation, home: str, name: str, fit: Fit, undo: bool) -> list[Candidate]:
    """Finish the rename. Where tests use the old name, undo it, and where they use both, keep both."""
    graph, new, node = situation.graph, fit.target.name, fit.target.node
    old_path, new_path = f"{home}.{name}", f"{home}.{new}"
    summary = f"rewire {name} to {new if node is None else new_path}"
    found = offer(situation, [Redirect(((old_path, new_path),))], summary, fit.support)
    if node is None or node.kind in ("module", "external") or (found and not undo):
        return found
    if is_settled(situation, found, fit.support):
        return found
    origin = graph.module_of(node.file).id
    if node.name != new or (found and origin != home):
        return found
    back = [Rename(node.id, name)]
    support = fit.support * (UNDOING if found else 1)
    found += offer(situation, back, f"rename {origin}.{new} back to {name}", support)
    alias = [Add(home, f"{name} = {new}")]
    return found or offer(situation, alias, f"keep {name} as another name for {new_path}", support * UNDOING)


def _module_bindings(graph: Graph, module: str) -> list[Binding]:
    node = module_node(graph, module)
    return bindings(graph, graph.sources[node.file]) if node else []


def _starred(graph: Graph, module: str) -> list[str]:
    starred = (one.imported.module for one in _module_bindings(graph, module) if one.imported.name == "*")
    return [path for path in starred if module_node(graph, path)]


def _imports(graph: Graph, module: str, name: str) -> bool:
    return any(one.imported.bound == name and one.scope.type == "module" for one in _module_bindings(graph, module))


def _targets(graph: Graph, home: str, symptom: Symptom, sites: list[Use]) -> Iterator[Target]:
    module = module_node(graph, home)
    outside = dir(builtins) if symptom.kind == "name" else []
    yield from (Target(name, None, ()) for name in outside if likeness(name, symptom.name) >= _SLIP)
    if module is None:
        return
    own = bindings(graph, graph.sources[module.file])
    importing = [bindings(graph, one.source) for one in importers(graph, f"{home}.{symptom.name}")]
    near = [*(site.file for site in sites), module.file]
    for name, node in graph.members(home).items():
        if node.kind != "external" or (symptom.kind == "name" and not node.id.startswith("__future__")):
            bonus = sum(_importer_says(listed, f"{home}.{name}") for listed in importing[:1])
            bonus += _import_says(own, name, symptom) if node.file != module.file else 0
            yield Target(name, node, readers(graph, name, near, member=False), bonus)


def _importer_says(imports: list[Binding], path: str) -> float:
    """A file that imports both names knows them as two things. One that uses a name without importing it wants it."""
    source, name = imports[0].source, path.rpartition(".")[2]
    if any(one.imported.path == path for one in imports):
        return -0.3
    found = uses(source, name)
    unbound = found and not any(use.defines for use in found) and all(one.imported.bound != name for one in imports)
    return 1.0 if unbound and not hasattr(builtins, name) else 0.0


def _import_says(imports: list[Binding], name: str, symptom: Symptom) -> float:
    """Of a name that the module imports: it is likely if nothing uses it, or it is listed where the old name sorts."""
    binding = next((one for one in imports if one.imported.bound == name), None)
    if binding is None or binding.source.path.endswith("__init__.py"):
        return 0.0
    if symptom.kind == "export":
        return -0.05
    listed = [one.imported.bound for one in imports if one.statement == binding.statement]
    before = [symptom.name if one == name else one for one in listed]
    return 0.4 * (not binding.uses) + 0.3 * (_is_sorted(before) and not _is_sorted(listed))


def _is_sorted(names: list[str]) -> bool:
    return names in (sorted(names), sorted(names, key=str.lower), sorted(names, key=entry_order))


def follow_name(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    """The name is what it was, but another module has it."""
    graph, name, old = situation.graph, symptom.name, f"{symptom.owner}.{symptom.name}"
    module = module_node(graph, symptom.owner)
    if not module or name in graph.members(module.id):
        return
    offers = imports_for(graph, module.file, name)
    homes = [one.module for one in offers if one.name == name and module_node(graph, one.module)]
    renames = situation.change.renames if situation.change else ()
    arrivals = {each.file for each in renames if each.old == each.new == name}
    stated = [home for home in homes if home in graph and graph.node(home).file in arrivals]
    for rank, home in enumerate(stated or homes[:3]):
        moved, support = [Redirect(((old, f"{home}.{name}"),))], STATED if stated else 0.86 * 0.85**rank
        yield from offer(situation, moved, f"import {name} from {home}, not {symptom.owner}", support)
