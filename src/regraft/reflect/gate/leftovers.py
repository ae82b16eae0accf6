"""Code that a patch leaves with nothing to do."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from regraft.asg.graph import Graph
from regraft.asg.patch import Patch, between, patched, rewritten
from regraft.asg.source import Edit, Source
from regraft.asg.surgery import perform, prune_import, prune_node, unused_imports
from regraft.asg.surgery.effects import may_have_effect
from regraft.asg.surgery.imports import bindings
from regraft.asg.surgery.performing import edited_nodes
from regraft.asg.surgery.specs import EditSpan, Effect, OperationSpec, Replace
from regraft.asg.syntax import parts, unreachable
from regraft.reflect.causes.unfinished import is_unfilled
from regraft.reflect.covering import tests_running
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.verdict import Repair


def without_unrelated(context: TrialContext, operations: Sequence[OperationSpec]) -> tuple[OperationSpec, ...]:
    """Less those in functions that no failing test runs, and that no call links to the rest. A filled stub stays."""
    graph, targets = context.graph, set(context.targets)
    rewriting: list[OperationSpec] = [spec for spec in operations if isinstance(spec, Replace | EditSpan)]
    edited = {spec: edited_nodes(graph, perform(graph, [spec])) for spec in rewriting}
    nodes = {node for found in edited.values() for node in found}
    functions = [node for node in nodes if node.kind == "function" and not is_unfilled(graph, node)]
    idle = {node.id for node in functions if targets.isdisjoint(tests_running(context.outcome, [node]))}
    for node in sorted(nodes, key=lambda node: node.id):
        if node.id not in idle:
            idle -= {edge.target for edge in graph.edges_from(node.id, "calls")}
            idle -= {edge.source for edge in graph.edges_to(node.id, "calls", "reads")}
    if len(nodes) < 2:
        return tuple(operations)
    return tuple(spec for spec in operations if not (edited.get(spec) and idle >= {node.id for node in edited[spec]}))


def without_unreachable(sources: Mapping[str, Source], patch: Patch) -> Patch:
    """The patch, also removing the statements that now follow a return, raise, break or continue."""
    for path, after in patched(sources, patch).items():
        if after.exists and path in sources and (dead := _unreachable(after)) and not _unreachable(sources[path]):
            others = tuple(part for part in patch if part.file != path)
            patch = others + rewritten(sources[path], after.edited(dead).code)
    return patch


def _unreachable(source: Source) -> list[Edit]:
    edits = []
    for dead in unreachable(source.tree.root_node):
        last_alive = parts(dead[0].parent or dead[0])[-len(dead) - 1]
        start, end = (source.line_start(node.end_point.row + 2) for node in (last_alive, dead[-1]))
        edits.append(Edit(source.path, start, end, ""))
    return edits


def orphans(found: Graph, changed: Mapping[str, Source]) -> Repair | None:
    """Removes the imports and private functions that the changed files used before and use no longer."""
    if not _drops_a_use(found, changed):
        return None
    graph = patched_graph = found.updated(changed.values())
    paths = [path for path in changed if path in found.sources and path in graph.sources]
    names, effects = [], []
    for path in paths:
        for node in found.children(found.module_of(path).id):
            if node.kind == "function" and re.match(r"_[^_]", node.name) and _lost_its_users(found, graph, node.id):
                graph = prune_node(graph, node.id).graph
                names.append(node.name)
                effects.append(Effect("prune", node.id, path))
        kept = {one.imported.bound for one in bindings(graph, graph.sources[path]) if may_have_effect(graph, one)}
        for name in sorted(unused_imports(graph, path) - unused_imports(found, path) - kept):
            graph = prune_import(graph, path, name).graph
            names.append(name)
            effects.append(Effect("rewire", graph.module_of(path).id, path))
    if not names:
        return None
    patch = between(patched_graph.sources, {path: graph.sources[path] for path in paths})
    summary = f"remove {', '.join(names)}, which the patch left unused"
    return Repair(patch, summary, 1, tuple(dict.fromkeys(effects)), proposer="structural")


def _drops_a_use(found: Graph, changed: Mapping[str, Source]) -> bool:
    """Of an imported or a private name, by spelling. This spares most patches a second graph of the whole repo."""
    for path in changed.keys() & found.sources.keys():
        old, new = (Counter(re.findall(r"\w+", each.code.decode())) for each in (found.sources[path], changed[path]))
        imported = {one.imported.bound for one in bindings(found, found.sources[path])}
        if any(word in imported or word.startswith("_") for word in old - new):
            return True
    return False


def _lost_its_users(before: Graph, after: Graph, node: str) -> bool:
    """By spelling, since a name may be reached in ways that the graph cannot see."""
    if node not in after or after.edges_to(node, "calls", "reads", "decorates", "imports"):
        return False
    word = re.compile(rb"\b%s\b" % re.escape(after.node(node).name.encode()))
    then, now = (sum(len(word.findall(source.code)) for source in graph.sources.values()) for graph in (before, after))
    return now == 1 < then
