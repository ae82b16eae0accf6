"""The graph of the code that a run saw, whatever has become of the repo since."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from regraft.asg.diff import FileChange
from regraft.asg.graph import Graph, graph_of
from regraft.asg.source import Source
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import State
from regraft.reflect.engine.store import Store


class SeenGraph(Struct, frozen=True):
    graph: Graph
    # False if it has only the files of the patch.
    is_whole: bool = True


def seen_graph(state: State, store: Store, changes: Sequence[FileChange]) -> SeenGraph:
    if not state.versions:
        return SeenGraph(graph_of(()))
    if sources := store.sources(state.fingerprint):
        return SeenGraph(sources.graph())
    # A run of format 1 kept no sources.
    repo = Path(state.repo)
    if repo.is_dir():
        with Resources(repo, replace(state.settings, model="none"), store, print) as today:
            if today.fingerprint == state.fingerprint:
                return SeenGraph(today.graph())
    return SeenGraph(graph_of(Source.of(change.path, change.before) for change in changes), is_whole=False)
