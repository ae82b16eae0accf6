"""A parameter or local variable that was renamed on some lines only, or a member used without `self`."""

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.scopes import local_names, scope_of
from regraft.asg.source import Source
from regraft.asg.surgery.layout import first_line, last_line
from regraft.asg.surgery.uses import FUNCTIONS, Use, spellings, uses
from regraft.asg.syntax import COMPREHENSIONS, ancestors, parameters, text
from regraft.reflect.causes.symptoms import Symptom
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural.offer import offer, rewiring
from regraft.reflect.propose.structural.receivers import enclosing_class
from regraft.reflect.propose.structural.signature_drift import align_parameter
from regraft.reflect.propose.structural.targets import Target, ranked


def rewire_local(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    graph, name, frame = situation.graph, symptom.name, symptom.frames[-1]
    source = graph.sources[frame.file]
    spelled = {scope_of(source, use.syntax, name) for use in spellings(source, name) if use.line == frame.line}
    everywhere = [use for scope in spelled for use in uses(source, name, scope)]
    failed = next((use for use in everywhere if use.line == frame.line), None)
    if failed is None or not _is_stale(everywhere):
        return
    for scope in (up for up in ancestors(failed.syntax) if up.type in (*FUNCTIONS, *COMPREHENSIONS)):
        sites = [use for use in everywhere if scope.start_byte <= use.start < scope.end_byte]
        # A name that other functions miss too was never a local of this one.
        share = 1 if len(sites) == len(everywhere) else 0.6
        for fit in ranked(graph, name, sites, _targets(source, scope, failed), situation.new_name(name, "local")):
            new, support = fit.target.name, fit.support * share
            node = graph.node_at(source.path, first_line(scope))
            if node and node.kind == "function" and _is_parameter_of(scope, new, node.name):
                yield from align_parameter(situation, node, name, new, support)
                continue
            yield from offer(situation, rewiring(sites, new), f"rewire {name} to {new} in {source.path}", support)
    yield from _through_self(situation, source, name, everywhere)


def _is_stale(found: list[Use]) -> bool:
    """A variable that some line sets without reading it is only unset on this path, which no rename mends."""
    setting = [use for use in found if use.defines]
    return all(_reads_too(use, found) for use in setting)


def _reads_too(use: Use, found: list[Use]) -> bool:
    parent = use.syntax.parent
    return parent is not None and (
        parent.type == "augmented_assignment"
        or any(other != use and first_line(parent) <= other.line <= last_line(parent) for other in found)
    )


def _is_parameter_of(scope: Syntax, name: str, function: str) -> bool:
    named = [text(part) for part in scope.children_by_field_name("name")]
    return named == [function] and any(one.name == name for one in parameters(scope))


def _targets(source: Source, scope: Syntax, failed: Use) -> Iterator[Target]:
    comprehension = scope.type in COMPREHENSIONS
    for name in sorted(local_names(source, scope) - {"self", "cls", "_"}):
        found = uses(source, name, scope)
        if found and (comprehension or found[0].start < failed.start):
            yield Target(name, None, [use for use in found if not use.defines])


def _through_self(situation: Situation, source: Source, name: str, sites: list[Use]) -> list[Candidate]:
    graph = situation.graph
    inside = [
        site
        for site in sites
        if _has_member(graph, site, name) and scope_of(source, site.syntax, "self").type != "module"
    ]
    return offer(situation, rewiring(inside, f"self.{name}"), f"use self.{name} in {source.path}", 0.85)


def _has_member(graph: Graph, site: Use, name: str) -> bool:
    class_ = enclosing_class(graph, site.file, site.line)
    return class_ is not None and name in graph.members(class_.id)
