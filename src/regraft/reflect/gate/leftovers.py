"""Code that a patch leaves with nothing to do."""

import re
from collections.abc import Mapping

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.patch import Patch, patched, replace_lines
from regraft.asg.source import Edit, Source
from regraft.asg.surgery import prune_import, prune_node, unused_imports
from regraft.asg.syntax import parts, walk
from regraft.reflect.gate.revision import LEAVES_BLOCK
from regraft.reflect.propose.candidate import Candidate


def without_unreachable(sources: Mapping[str, Source], patch: Patch) -> Patch:
    """The patch, also removing the statements that now follow a return, raise, break or continue."""
    tidied: list[Edit] = []
    for path, after in patched(sources, patch).items():
        before = sources[path]
        dead = _unreachable(after)
        if dead and not _unreachable(before):
            code = after.edited(dead).code.decode()
            tidied += replace_lines(before, 1, before.line_of(len(before.code)), code)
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
        for name in sorted(unused_imports(graph, path) - unused_imports(found, path)):
            graph = prune_import(graph, path, name).graph
            names.append(name)
    if not names:
        return None
    patch: Patch = ()
    for path in changed:
        source = patched_graph.sources[path]
        patch += replace_lines(source, 1, source.line_of(len(source.code)), graph.sources[path].code.decode())
    return Candidate(patch, f"remove {', '.join(names)}, which the patch left unused", support=1)


def _lost_its_users(before: Graph, after: Graph, node: str) -> bool:
    """By spelling, since a name may be reached in ways that the graph cannot see."""
    if node not in after or after.edges_to(node, "calls", "reads", "decorates", "imports"):
        return False
    word = re.compile(rb"\b%s\b" % re.escape(after.node(node).name.encode()))
    then, now = (sum(len(word.findall(source.code)) for source in graph.sources.values()) for graph in (before, after))
    return now == 1 < then
