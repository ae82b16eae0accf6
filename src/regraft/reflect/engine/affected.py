"""What the user's changes since a commit reach."""

from contextlib import closing
from pathlib import Path

from msgspec import Struct

from regraft.asg.graph import Graph, graph_of
from regraft.asg.schema import Node
from regraft.asg.source import Source
from regraft.errors import RegraftError
from regraft.reflect.causes.history.repository import Repository, Unreadable, top_of
from regraft.reflect.causes.reach import Reach, changed_nodes, nodes_lost
from regraft.reflect.engine.home import repo_graph
from regraft.sandbox.snapshot import TEST_CONFIGURATION


class Affected(Struct, frozen=True):
    # The ids of the nodes that were changed, added or removed, and of all that these reach, the nearest first.
    changed: tuple[str, ...]
    nodes: tuple[str, ...]
    # For pytest, from the repo's top folder.
    tests: tuple[str, ...]
    # Changed files that are not Python, and that no code names.
    unfollowed: tuple[str, ...]


def find_affected(repo: Path, since: str) -> Affected:
    now = repo_graph(repo)
    earlier = _earlier_files(repo, since, now)
    code = {path: data for path, data in earlier.items() if path in now.sources or _is_deleted(repo, path)}
    old_sources = [Source.of(path, data) for path, data in code.items()]
    old_files = graph_of(old_sources)
    changed, gone = changed_nodes(now, old_files, code), nodes_lost(old_files, now)
    readers = {path: _readers(now, path) for path in sorted(earlier.keys() - code.keys())}
    # What used a node that has gone is known only to the old graph.
    then = now.updated(old_sources) if gone else now
    removed = [node for node in then.nodes if (node.file, node.qualname) in gone] if gone else []
    bereft = [now.node(node.id) for node in Reach(then, removed).nodes if node.id in now]
    reach = Reach(now, [*changed, *bereft, *(node for nodes in readers.values() for node in nodes)])
    return Affected(
        changed=tuple(dict.fromkeys(node.id for node in (*changed, *removed))),
        nodes=tuple(node.id for node in reach.nodes),
        tests=tuple(_outermost(reach.tests())),
        unfollowed=tuple(path for path in readers if not readers[path]),
    )


def _earlier_files(repo: Path, since: str, graph: Graph) -> dict[str, bytes | None]:
    if not (top := top_of(repo)):
        raise RegraftError(f"{repo} is in no git repository, so there is no earlier version to compare with.")
    try:
        with closing(Repository(repo, top)) as repository:
            files = repository.files(repository.commit_named(since))
            return dict.fromkeys(repository.untracked(graph.sources)) | files
    except Unreadable:
        raise RegraftError(f"git has no commit {since!r} here, or its files cannot be read.") from None


def _is_deleted(repo: Path, path: str) -> bool:
    return path.endswith(".py") and not (repo / path).exists()


def _readers(graph: Graph, path: str) -> list[Node]:
    if path in TEST_CONFIGURATION:
        return [node for node in graph.nodes if node.kind == "module" and node.test]
    name, found = path.rpartition("/")[2].encode(errors="replace"), []
    for file, source in graph.sources.items():
        lines = enumerate(source.code.split(b"\n"), 1) if name in source.code else ()
        found += [node for number, line in lines if name in line and (node := graph.node_at(file, number))]
    return found


def _outermost(tests: list[str]) -> list[str]:
    listed = set(tests)
    return [
        test for test in tests if listed.isdisjoint(test.rsplit("::", up)[0] for up in range(1, test.count("::") + 1))
    ]
