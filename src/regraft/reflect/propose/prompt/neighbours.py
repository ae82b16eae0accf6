"""What the graph knows about the code around a suspect, in few words."""

from collections import Counter
from collections.abc import Iterable

from regraft.asg.schema import Node
from regraft.asg.syntax import signature
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.prompt.facts import clipped, fenced


def used(situation: Situation, most: int) -> str:
    """The signatures of what the suspect uses: one hop helps a small model, and two hurt."""
    graph = situation.graph
    targets = (graph.node(edge.target) for edge in graph.edges_from(situation.node.id, "calls", "reads"))
    nodes = [
        node for node in dict.fromkeys(targets) if node.kind in ("function", "variable") and node != situation.node
    ]
    return listed("It uses:", situation, nodes[:most])


def helpers(situation: Situation, most: int) -> str:
    """What the functions beside the suspect often call, and it does not. A model cannot guess their names."""
    graph, node = situation.graph, situation.node
    parent = graph.parent(node.id)
    callers = [each for each in graph.children(parent.id) if each.kind == "function"] if parent else []
    called = {each: {edge.target for edge in graph.edges_from(each.id, "calls")} for each in callers}
    counts = Counter(target for targets in called.values() for target in sorted(targets - called.get(node, set())))
    members = graph.members(graph.module_of(node.file).id)
    at_hand = {member.id: name for name, member in members.items() if member.kind != "class" and member != node}
    names = [f"{at_hand[target]}()" for target, count in counts.most_common() if count > 1 and target in at_hand]
    return f"It may call {', '.join(names[:most])}." if names[:most] else ""


def listed(title: str, situation: Situation, nodes: Iterable[Node]) -> str:
    rows = [clipped(signature(situation.graph.sources[node.file], node), 140) for node in nodes]
    return title + "\n" + fenced("\n".join(rows)) if rows else ""
