"""What a failure says is broken in the structure of the code."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from regraft.asg.graph import Graph
from regraft.asg.schema import Node, Reference
from regraft.asg.surgery.imports import bindings
from regraft.asg.surgery.layout import ancestors, last_line
from regraft.asg.surgery.uses import uses
from regraft.asg.syntax import text
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Failure, Frame, Outcome, TestResult

Kind = Literal["syntax", "cycle", "module", "name", "export", "member", "keyword"]
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
# Looked for in any message, since a test runner may only quote the error, in a repr that escapes the quotes.
_WORDINGS: tuple[tuple[Kind, str], ...] = (
    ("cycle", r"partially initialized module '(?P<owner>[\w.]+)'"),
    ("cycle", r"cannot access submodule '(?P<name>\w+)' of module '(?P<owner>[\w.]+)'"),
    ("export", r"cannot import name '(?P<name>\w+)' from (?:partially initialized module )?'(?P<owner>[\w.]+)'"),
    ("export", r"module '(?P<owner>[\w.]+)' (?:from '[^']*' )?has no attribute '(?P<name>\w+)'"),
    ("module", r"No module named '(?P<name>[\w.]+)'"),
    ("name", r"name '(?P<name>\w+)' is not defined"),
    ("name", r"(?:local|free) variable '(?P<name>\w+)' (?:referenced before|where it is not associated)"),
    ("member", r"'(?P<owner>[\w.]+)' object has no attribute '(?P<name>\w+)'"),
    ("member", r"type object '(?P<owner>[\w.]+)' has no attribute '(?P<name>\w+)'"),
    ("keyword", r"\b(?P<owner>[\w.<>]{1,200})\(\) got an unexpected keyword argument '(?P<name>\w+)'"),
)
_EXPECTING = re.compile(r"except\b[^:]*\b(NameError|ImportError|ModuleNotFoundError|AttributeError)\b")


@dataclass(frozen=True)
class Symptom:
    kind: Kind
    # What is missing. For a syntax error, the interpreter's message.
    name: str
    # Where it was looked up: a module's path, or a class or function as the error calls it.
    owner: str = ""
    # The frames in the graph's files, innermost last.
    frames: tuple[Frame, ...] = ()


def symptoms(graph: Graph, outcome: Outcome, failing: Sequence[TestResult]) -> list[Symptom]:
    """What the errors name, and then the dangling references that the failing tests ran into unseen."""
    named = [one for result in failing[:3] for failure in causes(result) for one in _read(graph, failure)]
    unseen = [_of_reference(graph, reference) for reference in _dangling_that_ran(graph, outcome, failing)]
    distinct: dict[tuple[str, str, str], Symptom] = {}
    for symptom in named + unseen:
        distinct.setdefault((symptom.kind, symptom.name, symptom.owner), symptom)
    return list(distinct.values())


def causes(result: TestResult) -> Iterator[Failure]:
    """The failure, then what was being handled when it was raised, and so on."""
    failure = result.failure
    while failure:
        yield failure
        failure = failure.cause


def module_node(graph: Graph, path: str) -> Node | None:
    """The repo's module of that path, if it has a file."""
    node = graph.node(path) if path in graph else None
    return node if node and node.kind == "module" and node.file in graph.sources else None


def _read(graph: Graph, failure: Failure) -> Iterator[Symptom]:
    frames = tuple(frame for frame in failure.frames if frame.in_repo and frame.file in graph.sources)
    if failure.error in _SYNTAX_ERRORS and frames and frames[-1] == failure.frames[-1]:
        yield Symptom("syntax", failure.message, frames=frames)
    if frames and failure.message.startswith("attempted relative import"):
        yield from _imported_at(graph, frames)
    if frames and failure.error == "AttributeError" and failure.message.isidentifier():
        # An enum names nothing but the member.
        yield Symptom("member", failure.message, frames=frames)
    message = failure.message.replace("\\'", "'")
    for kind, wording in _WORDINGS:
        if match := re.search(wording, message):
            name, owner = match.groupdict().get("name", ""), match.groupdict().get("owner", "")
            yield from _unbound(graph, name, frames) if kind == "name" else [Symptom(kind, name, owner, frames)]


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
