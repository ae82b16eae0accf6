"""A project in a sandbox: its faults, and what its tests make of each."""

import random
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from benchmarks.corpus.tree import write
from benchmarks.patches.cache import kept
from benchmarks.patches.projects import Fault, Project
from benchmarks.patches.seeding import spoilings
from regraft.asg.graph import Graph, graph_of
from regraft.asg.patch import Patch, rewritten
from regraft.asg.schema import Node
from regraft.asg.source import Edit, Source
from regraft.asg.surgery.performing import edited_nodes
from regraft.asg.syntax import definition
from regraft.reflect.covering import tests_running
from regraft.reflect.propose.parsing import parsed
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Sandbox, Trial

_SEEDING_TRIES = 12
_SEEDING_TESTS = 60
# A fault that fails more tests than this is too plain, and slow to work with.
_MOST_FAILURES = 40
_TEST_SECONDS = 3


class Lab(ExitStack):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project

    @cached_property
    def sandbox(self) -> Sandbox:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        write(self.project.tree, folder / "repo")
        (folder / "scratch").mkdir()
        python, arguments = self.project.python, self.project.pytest_args
        policy = Policy() if self.project.is_package else Policy(test_seconds=_TEST_SECONDS)
        return self.enter_context(Sandbox(folder / "repo", python, arguments, policy, folder / "scratch"))

    @cached_property
    def graph(self) -> Graph:
        return graph_of(Source(path, data) for path, data in self.project.tree.items() if path.endswith(".py"))

    @cached_property
    def outcome(self) -> Outcome:
        return kept(f"sound/{self.project.name}", Outcome, lambda: self.sandbox.run({}, trace=True))

    def faults(self) -> list[Fault]:
        seeded = kept(f"seeded/{self.project.name}", list[Fault], lambda: list(self._seeded()))
        return [*self.project.faults, *seeded]

    def graph_with(self, fault: Fault) -> Graph:
        return self.graph.updated([Source(fault.file, fault.data)])

    def faulty_nodes(self, fault: Fault) -> list[Node]:
        """As the sound code has them."""
        return edited_nodes(self.graph, patch_to(self.graph.sources[fault.file], fault.data))

    def outcome_with(self, fault: Fault) -> Outcome:
        return kept(f"faulty/{fault.id}", Outcome, partial(self._outcome_with, fault))

    def _outcome_with(self, fault: Fault) -> Outcome:
        """Of the tests that pass on the sound code."""
        sound = self.outcome
        outcome = self.sandbox.run({fault.file: fault.data}, trace=True, known=sound)
        passed = sound.passed
        results = [result for result in outcome.results if result.id in passed or result.kind == "collection"]
        return replace(outcome, results=tuple(results))

    def _seeded(self) -> Iterator[Fault]:
        if not self.project.seeded_kinds:
            return
        chance, by_kind = random.Random(self.project.name), self._spoilings()
        for edits in by_kind.values():
            chance.shuffle(edits)
        pools = {kind: iter(edits) for kind, edits in by_kind.items()}
        for number, kind in enumerate(self.project.seeded_kinds, 1):
            for node, edit in islice(pools.get(kind, ()), _SEEDING_TRIES):
                source = self.graph.sources[edit.file].edited([edit])
                if parsed(source.code.decode()) and self._is_noticed(node, source):
                    yield Fault(f"{self.project.name}-{kind}-{number}", kind, source.path, source.data)
                    break

    def _spoilings(self) -> dict[str, list[tuple[Node, Edit]]]:
        protected, ran = Protected(self.graph, self.outcome), dict[str, set[int]]()
        for lines in self.outcome.trace.lines.values():
            for file in lines:
                ran.setdefault(file, set()).update(lines[file])
        found: dict[str, list[tuple[Node, Edit]]] = {}
        for node in self.graph.nodes:
            if node.kind != "function" or node.file in protected or node.file not in ran:
                continue
            source = self.graph.sources[node.file]
            for kind, edit in spoilings(source, definition(source, node)):
                if not ran[node.file].isdisjoint(range(source.line_of(edit.start), source.line_of(edit.start) + 3)):
                    found.setdefault(kind, []).append((node, edit))
        return found

    def _is_noticed(self, node: Node, source: Source) -> bool:
        passed = self.outcome.passed
        tests = [test for test in tests_running(self.outcome, [node]) if test in passed][:_SEEDING_TESTS]
        if not tests:
            return False
        (results,) = self.sandbox.try_each({}, self.outcome, [Trial({source.path: source.data}, (), tuple(tests))])
        failing = [result for result in results if result.failing]
        stops_import = any(not result.seconds or result.status != "failed" for result in failing)
        return 0 < len(failing) <= _MOST_FAILURES and not stops_import


def patch_to(source: Source, data: bytes) -> Patch:
    return rewritten(source, Source(source.path, data).code)
