"""Code that a patch leaves with nothing to do."""

import re
from collections.abc import Mapping

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.patch import Patch, patched, rewritten
from regraft.asg.source import Edit, Source
from regraft.asg.surgery import prune_import, prune_node, unused_imports
from regraft.asg.surgery.effects import may_have_effect
from regraft.asg.surgery.imports import bindings
from regraft.asg.syntax import parts, walk
from regraft.reflect.covering import tests_running
from regraft.reflect.gate.ground import Ground, edited_nodes
from regraft.reflect.gate.revision import LEAVES_BLOCK
from regraft.reflect.propose.candidate import Candidate


def unrelated_edits(ground: Ground, patch: Patch) -> Patch:
    """Those in functions that no failing test runs, and that no call links to the rest of the patch."""
    graph, targets = ground.graph, set(ground.targets)
    nodes = edited_nodes(graph, patch)
    if len(nodes) < 2:
        return ()
    idle = {
        node.id
        for node in nodes
        if node.kind == "function" and targets.isdisjoint(tests_running(ground.outcome, [node]))
    }
    for node in nodes:
        if node.id not in idle:
            idle -= {edge.target for edge in graph.edges_from(node.id, "calls")}
            idle -= {edge.source for edge in graph.edges_to(node.id, "calls", "reads")}
    # What is put in ahead of a function is no part of it.
    inside = [edit for edit in patch if edit.start < edit.end or edit.text[:1].isspace()]
    return tuple(edit for edit in inside if any(node.id in idle for node in edited_nodes(graph, (edit,))))


def without_unreachable(sources: Mapping[str, Source], patch: Patch) -> Patch:
    """The patch, also removing the statements that now follow a return, raise, break or continue."""
    tidied: list[Edit] = []
    for path, after in patched(sources, patch).items():
        before = sources[path]
        dead = _unreachable(after)
        if dead and not _unreachable(before):
            tidied += rewritten(before, after.edited(dead).code)
        else:
            tidied += (edit for edit in patch if edit.file == path)
    return tuple(tidied)


def _unreachable(source: Source) -> list[Edit]:
    dead: list[Edit] = []
    for block in walk(source.tree.root_node):
        if block.type == "block" and not any(edit.start <= block.start_byte < edit.end for edit in dead):
            exit_ = next((statement for statement in parts(block)[:-1] if statement.type in LEAVES_BLOCK), None)
            if exit_ and not _yields(block):
                start, end = (source.line_start(node.end_point.row + 2) for node in (exit_, parts(block)[-1]))
                dead.append(Edit(source.path, start, end, ""))
    return dead


def _yields(block: Syntax) -> bool:
    """A yield makes its function a generator even where it cannot be reached."""
    return any(node.type == "yield" for node in walk(block))


def orphans(found: Graph, changed: Mapping[str, Source]) -> Candidate | None:
    """Removes the imports and private functions that the changed files used before and use no longer."""
    graph = patched_graph = found.updated(changed.values())
    names = []
    for path in changed:
        for node in found.children(found.module_of(path).id):
            if node.kind == "function" and re.match(r"_[^_]", node.name) and _lost_its_users(found, graph, node.id):
                graph = prune_node(graph, node.id).graph
                names.append(node.name)
        kept = {one.imported.bound for one in bindings(graph, graph.sources[path]) if may_have_effect(graph, one)}
        for name in sorted(unused_imports(graph, path) - unused_imports(found, path) - kept):
            graph = prune_import(graph, path, name).graph
            names.append(name)
    if not names:
        return None
    patch: Patch = ()
    for path in changed:
        patch += rewritten(patched_graph.sources[path], graph.sources[path].code)
    return Candidate(patch, f"remove {', '.join(names)}, which the patch left unused", support=1)


def _lost_its_users(before: Graph, after: Graph, node: str) -> bool:
    """By spelling, since a name may be reached in ways that the graph cannot see."""
    if node not in after or after.edges_to(node, "calls", "reads", "decorates", "imports"):
        return False
    word = re.compile(rb"\b%s\b" % re.escape(after.node(node).name.encode()))
    then, now = (sum(len(word.findall(source.code)) for source in graph.sources.values()) for graph in (before, after))
    return now == 1 < then
