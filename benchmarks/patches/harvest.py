"""The candidates that pass a fault's tests, at each strength of the suite."""

import dataclasses
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from math import inf

from msgspec import Struct

from benchmarks.patches.lab import Lab, patch_to
from benchmarks.patches.projects import Fault
from benchmarks.patches.seeding import spoilings
from benchmarks.patches.thinning import suites, thinned
from regraft.asg.patch import Edits, Patch, edits_of, patched
from regraft.asg.surgery import perform
from regraft.asg.surgery.performing import edited_nodes
from regraft.asg.syntax import definition
from regraft.errors import RegraftError
from regraft.reflect.covering import tests_running
from regraft.reflect.gate.screening import MOST_PASSING
from regraft.reflect.locate.ranking import locate
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.reflect.model.absent import NoModel
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.answer.reading import SUPPORT
from regraft.reflect.propose.candidate import Attempt, Candidate, Situation
from regraft.reflect.propose.parsing import parsed
from regraft.reflect.propose.registry import proposers
from regraft.reflect.protected import Protected
from regraft.sandbox.inquiring import RepoPython
from regraft.sandbox.outcome import Call
from regraft.sandbox.session import Trial

_FLAWS = 4
_ANSWER_SECONDS = 120
_ANSWER_TOKENS = 8000


class Proposed(Struct, frozen=True):
    """A candidate as bytes, which is how it is kept."""

    patch: Edits
    summary: str
    support: float


class Round(Struct, frozen=True):
    """One proposer's turn at one suspect."""

    proposer: str
    suspect: Suspect
    tried: int
    # Those that pass the suite, each with its place among the tried, from 1.
    passing: tuple[tuple[int, Proposed], ...]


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
            first = self._situation(tests, group, group.suspects[0], needs_values=False)
            for proposer in (proposers()["structural"], proposers()["search"]):
                for lead in proposer.leads(first, NoModel()):
                    facts = self._situation(tests, group, lead.suspect, proposer.terms.needs_values)
                    proposal = proposer.propose(facts, NoModel(), Attempt((), 0, inf, 0))
                    rounds.append(self._round(tests, proposer.name, lead.suspect, self._as_bytes(proposal.candidates)))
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
            answers[proposer] = self._as_bytes(proposers()[proposer].propose(facts, model, attempt).candidates)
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
        outcome = thinned(self.outcome, tests)
        results = {result.id: result for result in outcome.results}
        failing, python = (
            tuple(map(results.get, group.tests)),
            RepoPython(partial(self.lab.sandbox.inquire, self.files)),
        )
        facts = Situation(self.graph, outcome, failing, suspect, group.suspects, python)
        node, key = facts.node, (group.tests[0], suspect.node)
        if needs_values and node.kind == "function" and key not in self._calls:
            place = node.file, node.start_line, node.end_line
            self._calls[key] = self.lab.sandbox.watch(self.files, group.tests[0], *place, known=self.outcome)
        return dataclasses.replace(facts, calls=self._calls.get(key, ()) if needs_values else ())

    def _as_bytes(self, candidates: Sequence[Candidate]) -> list[Proposed]:
        found = []
        for candidate in candidates:
            with suppress(RegraftError):
                patch = edits_of(perform(self.graph, candidate.operations))
                found.append(Proposed(patch, candidate.summary, candidate.support))
        return found

    def _round(self, tests: Sequence[str], proposer: str, suspect: Suspect, candidates: Sequence[Proposed]) -> Round:
        passing: list[tuple[int, Proposed]] = []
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
        yield self._round(tests, "upstream", suspect, [Proposed(fix, "upstream's fix", SUPPORT)])
        for data in self._flawed:
            candidate = Proposed(patch_to(faulty, data), "upstream's fix, with a flaw", SUPPORT)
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
