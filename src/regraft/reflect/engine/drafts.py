"""A definition that a model wrote from nothing answers for every failing test that uses it."""

from collections.abc import Sequence

from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.reflect.causes.unfinished import is_unfilled
from regraft.reflect.covering import tests_running
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Version
from regraft.reflect.locate.suspect import FailureGroup
from regraft.sandbox.outcome import Outcome


def drafts_in(version: Version, resources: Resources) -> list[Node]:
    repairs, drafts = version.repairs, list[Node]()
    now = resources.graph(repairs)
    for index, repair in enumerate(repairs):
        if repair.is_draft:
            before, after = resources.graph(repairs[:index]), resources.graph(repairs[: index + 1])
            drafts += [node for node in now.nodes if node.file and _was_drafted(node.id, before, after)]
    return list(dict.fromkeys(drafts))


def _was_drafted(id: str, before: Graph, after: Graph) -> bool:
    if id not in before or not before.node(id).file:
        return id in after
    return id in after and is_unfilled(before, before.node(id)) and not is_unfilled(after, after.node(id))


def is_skeleton(version: Version, resources: Resources) -> bool:
    """Whether its last repair only adds nodes for the model to fill in."""
    before, after = resources.graph(version.repairs[:-1]), resources.graph(version.repairs)
    is_draft = version.repairs[-1].is_draft
    return is_draft and any(node.id not in before and is_unfilled(after, node) for node in after.nodes)


def narrowed_to_drafts(group: FailureGroup, drafts: Sequence[Node]) -> FailureGroup:
    """An edit anywhere else could only bend sound code to suit a wrong draft."""
    drafted = {node.id for node in drafts}
    if suspects := [each for each in group.suspects if each.node in drafted]:
        total = sum(each.score for each in suspects)
        return replace(group, suspects=tuple(replace(each, score=each.score / total) for each in suspects))
    return group


def tests_using(drafts: Sequence[Node], graph: Graph, outcome: Outcome) -> set[str]:
    """A class without methods has no lines to run, so the lines that name it count too."""
    uses = [(graph.node(use.source).file, use.line) for it in drafts for use in graph.edges_to(it.id, "calls", "reads")]
    naming = (test for test, ran in outcome.trace.lines.items() if any(n in ran.get(file, ()) for file, n in uses))
    return {*naming, *tests_running(outcome, drafts)}
