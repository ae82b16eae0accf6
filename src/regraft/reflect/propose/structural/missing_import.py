"""A name that a file uses, or that others expect of it, and that it does not import."""

from collections.abc import Iterator

from regraft.asg.graph import Graph
from regraft.asg.surgery import Import, imports_for
from regraft.asg.surgery.cycles import is_loaded_by
from regraft.asg.surgery.imports import bindings_with, spell
from regraft.asg.surgery.reach import accesses
from regraft.asg.surgery.specs import AddImport
from regraft.asg.surgery.uses import Use, uses
from regraft.reflect.causes.distributions import DISTRIBUTIONS
from regraft.reflect.causes.symptoms import Symptom, module_node
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural import usage
from regraft.reflect.propose.structural.offer import offer

_MOST_IMPORTS = 4


def add_imports(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    graph, module = situation.graph, module_node(situation.graph, symptom.owner)
    sites = uses(graph.sources[module.file], symptom.name) if module else []
    if module is None or not sites or any(site.defines for site in sites):
        return
    offers = _outside_tests(situation, imports_for(graph, module.file, symptom.name))
    if symptom.name in DISTRIBUTIONS and not offers and usage.attributes(sites):
        offers.append(Import(symptom.name))
    for rank, wanted in enumerate(offers):
        support = _support(graph, wanted, sites) * 0.85**rank
        statement = spell(graph, module.file, wanted)
        provider = module_node(graph, wanted.path) or module_node(graph, wanted.module)
        if provider and is_loaded_by(graph, module.id, provider.id):
            inside = [AddImport(module.file, wanted, deferred=True)]
            yield from offer(situation, inside, f"add `{statement}` where {module.file} needs it", support)
            support *= 0.8
        at_top = [AddImport(module.file, wanted)]
        yield from offer(situation, at_top, f"add `{statement}` to {module.file}", support)


def _support(graph: Graph, wanted: Import, sites: list[Use]) -> float:
    if any(found.imported == wanted for found in bindings_with(graph, wanted.bound)):
        return 0.95
    # A plain word that is only read, such as `count`, is more often a variable of the file's own.
    plain = wanted.bound.islower() and not any(usage.role(site) in ("call", "attribute", "decorator") for site in sites)
    return 0.45 if plain else 0.9


def restore_exports(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    """A module lacks a name that the repo has elsewhere, or a package's submodule was never imported."""
    graph, module = situation.graph, module_node(situation.graph, symptom.owner)
    path = f"{symptom.owner}.{symptom.name}"
    if module_node(graph, path):
        for file in {access.binding.source.path for access in accesses(graph, path)}:
            yield from offer(situation, [AddImport(file, Import(path))], f"import {path} in {file}", 0.9)
    if module is None or (symptom.name in graph.members(module.id) and not module_node(graph, path)):
        return
    own = [one for one in imports_for(graph, module.file, symptom.name) if module_node(graph, one.module)]
    expected = module.file.endswith("__init__.py") or uses(graph.sources[module.file], symptom.name)
    for rank, wanted in enumerate(_outside_tests(situation, own)):
        summary = f"add `{spell(graph, module.file, wanted)}` to {module.file}"
        support = (0.88 if expected else 0.7) * 0.85**rank
        yield from offer(situation, [AddImport(module.file, wanted)], summary, support)


def _outside_tests(situation: Situation, offers: list[Import]) -> list[Import]:
    """The best few, less those that would make the code depend on its tests."""
    graph, protected = situation.graph, situation.protected
    homes = [(one, module_node(graph, one.path) or module_node(graph, one.module)) for one in offers]
    return [one for one, home in homes if home is None or home.file not in protected][:_MOST_IMPORTS]
