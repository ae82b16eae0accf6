"""The candidates that pass a fault's tests, at each strength of the suite."""

import dataclasses
import random
import time
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from benchmarks.patches.lab import Lab, patch_to
from benchmarks.patches.projects import Fault
from benchmarks.patches.seeding import spoilings
from benchmarks.patches.thinning import suites, thinned
from regraft.asg.patch import Patch, patched
from regraft.asg.syntax import definition
from regraft.reflect.covering import tests_running
from regraft.reflect.engine.plan import PROPOSERS, situation
from regraft.reflect.gate.ground import edited_nodes
from regraft.reflect.gate.screening import MOST_PASSING
from regraft.reflect.locate.ranking import locate
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Candidate, Situation
from regraft.reflect.propose.parsing import parsed
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Call
from regraft.sandbox.session import Trial

# As `rewrite` gives any answer.
ANSWER_SUPPORT = 0.5
_FLAWS = 4
_ANSWER_SECONDS = 120
_ANSWER_TOKENS = 8000


class Round(Struct, frozen=True):
    """One proposer's turn at one suspect."""

    proposer: str
    suspect: Suspect
    tried: int
    # Those that pass the suite, each with its place among the tried, from 1.
    passing: tuple[tuple[int, Candidate], ...]


class Harvest(Struct, frozen=True):
    """Of one suite."""

    tests: tuple[str, ...]
    targets: tuple[str, ...]
    rounds: tuple[Round, ...]


