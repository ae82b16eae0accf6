"""The part of the graph that a run was about: failing tests, suspects, what the patch did, and their neighbours."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from regraft.asg.diff import FileChange
from regraft.asg.graph import Graph, build_graph, graph_of
from regraft.asg.schema import Edge, EdgeKind
from regraft.asg.source import Source
from regraft.asg.surgery.specs import EffectKind
from regraft.reflect.engine.state import State
from regraft.reflect.gate.verdict import Repair
from regraft.reflect.report.html.picture import Picture, Shape, Surgery, add_ancestors, arrows, mark_of, shape_of
from regraft.reflect.report.result import Result
from regraft.reflect.report.text import counted

_MOST_TESTS = 4
_MOST_NEIGHBOURS = 12
_USES: tuple[EdgeKind, ...] = ("calls", "reads", "inherits", "imports")
# Put before a path, for the file as it is with the patch.
_AFTER = "after:"
_SURGERY: dict[EffectKind, Surgery] = {"add": "added", "create": "added", "prune": "removed", "delete": "removed"}


def fault_picture(state: State, result: Result) -> Picture:
    offer = state.ending and (state.ending.offer or state.ending.doubted)
    changes = offer.changes if offer else ()
    repo = Path(state.repo)
    before = (build_graph(repo) if repo.is_dir() else graph_of(())).updated(
        Source.of(c.path, c.before) for c in changes
    )
    after = before.updated(Source.of(change.path, change.after) for change in changes) if changes else before
    drawing = _Drawing(before, after)
    drawing.add_suspects(result)
    drawing.add_surgery(state.versions[offer.version].repairs if offer else (), changes)
    drawing.add_failures(state.versions[0].failures if state.versions else {})
    return drawing.picture()


class _Drawing:
    def __init__(self, before: Graph, after: Graph) -> None:
        self._before, self._after = before, after
        self._shapes: dict[str, Shape] = {}
        self._moved: list[tuple[Edge, str]] = []

    def _shape(self, id: str) -> Shape:
        if id not in self._shapes:
            graph = (
                self._before
                if id in self._before and (self._before.node(id).file or id not in self._after)
                else self._after
            )
            # The repo may have changed or gone since the run.
            shape = self._shapes[id] = shape_of(graph, graph.node(id)) if id in graph else Shape(id, "function", id)
            if graph is not self._before and shape.file:
                shape.text = _AFTER + shape.file
        return self._shapes[id]

    def add_suspects(self, result: Result) -> None:
        for suspect in result.suspects:
            shape = self._shape(suspect.node)
            shape.score, shape.marked_lines = suspect.score, suspect.lines[:3]
            shape.notes.append((f"Suspect, {suspect.score:.0%}", suspect.why))
        for hypothesis in (hypothesis for hypothesis in result.plan if hypothesis.tried or hypothesis.values):
            notes = self._shape(hypothesis.node).notes
            if hypothesis.values and ("Values seen", hypothesis.values) not in notes:
                notes.append(("Values seen", hypothesis.values))
            notes.append(
                (
                    f"Tried by {hypothesis.proposer}: {hypothesis.status}",
                    hypothesis.note or counted(hypothesis.tried, "candidate"),
                )
            )

    def add_surgery(self, repairs: Sequence[Repair], changes: Sequence[FileChange]) -> None:
        for repair in repairs:
            for effect in repair.effects:
                shape = self._shape(effect.node)
                shape.surgery = shape.surgery or _SURGERY.get(effect.kind, "changed")
                shape.notes.insert(0, (f"Surgery: {effect.kind}", repair.summary))
        files = {change.path for change in changes}
        old, new = (_uses_in(graph, files) for graph in (self._before, self._after))
        self._moved = [(edge, "removed") for key, edge in old.items() if key not in new]
        self._moved += [(edge, "added") for key, edge in new.items() if key not in old]
        # A file that did not parse had few edges, and the others are not the patch's doing.
        self._moved = [] if files & self._before.problems.keys() else self._moved
        for edge, _ in self._moved[:_MOST_NEIGHBOURS]:
            self._shape(edge.source)
            self._shape(edge.target)

    def add_failures(self, failures: dict[str, str]) -> None:
        by_place = {(node.file, node.qualname): node.id for node in self._before.nodes}
        tests: dict[str, tuple[str, str]] = {}
        for test, failure in failures.items():
            file, *names = test.partition("[")[0].split("::")
            if id := by_place.get((file, ".".join(names) or "<module>")):
                tests.setdefault(id, (f"Failed: {test.rpartition('::')[2]}", failure))
        for id, note in list(tests.items())[:_MOST_TESTS]:
            shape = self._shape(id)
            shape.failing = True
            shape.notes.append(note)

    def picture(self) -> Picture:
        first = max(self._shapes.values(), key=lambda shape: (bool(shape.surgery), shape.score), default=None)
        for id in self._neighbours()[:_MOST_NEIGHBOURS]:
            self._shape(id)
        opening = list(self._shapes)
        add_ancestors(self._before, self._shapes)
        removed = {(edge.source, edge.target, edge.kind) for edge, mark in self._moved if mark == "removed"}
        kept = (edge for edge in self._uses(opening) if (edge.source, edge.target, edge.kind) not in removed)
        edges = arrows(self._shapes, [*((edge, mark_of(edge)) for edge in kept), *self._moved])
        texts = {
            shape.text: (self._after if shape.text != shape.file else self._before).sources[shape.file].code.decode()
            for shape in self._shapes.values()
            if shape.file
        }
        return Picture(list(self._shapes.values()), edges, texts, opening, first.id if first else None)

    def _uses(self, ids: Iterable[str]) -> Iterator[Edge]:
        for id in ids:
            yield from self._before.edges_from(id, *_USES)
            yield from self._before.edges_to(id, *_USES)

    def _neighbours(self) -> list[str]:
        """Those that join most of what is shown come first."""
        joined: dict[str, set[str]] = {}
        for edge in self._uses(self._shapes):
            for near, far in ((edge.source, edge.target), (edge.target, edge.source)):
                node = self._before.node(far)
                if far not in self._shapes and node.kind in ("function", "variable") and not node.test:
                    joined.setdefault(far, set()).add(near)

        def weight(id: str) -> float:
            return len(joined[id]) + sum(self._shapes[near].score for near in joined[id])

        return sorted((id for id in joined if weight(id) > 1.1), key=weight, reverse=True)


def _uses_in(graph: Graph, files: set[str]) -> dict[tuple[str, str, str], Edge]:
    edges = (edge for edge in graph.edges if edge.kind in _USES and graph.node(edge.source).file in files)
    return {(edge.source, edge.target, edge.kind): edge for edge in edges if not edge.target.startswith("builtins.")}
