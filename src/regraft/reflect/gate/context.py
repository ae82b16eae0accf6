"""What a candidate is tried against."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from regraft.asg.diff import changes_between, readable_diff
from regraft.asg.graph import Graph
from regraft.asg.patch import Patch, patched
from regraft.reflect.causes.history.change import Breakage, UserChange
from regraft.reflect.causes.symptoms import Symptom, symptoms
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome, TestResult
from regraft.sandbox.session import Sandbox, Trial


@dataclass(frozen=True)
class TrialContext:
    sandbox: Sandbox
    graph: Graph
    # What earlier operations changed. The graph and the outcome are of the code with these.
    files: dict[str, bytes | None]
    outcome: Outcome
    # The failing tests to mend, the clearest first.
    targets: tuple[str, ...]
    deadline: float
    change: UserChange | None = None
    updates_tests: bool = False
    upgrades: tuple[Upgrade, ...] = ()

    @property
    def breakage(self) -> Breakage | None:
        """The user's change that broke the targets."""
        return self.change.breakage_of(self.targets) if self.change else None

    @cached_property
    def results(self) -> dict[str, TestResult]:
        return {result.id: result for result in self.outcome.results}

    @cached_property
    def protected(self) -> Protected:
        return Protected(self.graph, self.outcome)

    @cached_property
    def symptoms(self) -> list[Symptom]:
        """The broken references behind the failures."""
        return symptoms(self.graph, self.outcome, [self.results[test] for test in self.targets])

    def files_after(self, patch: Patch) -> dict[str, bytes | None]:
        return {path: source.saved for path, source in patched(self.graph.sources, patch).items()}

    def diff(self, patch: Patch) -> str:
        return readable_diff(changes_between(self.graph.sources, patched(self.graph.sources, patch)))

    def digest(self, files: dict[str, bytes | None]) -> str:
        """Stands for the whole code, with these files changed too."""
        digest = hashlib.sha256()
        for path, data in sorted((self.files | files).items()):
            digest.update(os.fsencode(path) + (b"\1" if data is None else b"\0" + data))
        return digest.hexdigest()[:12]

    def try_all(self, trials: Iterable[Trial]) -> list[tuple[TestResult, ...]]:
        return list(self.sandbox.try_each(self.files, self.outcome, trials, deadline=self.deadline))

    def likeness(self, test: str) -> int:
        """Tests named like the failing one are the likeliest to catch a patch that suits it alone."""
        return len(os.path.commonprefix([test, self.targets[0]]))  # noqa: RUF071

    def within(self, seconds: float, tests: Iterable[str]) -> tuple[str, ...]:
        """The first of some tests, as many as have taken about that long."""
        chosen = []
        for test in tests:
            if seconds <= 0:
                break
            chosen.append(test)
            seconds -= max(self.results[test].seconds, 0.002)
        return tuple(chosen)


def passing(results: Sequence[TestResult]) -> tuple[str, ...]:
    return tuple(result.id for result in results if result.status == "passed")
