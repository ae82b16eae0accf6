"""From operations as data to the bytes that they change, and the nodes that they touch."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from regraft.asg.discovery import is_source_path
from regraft.asg.graph import Graph
from regraft.asg.patch import FileMove, Patch, edits_of, patched
from regraft.asg.schema import Node
from regraft.asg.scopes import local_names
from regraft.asg.source import Edit, Source
from regraft.asg.surgery import specs
from regraft.asg.surgery.add import add_node
from regraft.asg.surgery.cycles import cuts, defer_import
from regraft.asg.surgery.importing import add_import
from regraft.asg.surgery.indentation import reindent
from regraft.asg.surgery.operation import operation, require_name, source_of
from regraft.asg.surgery.prune import prune_import, prune_node
from regraft.asg.surgery.redirect import redirect
from regraft.asg.surgery.replace import replace_node
from regraft.asg.surgery.rewire import rename
from regraft.asg.surgery.specs import Effect, EffectKind, OperationSpec
from regraft.errors import RegraftError

_KINDS: dict[type, EffectKind] = {
    specs.Replace: "replace",
    specs.Prune: "prune",
    specs.Rewire: "rewire",
    specs.Rename: "rewire",
    specs.Redirect: "redirect",
    specs.CutCycle: "redirect",
    specs.EditSpan: "edit",
}


def perform(graph: Graph, operations: Iterable[OperationSpec]) -> Patch:
    """Raises RegraftError if one cannot be made, or if two get in each other's way."""
    patch = tuple(dict.fromkeys(part for spec in operations for part in _patch_of(graph, spec)))
    moved = [part for part in patch if isinstance(part, FileMove)]
    arrivals = [move.to for move in moved if move.to] + [part.file for part in patch if part.file not in graph.sources]
    if len(set(arrivals)) < len(arrivals) or len({move.file for move in moved}) < len(moved):
        raise RegraftError("Two operations create or move the same file.")
    try:
        patched(graph.sources, patch)
    except ValueError as error:
        raise RegraftError(f"The change cannot be made: {error}.") from error
    return patch


def effects_of(graph: Graph, operations: Iterable[OperationSpec]) -> tuple[Effect, ...]:
    return tuple(dict.fromkeys(effect for spec in operations for effect in _effects(graph, spec)))


def edited_nodes(graph: Graph, patch: Patch) -> list[Node]:
    edits = (edit for edit in edits_of(patch) if edit.file in graph.sources)
    places = (graph.node_at(edit.file, graph.sources[edit.file].line_of(edit.start)) for edit in edits)
    return sorted({node for node in places if node}, key=lambda node: node.id)


def edit_spans(patch: Iterable[Edit]) -> tuple[specs.EditSpan, ...]:
    return tuple(specs.EditSpan(edit.file, edit.start, edit.end, edit.text) for edit in patch)


# A proposer that looks at its own operation's patch should not make the gate work it out again.
@lru_cache(maxsize=256)
def _patch_of(graph: Graph, spec: OperationSpec) -> Patch:
    match spec:
        case specs.Add():
            return add_node(graph, spec.parent, spec.text, before=spec.before).patch
        case specs.AddImport():
            return (defer_import if spec.deferred else add_import)(graph, spec.file, spec.wanted).patch
        case specs.Replace():
            return replace_node(graph, spec.node, spec.text).patch
        case specs.Prune():
            return prune_node(graph, spec.node).patch
        case specs.PruneImport():
            return prune_import(graph, spec.file, spec.name).patch
        case specs.Rewire():
            require_name(spec.name)
            return operation(graph, [_edit(graph, *place, spec.name) for place in spec.places]).patch
        case specs.Rename():
            return rename(graph, spec.node, spec.name).patch
        case specs.Redirect():
            return redirect(graph, dict(spec.moves), spec.spared).patch
        case specs.CutCycle():
            return _cut(graph, spec)
    return _file_patch(graph, spec)


def _file_patch(graph: Graph, spec: specs.EditSpan | specs.CreateFile | specs.MoveFile | specs.DeleteFile) -> Patch:
    if isinstance(spec, specs.EditSpan):
        return (_edit(graph, spec.file, spec.start, spec.end, spec.text),)
    if isinstance(spec, specs.CreateFile):
        return (Edit(_vacant(graph, spec.path), 0, 0, spec.text),)
    to = _vacant(graph, spec.to) if isinstance(spec, specs.MoveFile) else None
    return (FileMove(source_of(graph, spec.path).path, to),)


def _cut(graph: Graph, spec: specs.CutCycle) -> Patch:
    found = cuts(graph, spec.modules)
    if spec.way >= len(found):
        raise RegraftError(f"There is no such cut of {' -> '.join(spec.modules)}.")
    return found[spec.way].operation.patch


def _edit(graph: Graph, file: str, start: int, end: int, text: str) -> Edit:
    if not 0 <= start <= end <= len(source_of(graph, file).code):
        raise RegraftError(f"{file} has no bytes {start} to {end}.")
    return Edit(file, start, end, text)


def _vacant(graph: Graph, path: str) -> str:
    if not is_source_path(path):
        raise RegraftError(f"{path!r} is no place for a module of the repo.")
    if graph.has_file(path):
        raise RegraftError(f"{path} exists already.")
    return path


def _effects(graph: Graph, spec: OperationSpec) -> Iterator[Effect]:
    if isinstance(spec, specs.Add):
        added = Source("", reindent(spec.text, "", "    ").encode())
        file = graph.node(spec.parent).file
        for name in sorted(local_names(added, added.tree.root_node)):
            yield Effect("add", f"{spec.parent}.{name}", file)
    elif isinstance(spec, specs.CreateFile):
        created = graph.updated([Source(spec.path, spec.text.encode())])
        yield Effect("create", created.module_of(spec.path).id, spec.path)
    elif isinstance(spec, specs.MoveFile | specs.DeleteFile):
        yield Effect("move" if isinstance(spec, specs.MoveFile) else "delete", graph.module_of(spec.path).id, spec.path)
    elif isinstance(spec, specs.Replace | specs.Prune):
        yield Effect(_KINDS[type(spec)], spec.node, graph.node(spec.node).file)
    elif isinstance(spec, specs.AddImport | specs.PruneImport):
        yield Effect("rewire", graph.module_of(spec.file).id, spec.file)
    else:
        edits = [edit for edit in edits_of(_patch_of(graph, spec)) if edit.file in graph.sources]
        for node in sorted({_changed_node(graph, edit) for edit in edits}, key=lambda node: node.id):
            yield Effect(_KINDS[type(spec)], node.id, node.file)


def _changed_node(graph: Graph, edit: Edit) -> Node:
    """Whole new lines belong to the node that they are indented under, not to the one that they push down."""
    source = graph.sources[edit.file]
    line = source.line_of(edit.start)
    written = [text for text in edit.text.split("\n") if text.strip()]
    inserts_lines = edit.start == edit.end == source.line_start(line) and edit.text.endswith("\n")
    is_statement = inserts_lines and bool(written) and not written[-1].lstrip().startswith("@")
    node = graph.node_at(edit.file, line - 1 if is_statement else line)
    assert node
    while is_statement and (parent := graph.parent(node.id)):
        if _margin(source.lines(node.start_line, node.start_line)) < _margin(written[0]):
            break
        node = parent
    return node


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip())
