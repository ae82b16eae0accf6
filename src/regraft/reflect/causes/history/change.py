"""What the user changed, and what that broke."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.asg.patch import source_at
from regraft.asg.schema import Node
from regraft.asg.source import Source
from regraft.reflect.causes.history.pieces import Piece, carried
from regraft.reflect.causes.history.renames import Rename

_MOST_NAMED = 3


class Cause(Struct, frozen=True):
    """The change that broke the tests."""

    # None for work that is not committed.
    commit: str | None
    file: str
    # As the file is now, unless those lines have changed again since.
    lines: tuple[int, ...]


class Breakage(Struct, frozen=True):
    cause: Cause
    subject: str
    # What it changed, for the user.
    names: tuple[str, ...]
    # The fewest that must be taken back, less those that have changed again since.
    pieces: tuple[Piece, ...]
    # The nodes that it changed.
    nodes: tuple[str, ...]
    # Failing tests that passed before it, and those that failed then too.
    tests: tuple[str, ...]
    never_passed: tuple[str, ...]

    @property
    def what(self) -> str:
        more = len(self.names) - _MOST_NAMED
        return ", ".join(f"`{name}`" for name in self.names[:_MOST_NAMED]) + f" and {more} more" * (more > 0)

    @property
    def test(self) -> str:
        return f"`{self.tests[0].partition('[')[0].rpartition('::')[2]}`"

    @property
    def sentence(self) -> str:
        cause = self.cause
        place = f" ({cause.file}:{cause.lines[0]})" if cause.lines else ""
        tests = self.test + " and other tests" * (len({test.partition("[")[0] for test in self.tests}) > 1)
        if cause.commit is None:
            return f"Your uncommitted change to {self.what}{place} broke {tests}."
        return f'Commit {cause.commit[:7]}, "{self.subject[:100]}", broke {tests} by its change to {self.what}{place}.'


class UserChange(Struct, frozen=True):
    """The change that broke some tests. Where no earlier version passes them, the latest work."""

    pieces: tuple[Piece, ...]
    renames: tuple[Rename, ...]
    is_committed: bool
    breakage: Breakage | None = None

    def breakage_of(self, tests: Iterable[str]) -> Breakage | None:
        return self.breakage if self.breakage and not set(tests).isdisjoint(self.breakage.tests) else None

    def carried(self, then: Mapping[str, Source], now: Mapping[str, Source]) -> "UserChange":
        """From one version of the code to a later one."""

        def moved(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
            found = (carried(piece, source_at(then, piece.file), source_at(now, piece.file)) for piece in pieces)
            return tuple(filter(None, found))

        breakage = self.breakage and replace(self.breakage, pieces=moved(self.breakage.pieces))
        return replace(self, pieces=moved(self.pieces), breakage=breakage)


def node_of(graph: Graph, piece: Piece) -> Node | None:
    """The node that a piece changed, or that has lost it."""
    if piece.file not in graph.sources:
        return None
    node = graph.module_of(piece.file)
    for name in piece.owner.split("."):
        node = next((child for child in graph.children(node.id) if child.name == name), node)
    if node.kind == "function" or not (piece.kind == "lines" and piece.new):
        return node
    inner = graph.node_at(piece.file, piece.last)
    return inner if inner and inner.kind == "variable" and inner.name in piece.new else node
