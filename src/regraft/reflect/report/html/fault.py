"""The part of the graph that a run was about: failing tests, suspects, what the patch did, and their neighbours."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from regraft.asg.patch import files_of
from regraft.asg.schema import MODULE_QUALNAME, Edge
from regraft.reflect.engine.state import Offer, State
from regraft.reflect.gate.verdict import Repair
from regraft.reflect.report.html.patched_graph import USES, PatchedGraph
from regraft.reflect.report.html.picture import Picture, Shape, add_far_ends, add_packages, arrows, mark_of
from regraft.reflect.report.html.seen_graph import SeenGraph
from regraft.reflect.report.html.suspects import RankedSuspect, SuspectList
from regraft.reflect.report.html.wording import patch_name

_MOST_TESTS = 4
_MOST_NEIGHBOURS = 8
_MOST_MOVED_EDGES = 12


def fault_picture(state: State, seen: SeenGraph, offer: Offer | None, lists: Sequence[SuspectList]) -> Picture:
    drawing = _Drawing(PatchedGraph(seen.graph, offer.changes if offer else ()))
    if offer:
        drawing.add_surgery(state.versions[offer.version].repairs, patch_name(offer))
    # Later versions ran with a change in place, so their values say nothing of the user's code.
    values = {each.suspect.node: each.values for each in state.plan if each.version == 0 and each.values}
    for ranked in sorted((ranked for each in lists for ranked in each.suspects), key=lambda ranked: ranked.rank):
        drawing.add_suspect(ranked, values.get(ranked.suspect.node, ""))
    if state.versions:
        drawing.add_failures(state.versions[0].failures)
    picture = drawing.picture()
    picture.is_whole = seen.is_whole
    return picture


class _Drawing:
    def __init__(self, patched: PatchedGraph) -> None:
        self._patched, self._graph = patched, patched.before
        self._by_place = {(node.file, node.qualname): node.id for node in self._graph.nodes}
        self._shapes: dict[str, Shape] = {}
        self._moved = patched.moved_edges()

    def _add(self, id: str) -> Shape | None:
        """None for a node whose file is not at hand."""
        if id not in self._shapes and (shape := self._patched.shape(id)):
            self._shapes[id] = shape
        return self._shapes.get(id)

    def add_surgery(self, repairs: Sequence[Repair], patch: str) -> None:
        for id, surgery in self._patched.surgery.items():
            if shape := self._add(id):
                shape.notes.append((f"{surgery.capitalize()} by {patch}", _summary(shape, repairs)))
        for edge, _ in self._moved[:_MOST_MOVED_EDGES]:
            self._add(edge.source)
            self._add(edge.target)

    def add_suspect(self, ranked: RankedSuspect, values: str) -> None:
        suspect = ranked.suspect
        # In a graph of only the patch's files, a module may go by another name.
        shape = self._add(suspect.node) or self._add(self._by_place.get((suspect.file, suspect.qualname), ""))
        if not shape or shape.rank:
            return
        shape.rank, shape.likelihood = ranked.rank, ranked.likelihood
        shape.marked_lines = suspect.lines[:1]
        shape.notes.append((f"Suspect {ranked.rank}: {ranked.likelihood}", suspect.why))
        if values:
            shape.notes.append(("In the failing test", suspect.qualname + values))

    def add_failures(self, failures: Mapping[str, str]) -> None:
        notes: dict[str, tuple[str, str]] = {}
        for test, failure in failures.items():
            file, *names = test.partition("[")[0].split("::")
            if id := self._by_place.get((file, ".".join(names) or MODULE_QUALNAME)):
                notes.setdefault(id, (f"Failed: {test.rpartition('::')[2]}", failure))
        for id in list(notes)[:_MOST_TESTS]:
            self._add(id)
        for id in notes.keys() & self._shapes.keys():
            self._shapes[id].failing = True
            self._shapes[id].notes.append(notes[id])

    def picture(self) -> Picture:
        first = min(self._shapes.values(), key=_interest, default=None)
        for id in self._neighbours()[:_MOST_NEIGHBOURS]:
            self._add(id)
        opening = list(self._shapes)
        pending = list(self._shapes.values())
        for shape in pending:
            if shape.parent not in self._shapes and (holder := self._add(shape.parent)):
                pending.append(holder)
        cut = {edge for edge, mark in self._moved if mark == "removed"}
        marked: list[tuple[Edge, str]] = list(self._moved)
        for edge in self._graph.edges:
            if edge.source in self._shapes and Edge(edge.source, edge.target, edge.kind) not in cut:
                marked.append((edge, mark_of(edge)))
        add_far_ends(self._shapes, self._graph.edges)
        texts = {shape.text: self._patched.text(shape) for shape in self._shapes.values() if shape.file}
        add_packages(self._shapes)
        edges = arrows(self._shapes, marked)
        return Picture(list(self._shapes.values()), edges, texts, opening, first.id if first else None)

    def _neighbours(self) -> list[str]:
        """Those that join several of the nodes that are shown, or touch a first suspect. The best joined come first."""
        joined: dict[str, set[str]] = defaultdict(set)
        for near in self._shapes:
            ends = [edge.target for edge in self._graph.edges_from(near, *USES)]
            ends += [edge.source for edge in self._graph.edges_to(near, *USES)]
            for node in map(self._graph.node, ends):
                if node.id not in self._shapes and node.kind in ("function", "variable") and not node.test:
                    joined[node.id].add(near)
        weights = {}
        for id, shown in joined.items():
            weights[id] = len(shown) + sum(self._shapes[near].rank == 1 for near in shown)
        return sorted((id for id in weights if weights[id] > 1), key=lambda id: -weights[id])


def _summary(shape: Shape, repairs: Sequence[Repair]) -> str:
    """Of the repairs that name the node, or else of the only one that edits its file."""
    in_file = [repair for repair in repairs if shape.file in files_of(repair.patch)]
    naming = [repair for repair in in_file if any(effect.node == shape.id for effect in repair.effects)]
    return "\n".join(repair.summary for repair in (in_file if len(in_file) == 1 else naming))


def _interest(shape: Shape) -> tuple[bool, bool, int]:
    """Lowest for the node that the page opens at."""
    return not shape.surgery, not shape.rank, shape.rank
