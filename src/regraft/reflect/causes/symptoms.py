"""What a failure says is broken in the structure of the code."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from regraft.asg.graph import Graph
from regraft.asg.schema import Node, Reference
from regraft.asg.surgery.imports import bindings
from regraft.asg.surgery.layout import last_line
from regraft.asg.surgery.uses import uses
from regraft.asg.syntax import ancestors, text
from regraft.reflect.causes import errors
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Failure, Frame, Outcome, TestResult

_EXPECTING = re.compile(r"except\b[^:]*\b(NameError|ImportError|ModuleNotFoundError|AttributeError)\b")


@dataclass(frozen=True)
class Symptom:
    kind: errors.SymptomKind
    # What is missing. For a syntax error, the interpreter's message.
    name: str
    # Where it was looked up: a module's path, or a class or function as the error calls it.
    owner: str = ""
    # The frames in the graph's files, innermost last.
    frames: tuple[Frame, ...] = ()


def symptoms(graph: Graph, outcome: Outcome, failing: Sequence[TestResult]) -> list[Symptom]:
    """What the errors name, and then the dangling references that the failing tests ran into unseen."""
    named = [one for result in failing[:3] for failure in errors.chained(result) for one in _read(graph, failure)]
    unseen = [_of_reference(graph, reference) for reference in _dangling_that_ran(graph, outcome, failing)]
    distinct: dict[tuple[str, str, str], Symptom] = {}
    for symptom in named + unseen:
        distinct.setdefault((symptom.kind, symptom.name, symptom.owner), symptom)
    return list(distinct.values())


def module_node(graph: Graph, path: str) -> Node | None:
    """The repo's module of that path, if it has a file."""
    node = graph.node(path) if path in graph else None
    return node if node and node.kind == "module" and node.file in graph.sources else None


def _read(graph: Graph, failure: Failure) -> Iterator[Symptom]:
    frames = tuple(frame for frame in failure.frames if frame.in_repo and frame.file in graph.sources)
    if failure.error in errors.SYNTAX_ERRORS and frames and frames[-1] == failure.frames[-1]:
        yield Symptom("syntax", failure.message, frames=frames)
    if frames and errors.is_bad_relative_import(failure):
        yield from _imported_at(graph, frames)
    for kind, name, owner in errors.absences(failure):
        if kind == "name":
            yield from _unbound(graph, name, frames)
        else:
            yield Symptom(kind, name, owner, frames)


def _imported_at(graph: Graph, frames: tuple[Frame, ...]) -> Iterator[Symptom]:
    for found in bindings(graph, graph.sources[frames[-1].file]):
        if found.line <= frames[-1].line <= last_line(found.statement):
            yield Symptom("module", found.imported.module, frames=frames)


def _unbound(graph: Graph, name: str, frames: tuple[Frame, ...]) -> list[Symptom]:
    """A NameError does not name its module, and a quoted one has no frame there."""
    if frames and (uses(graph.sources[frames[-1].file], name) or name in frames[-1].code.split("'")[0]):
        return [Symptom("name", name, graph.module_of(frames[-1].file).id, frames)]
    return [_of_reference(graph, one) for one in graph.dangling if one.kind == "name" and one.name == name]


def _dangling_that_ran(graph: Graph, outcome: Outcome, failing: Sequence[TestResult]) -> list[Reference]:
    protected = Protected(graph, outcome)
    ran = [outcome.trace.lines.get(result.id, {}) for result in failing[:3]]
    editable = (one for one in graph.dangling if one.file not in protected)
    return [
        one
        for one in editable
        if any(one.line in lines.get(one.file, ()) for lines in ran) and not _is_expected(graph, one)
    ]


def _is_expected(graph: Graph, reference: Reference) -> bool:
    """Whether the code is written to do without it, as in `try: unicode` with `except NameError`."""
    root = graph.sources[reference.file].tree.root_node
    found = root.descendant_for_byte_range(reference.start_byte, reference.end_byte) or root
    handlers = (part for up in ancestors(found) if up.type == "try_statement" for part in up.children)
    return any(part.start_byte > reference.start_byte and _EXPECTING.match(text(part)) for part in handlers)


def _of_reference(graph: Graph, reference: Reference) -> Symptom:
    frames = (Frame(reference.file, reference.line, "", in_repo=True),)
    owner = graph.node(reference.owner) if reference.owner and reference.owner in graph else None
    if reference.kind == "module":
        return next(_imported_at(graph, frames), Symptom("module", reference.name, frames=frames))
    if reference.kind == "name" or owner is None:
        return Symptom("name", reference.name, graph.module_of(reference.file).id, frames)
    if owner.kind == "module":
        return Symptom("export", reference.name, owner.id, frames)
    return Symptom("keyword" if reference.kind == "keyword" else "member", reference.name, owner.qualname, frames)
