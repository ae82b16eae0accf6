"""A method or attribute that its class calls something else now."""

from collections.abc import Iterator

from regraft.asg.surgery.uses import Use, uses
from regraft.asg.syntax import definition
from regraft.reflect.causes.symptoms import Symptom
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural.offer import UNDOING, is_settled, offer, rewiring
from regraft.reflect.propose.structural.receivers import Receivers, classes_named
from regraft.reflect.propose.structural.targets import Fit, Target, ranked, readers


def rewire_member(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    graph, name = situation.graph, symptom.name
    for class_ in classes_named(graph, symptom):
        receivers = Receivers(situation, symptom, class_)
        members, sites = graph.members(class_.id), receivers.sites(name)
        if not sites or (name in members and members[name].kind != "variable" and symptom.owner != "super"):
            continue
        near = [*(site.file for site in sites), class_.file]
        targets = [
            Target(new, node, readers(graph, new, near, member=True))
            for new, node in members.items()
            if node.file in graph.sources
        ]
        for rank, fit in enumerate(ranked(graph, name, sites, targets, situation.new_name(name, "member"))):
            yield from _ways(receivers, sites, fit, undo=rank == 0)


def _ways(receivers: Receivers, sites: list[Use], fit: Fit, undo: bool) -> list[Candidate]:
    situation, class_ = receivers.situation, receivers.class_
    graph, old, new = situation.graph, receivers.symptom.name, fit.target.name
    # If other lines set the old name, and nothing reads the new one, it is the definition that was left behind.
    is_set = old in graph.members(class_.id)
    behind = is_set and not fit.target.peers
    # An attribute that is set elsewhere may only lack a first value.
    is_unset = is_set and not behind and not all(_updates(site) for site in sites)
    support = fit.support * (UNDOING if is_unset else 1)
    forward = rewiring(sites, new)
    found = offer(situation, forward, f"rewire .{old} to {class_.name}.{new}", support * (UNDOING if behind else 1))
    if (undo or behind or not found) and not is_settled(situation, found, fit.support):
        support *= UNDOING if found and not behind else 1
        back = rewiring(member_places(receivers, new), old)
        found += offer(situation, back, f"rename {class_.name}.{new} back to {old}", support)
    return found


def _updates(site: Use) -> bool:
    """Whether the site reads the attribute, or sets it from its old value."""
    parent = site.expression.parent
    if parent is None or parent.type != "assignment" or parent.children[0] != site.expression:
        return True
    return (site.expression.text or b"") in (parent.children[-1].text or b"")


def member_places(receivers: Receivers, name: str) -> list[Use]:
    """Where a member is spelled: its definitions, those that override them, and its uses."""
    graph = receivers.situation.graph
    classes = [graph.node(id) for id in receivers.family]
    scopes = [(graph.sources[node.file], definition(graph.sources[node.file], node)) for node in classes]
    defined = [use for source, scope in scopes for use in uses(source, name, scope)]
    return defined + receivers.sites(name)