class Harvester:
    def __init__(self, lab: Lab, fault: Fault) -> None:
        self.lab, self.fault = lab, fault
        self.graph, self.outcome = lab.graph_with(fault), lab.outcome_with(fault)
        self.files = {fault.file: fault.data}
        self._protected = Protected(self.graph, self.outcome)
        self._first_failures: dict[Patch, int] = {}
        self._calls: dict[tuple[str, str], tuple[Call, ...]] = {}

    @cached_property
    def suites(self) -> list[tuple[str, ...]]:
        """There are none for a fault that no test notices, or that stops an import."""
        failing = self.outcome.failing
        if not failing or any(result.kind == "collection" for result in failing):
            return []
        near = tests_running(self.lab.outcome, self.lab.faulty_nodes(self.fault))
        return suites(self.outcome, near if self.lab.project.is_package else self.lab.outcome.passed, self.fault.id)

    def without_model(self) -> list[Harvest]:
        harvests = []
        for tests, group in self._located:
            rounds = []
            for proposer, terms in PROPOSERS.items():
                for suspect in group.suspects[: terms.suspects] if terms.without_model else ():
                    facts = self._situation(tests, group, suspect, terms.needs_values)
                    rounds.append(self._round(tests, proposer, suspect, terms.without_model(facts)))
            harvests.append(Harvest(tests, group.tests, (*rounds, *self._known_answers(tests, group))))
        return harvests

    def with_model(self, model: Model) -> list[Harvest]:
        """The model is slow, so its answers about the first suspect of a thin suite serve every strength."""
        if not self._located:
            return []
        tests, group = self._located[:2][-1]
        facts = self._situation(tests, group, group.suspects[0], needs_values=True)
        answers = {}
        for proposer in ("branch",) if self.lab.project.is_package else ("branch", "rewrite"):
            attempt = Attempt((), 0, time.monotonic() + _ANSWER_SECONDS, _ANSWER_TOKENS)
            answers[proposer] = PROPOSERS[proposer].asks_model(facts, model, attempt).candidates
        harvests = []
        for tests, group in self._located:
            same = [suspect for suspect in group.suspects[:5] if suspect.node == facts.suspect.node]
            rounds = [self._round(tests, name, suspect, answers[name]) for name in answers for suspect in same]
            harvests.append(Harvest(tests, group.tests, tuple(rounds)))
        return harvests

    def passes(self, patch: Patch, tests: Sequence[str]) -> bool:
        """The suites are nested, so the place of the first failure answers for them all."""
        if patch not in self._first_failures:
            self._first_failures[patch] = self._first_failure(patch)
        return self._first_failures[patch] >= len(tests)

    @cached_property
    def _located(self) -> list[tuple[tuple[str, ...], FailureGroup]]:
        groups = [(tests, locate(self.graph, thinned(self.outcome, tests))[0]) for tests in self.suites]
        return [(tests, group) for tests, group in groups if group.suspects]

    def _situation(self, tests: Sequence[str], group: FailureGroup, suspect: Suspect, needs_values: bool) -> Situation:
        facts = situation(self.graph, thinned(self.outcome, tests), group.tests, suspect, "")
        node, key = facts.node, (group.tests[0], suspect.node)
        if needs_values and node.kind == "function" and key not in self._calls:
            place = node.file, node.start_line, node.end_line
            self._calls[key] = self.lab.sandbox.watch(self.files, group.tests[0], *place, known=self.outcome)
        return dataclasses.replace(facts, calls=self._calls.get(key, ()) if needs_values else ())

    def _round(self, tests: Sequence[str], proposer: str, suspect: Suspect, candidates: Sequence[Candidate]) -> Round:
        passing: list[tuple[int, Candidate]] = []
        tried = 0
        for tried, candidate in enumerate(candidates, 1):
            if self.passes(candidate.patch, tests):
                passing.append((tried, candidate))
            if len(passing) == MOST_PASSING:
                break
        return Round(proposer, suspect, tried, tuple(passing))

    def _first_failure(self, patch: Patch) -> int:
        whole = self.suites[-1]
        try:
            files = {path: source.data for path, source in patched(self.graph.sources, patch).items()}
        except ValueError:
            return 0
        if any(path in self._protected for path in files) or self._first_to_fail(files, whole[:1]):
            return 0
        nodes = edited_nodes(self.graph, patch)
        reached = {result.id for result in self.outcome.failing}.union(tests_running(self.outcome, nodes))
        everywhere = any(node.kind != "function" for node in nodes)
        failed = self._first_to_fail(files, tuple(test for test in whole if everywhere or test in reached))
        return whole.index(failed) if failed else len(whole)

    def _first_to_fail(self, files: dict[str, bytes], tests: tuple[str, ...]) -> str:
        """A test that fails in this order on the sound code too says nothing."""
        while tests:
            (results,) = self.lab.sandbox.try_each(self.files, self.outcome, [Trial(files, tests)])
            if results[-1].status == "passed":
                break
            if results[-1].id not in self._fragile:
                return results[-1].id
            tests = tests[len(results) :]
        return ""

    @cached_property
    def _fragile(self) -> set[str]:
        sound = {self.fault.file: self.lab.project.tree[self.fault.file]}
        (results,) = self.lab.sandbox.try_each(self.files, self.outcome, [Trial(sound, (), self.suites[-1])])
        return {result.id for result in results if result.status != "passed"}

    def _known_answers(self, tests: Sequence[str], group: FailureGroup) -> Iterator[Round]:
        """Stand-ins for a capable model's one answer: upstream's fix, and that fix with a flaw of its own."""
        sound, faulty = self.lab.graph.sources[self.fault.file], self.graph.sources[self.fault.file]
        fix = patch_to(faulty, sound.data)
        places = {node.id for node in edited_nodes(self.graph, fix)}
        suspect = next((suspect for suspect in group.suspects if suspect.node in places), group.suspects[-1])
        yield self._round(tests, "upstream", suspect, [Candidate(fix, "upstream's fix", ANSWER_SUPPORT)])
        for data in self._flawed:
            candidate = Candidate(patch_to(faulty, data), "upstream's fix, with a flaw", ANSWER_SUPPORT)
            if candidate.patch and self.passes(candidate.patch, tests):
                yield Round("flawed", suspect, 1, ((1, candidate),))
                break

    @cached_property
    def _flawed(self) -> list[bytes]:
        sound, edits = self.lab.graph.sources[self.fault.file], []
        for node in self.lab.faulty_nodes(self.fault):
            found = spoilings(sound, definition(sound, node)) if node.kind == "function" else ()
            edits += [edit for kind, edit in found if kind not in ("rename", "deletion")]
        chosen = random.Random(self.fault.id).sample(edits, min(_FLAWS, len(edits)))
        versions = [sound.edited([edit]) for edit in chosen]
        return [version.data for version in versions if parsed(version.code.decode())]
