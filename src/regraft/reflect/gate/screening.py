"""The quick half of the gate: the first failing test, then the tests near the edit, then the checks for cheats."""

import os
import zlib
from collections.abc import Container, Iterable, Sequence
from itertools import takewhile

from regraft.asg.patch import Patch, source_at
from regraft.asg.surgery.performing import edited_nodes, effects_of, perform
from regraft.asg.surgery.specs import OperationSpec
from regraft.errors import RegraftError
from regraft.reflect.covering import tests_running
from regraft.reflect.gate.context import TrialContext, passing
from regraft.reflect.gate.decisions import is_decided_unweighed, takes_back, updates_tests
from regraft.reflect.gate.honesty import cheat_in, trespass_in
from regraft.reflect.gate.leftovers import without_unreachable, without_unrelated
from regraft.reflect.gate.progress import got_further
from regraft.reflect.gate.references import is_draft, only_resolves
from regraft.reflect.gate.verdict import Finalist, Refusal, Repair, headline
from regraft.reflect.propose.candidate import Candidate
from regraft.reflect.propose.prompt.facts import account
from regraft.sandbox.outcome import TestResult
from regraft.sandbox.session import Trial

# Candidates with like support are tried together.
_LIKE_SUPPORT = 0.5
_LARGEST_BATCH = 24
# Test time for each survivor. The whole suite still runs before a patch is offered.
_GUARD_SECONDS = 1.0
_TARGET_SECONDS = 0.3
# Past this many from one turn of a proposer, the tests have shown how weak they are.
MOST_PASSING = 12


