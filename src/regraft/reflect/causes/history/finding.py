"""Finding the change that broke the failing tests: in uncommitted work first, and then in recent commits."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.reflect.causes.conflicts import blocking_conflicts
from regraft.reflect.causes.history.bisecting import any_passing, newest_passing
from regraft.reflect.causes.history.change import Breakage, Cause, UserChange, node_of
from regraft.reflect.causes.history.narrowing import Difference
from regraft.reflect.causes.history.pieces import Piece
from regraft.reflect.causes.history.replaying import Replay, Replayer
from regraft.reflect.causes.history.repository import STAGED, Checkin, Repository, Unreadable, top_of
from regraft.sandbox.outcome import Outcome, OutOfTime
from regraft.sandbox.session import Files, Sandbox

# Of the time that is left, for the walk through commits, and again for narrowing.
_SHARE, _LONGEST_SECONDS = 0.2, 60
_TEST_SECONDS, _MOST_TESTS = 0.5, 40
_MOST_PIECES = 300


def find_change(
    repo: Path, sandbox: Sandbox, graph: Graph, repaired: Files, outcome: Outcome, tests: Sequence[str], deadline: float
) -> UserChange | None:
    """`tests` are the failing ones, those that say most first. None where there is no history to read."""
    if not (tests and (top := top_of(repo))) or blocking_conflicts(graph, outcome):
        return None
    with suppress(Unreadable), closing(Repository(repo, top)) as repository:
        search = _Search(Replayer(repository, sandbox, graph, repaired, outcome, _some(outcome, tests)), deadline)
        return search.in_uncommitted_work() or search.in_commits() or search.latest_work()
    return None


def _some(outcome: Outcome, tests: Sequence[str]) -> list[str]:
    seconds, chosen, spent = {result.id: result.seconds for result in outcome.failing}, [], 0.0
    for test in tests[:_MOST_TESTS]:
        if spent < _TEST_SECONDS:
            chosen.append(test)
            spent += seconds[test]
    return chosen


class _Search:
    def __init__(self, replayer: Replayer, deadline: float) -> None:
        self._replayer, self._deadline, self._graph = replayer, deadline, replayer.graph
        self._commits = replayer.repository.commits()
        own = (path for path in self._graph.sources if path not in replayer.protected and path not in replayer.repaired)
        self._untracked = replayer.repository.untracked(own)

    def in_uncommitted_work(self) -> UserChange | None:
        replayer, latest = self._replayer, [STAGED, *self._commits[:1]]
        versions: list[tuple[Checkin, Sequence[str]]] = [(checkin, ()) for checkin in latest]
        for checkin, absent in [*versions, (latest[-1], self._untracked)]:
            good = replayer.replay(checkin, self._deadline, absent)
            if good.passed:
                now = replayer.with_tests_of(replayer.repaired, good.files)
                return self._breaking(STAGED, good, now, good.passed, self._untracked)
        return None

    def in_commits(self) -> UserChange | None:
        deadline, found = self._share(), None
        with suppress(OutOfTime, Unreadable):
            commits = self._commits
            while boundary := self._boundary(commits, deadline):
                found = boundary
                # A merge that broke the tests only brought in a commit that did, unless its branch passes them.
                commits = self._replayer.repository.commits(found[0].parents[1]) if found[0].parents[1:] else []
        if not found:
            return None
        bad, good, tests = found
        return self._breaking(bad, good, self._replayer.code_at(bad, good.files), tests)

    def latest_work(self) -> UserChange | None:
        replayer = self._replayer
        for age, checkin in enumerate(self._commits[:2] or [STAGED]):
            difference = Difference(replayer, replayer.code_at(checkin, {}), {}, self._untracked)
            if pieces := difference.pieces(difference.renames) + difference.created or difference.pieces():
                change = UserChange(self._kept(pieces), difference.renames, is_committed=bool(age))
                return self._as_now(change, difference)
        return None

    def _boundary(self, commits: Sequence[Checkin], deadline: float) -> tuple[Checkin, Replay, tuple[str, ...]] | None:
        """The commit at which some tests stopped passing, its parent, and those tests."""

        def replay(age: int) -> Replay:
            return self._replayer.replay(commits[age], deadline)

        if not commits or replay(0).passed or not (age := any_passing(len(commits), lambda at: replay(at).verdict())):
            return None
        test = replay(age).passed[0]
        age = newest_passing(age, lambda at: replay(at).verdict(test))
        broken = tuple(test for test in replay(age).passed if test not in replay(age - 1).passed)
        return commits[age - 1], replay(age), broken

    def _breaking(
        self, bad: Checkin, good: Replay, files: Files, tests: tuple[str, ...], created: Sequence[str] = ()
    ) -> UserChange | None:
        difference = Difference(self._replayer, good.files, files, created)
        pieces, needed = difference.narrowed(tests, self._share())
        if not needed:
            return None
        nodes = [node_of(self._graph, piece) for piece in needed]
        names = [
            piece.owner or (node.qualname if node and node.kind == "variable" else piece.file)
            for piece, node in zip(needed, nodes, strict=True)
        ]
        breakage = Breakage(
            cause=_cause(bad, needed),
            subject=self._replayer.sandbox.masked(bad.subject),
            names=tuple(dict.fromkeys(names)),
            pieces=self._kept(needed),
            nodes=tuple(dict.fromkeys(node.id for node in nodes if node)),
            tests=tests,
            never_passed=tuple(test for test in self._replayer.tests if test not in good.passed),
        )
        places = {(piece.file, piece.owner) for piece in needed}
        nearest_first = sorted(pieces + difference.created, key=lambda piece: (piece.file, piece.owner) not in places)
        change = UserChange(self._kept(nearest_first), difference.renames, bad != STAGED, breakage)
        return self._as_now(change, difference)

    def _as_now(self, change: UserChange, difference: Difference) -> UserChange:
        then = {path: new for path, (_, new) in difference.pairs.items() if path.endswith(".py")}
        change = change.carried({**self._graph.sources, **then}, self._graph.sources)
        if not (change.breakage and change.breakage.pieces):
            return change
        cause = _cause(Checkin(change.breakage.cause.commit), change.breakage.pieces)
        return replace(change, breakage=replace(change.breakage, cause=cause))

    def _kept(self, pieces: Sequence[Piece]) -> tuple[Piece, ...]:
        """A key that the user has moved out of the code stays out of prompts, patches and records."""
        masked = self._replayer.sandbox.masked
        return tuple(
            piece if masked(piece.old) == piece.old else replace(piece, old="", new="", kind="hidden")
            for piece in pieces[:_MOST_PIECES]
        )

    def _share(self) -> float:
        now = time.monotonic()
        return now + min(_SHARE * (self._deadline - now), _LONGEST_SECONDS)


def _cause(checkin: Checkin, pieces: Sequence[Piece]) -> Cause:
    file = pieces[0].file
    return Cause(checkin.id, file, tuple(sorted({line for each in pieces if each.file == file for line in each.lines})))
