"""What a candidate is tried against."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from regraft.asg.graph import Graph
from regraft.asg.patch import Patch, patched
from regraft.asg.schema import Node
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome, TestResult
from regraft.sandbox.session import Sandbox, Trial

# A wrong edit often meets one expected value by chance, and seldom this many.
_BEYOND_CHANCE = 3


@dataclass(frozen=True)
class Ground:
    sandbox: Sandbox
    graph: Graph
    # What earlier operations changed. The graph and the outcome are of the code with these.
    files: dict[str, bytes]
    outcome: Outcome
    # The failing tests to mend, the clearest first.
    targets: tuple[str, ...]
    # The candidates mend a reference that the error itself names, and are no guesses at behaviour.
    follows_error: bool
    deadline: float
    # The candidates are guesses at a definition that the error says is missing.
    defines_a_name: bool = False

    @cached_property
    def results(self) -> dict[str, TestResult]:
        return {result.id: result for result in self.outcome.results}

    @cached_property
    def protected(self) -> Protected:
        return Protected(self.outcome)

    def files_after(self, patch: Patch) -> dict[str, bytes]:
        return {path: source.data for path, source in patched(self.graph.sources, patch).items()}

    def digest(self, files: dict[str, bytes]) -> str:
        """Stands for the whole code, with these files changed too."""
        digest = hashlib.sha256()
        for path, data in sorted((self.files | files).items()):
            digest.update(os.fsencode(path) + b"\0" + data)
        return digest.hexdigest()[:12]

    def try_all(self, trials: Iterable[Trial]) -> list[tuple[TestResult, ...]]:
        return list(self.sandbox.try_each(self.files, self.outcome, trials, deadline=self.deadline))

    def rule_out_chance(self, failing: Iterable[str]) -> bool:
        """Whether these tests want several different values. Either side of a comparison may be the wanted one."""
        failures = (self.results[test].failure for test in failing)
        pairs = [failure.compared for failure in failures if failure and failure.compared]
        return bool(pairs) and all(len(set(side)) >= _BEYOND_CHANCE for side in zip(*pairs, strict=True))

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


def edited_nodes(graph: Graph, patch: Patch) -> list[Node]:
    places = (graph.node_at(edit.file, graph.sources[edit.file].line_of(edit.start)) for edit in patch)
    return sorted({node for node in places if node}, key=lambda node: node.id)