class Screening:
    """Candidates on their way through. After each `try_next` the attributes are fit to be saved."""

    def __init__(
        self,
        context: TrialContext,
        waiting: Sequence[Candidate],
        seen: Iterable[str],
        excused: Container[str],
    ) -> None:
        self.context, self.waiting = context, tuple(waiting)
        self.tried: list[str] = []
        self.finalists: list[Finalist] = []
        self.refused: list[Refusal] = []
        self.turned_down = 0
        # Why the most promising candidate got no further, in words that a model can be shown.
        self.verdict = "it changes nothing"
        self._seen, self._excused = set(seen), excused
        self._lead = context.results[context.targets[0]]
        self._guards: dict[tuple[str, ...], tuple[str, ...]] = {}

    def try_next(self) -> None:
        alike = takewhile(lambda each: each.support >= self.waiting[0].support * _LIKE_SUPPORT, self.waiting)
        size = min(max(len(list(alike)), min(os.cpu_count() or 1, 4)), _LARGEST_BATCH)
        batch = self._new(self.waiting[:size])
        # A test's id may hold the value that it expects, so only the whole suite can judge a change to that.
        updates = [each for each in batch.values() if updates_tests(self.context, each[1])]
        self.finalists += [self._decision(*each, self.context.targets) for each in updates]
        runnable = [each for each in batch.values() if each not in updates]
        trials = (Trial(self.context.files_after(patch), (self._lead.id,)) for _, patch in runnable)
        for (candidate, patch), results in zip(runnable, self.context.try_all(trials), strict=True):
            self._consider(candidate, patch, results[-1])
        self.tried += batch
        self._seen.update(batch)
        self.waiting = () if self._has_enough(self.waiting[size:]) else self.waiting[size:]

    def _has_enough(self, rest: Sequence[Candidate]) -> bool:
        """What passes first is not the last word, unless it mends a reference and the rest are far less likely."""
        complete = [finalist for finalist in self.finalists if finalist.complete]
        resolving = [finalist.repair.support for finalist in complete if finalist.resolves]
        is_settled = bool(resolving and rest) and rest[0].support < max(resolving) * _LIKE_SUPPORT
        return is_settled or len(complete) >= MOST_PASSING

    def _new(self, candidates: Sequence[Candidate]) -> dict[str, tuple[Candidate, Patch]]:
        """By the code that they leave and the test, less those that change nothing, were tried, or cannot be made."""
        context, new = self.context, dict[str, tuple[Candidate, Patch]]()
        for candidate in candidates:
            try:
                patch = perform(context.graph, candidate.operations)
            except RegraftError as error:
                self._note(str(error))
                continue
            if trespass := trespass_in(context, patch):
                self._turn_down(trespass)
                continue
            files = context.files_after(patch)
            digest = f"{context.digest(files)}{zlib.crc32(ascii(self._lead.id).encode()):x}"
            if digest in self._seen:
                self._note("that very change was tried before, and did not work")
            elif any(source_at(context.graph.sources, path).saved != files[path] for path in files):
                new.setdefault(digest, (candidate, patch))
        return new

    def _consider(self, candidate: Candidate, patch: Patch, lead: TestResult) -> None:
        if lead.status in ("skipped", "xfailed"):
            self._refuse(patch, "it skips the test")
        elif lead.status == "passed" and takes_back(self.context, patch):
            # That code passed before, so the tests near it are left to the proof.
            self.finalists.append(self._decision(candidate, patch, (self._lead.id,)))
        elif lead.status == "passed":
            self._examine(candidate, patch, passes=True)
        else:
            self._note(f"the test still fails: {self._how(lead)}")
            wants_further = not self.finalists or only_resolves(self.context, patch)
            if wants_further and got_further(self._lead, lead, self.context, patch):
                self._examine(candidate, patch, passes=False)

    def _decision(self, candidate: Candidate, patch: Patch, mends: tuple[str, ...]) -> Finalist:
        repair = Repair(
            patch, candidate.summary, candidate.support, effects_of(self.context.graph, candidate.operations)
        )
        return Finalist(repair, mends, complete=True, is_decision=True)

    def _how(self, result: TestResult) -> str:
        """In a line, and then in full."""
        frames = [frame for frame in result.failure.frames if frame.file == result.file] if result.failure else []
        rows = [headline(result), *(f"At `{frame.code}`" for frame in frames[-1:])]
        details = account(result, self.context.protected, scale=2).split("\n")
        return "\n".join(dict.fromkeys(rows + details))

    def _examine(self, candidate: Candidate, patch: Patch, *, passes: bool) -> None:
        context, guards = self.context, self._guards_of(patch)
        others = context.within(_TARGET_SECONDS, context.targets[1:]) if passes else ()
        (results,) = context.try_all([Trial(context.files_after(patch), guards, others)])
        if broken := next((each for each in results if each.id in guards and each.status != "passed"), None):
            if passes:
                self._turn_down(f"it breaks {broken.id}: {self._how(broken)}")
            return
        mends = (self._lead.id, *(test for test in passing(results) if test not in guards)) if passes else ()
        if unmended := next((each for each in results if each.failing), None):
            self._note(f"it mends {self._lead.id}, but {unmended.id} still fails: {self._how(unmended)}")
        operations, resolves = candidate.operations, only_resolves(context, patch)
        if not resolves:
            operations = self._needed(operations, (*mends, *guards)) if mends else operations
            patch = without_unreachable(context.graph.sources, perform(context.graph, operations))
        if cheat := cheat_in(context, patch):
            if passes:
                self._refuse(patch, cheat)
            return
        effects = effects_of(context.graph, operations)
        repair = Repair(patch, candidate.summary, candidate.support, effects, not resolves and is_draft(context, patch))
        is_decision = is_decided_unweighed(context, patch)
        self.finalists.append(Finalist(repair, mends, len(mends) > len(others), resolves, is_decision))

    def _needed(self, operations: tuple[OperationSpec, ...], tests: tuple[str, ...]) -> tuple[OperationSpec, ...]:
        """Less what is unrelated. A branch stays, whether or not a test needs it."""
        context, rest = self.context, without_unrelated(self.context, operations)
        if not rest or rest == operations:
            return operations
        (results,) = context.try_all([Trial(context.files_after(perform(context.graph, rest)), tests)])
        return rest if len(passing(results)) == len(tests) else operations

    def _guards_of(self, patch: Patch) -> tuple[str, ...]:
        """Passing tests that run the edited nodes, less those that need the rest of the suite in order to pass."""
        context, nodes = self.context, edited_nodes(self.context.graph, patch)
        if (key := tuple(node.id for node in nodes)) not in self._guards:
            passed = context.outcome.passed
            near = [
                test for test in tests_running(context.outcome, nodes) if test in passed and test not in self._excused
            ]
            near.sort(key=lambda test: (-context.likeness(test), test))
            chosen = context.within(_GUARD_SECONDS, near)
            self._guards[key] = passing(context.try_all([Trial({}, (), chosen)])[0]) if chosen else ()
        return self._guards[key]

    def _note(self, reason: str) -> None:
        self.verdict = self.verdict if self.turned_down else reason

    def _refuse(self, patch: Patch, reason: str) -> None:
        self.refused.append(Refusal(self.context.diff(patch), reason))
        self._turn_down(reason)

    def _turn_down(self, reason: str) -> None:
        self._note(reason)
        self.turned_down += 1
