"""The quick half of the gate: the first failing test, then the tests near the edit, then the checks for cheats."""

import os
import zlib
from collections.abc import Container, Iterable, Sequence
from itertools import takewhile

from msgspec.structs import replace

from regraft.asg.patch import Patch
from regraft.reflect.covering import tests_running
from regraft.reflect.gate.ground import Ground, edited_nodes, passing
from regraft.reflect.gate.honesty import cheat_in
from regraft.reflect.gate.leftovers import unrelated_edits, without_unreachable
from regraft.reflect.gate.progress import got_further
from regraft.reflect.gate.references import only_resolves
from regraft.reflect.gate.verdict import Finalist, Refusal, headline
from regraft.reflect.propose.candidate import Candidate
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
        ground: Ground,
        waiting: Sequence[Candidate],
        seen: Iterable[str],
        excused: Container[str],
    ) -> None:
        self.ground, self.waiting = ground, tuple(waiting)
        self.tried: list[str] = []
        self.finalists: list[Finalist] = []
        self.refused: list[Refusal] = []
        self.turned_down = 0
        # Why the most promising candidate got no further, in words that a model can be shown.
        self.verdict = "nothing new was proposed"
        self._seen, self._excused = set(seen), excused
        self._lead = ground.results[ground.targets[0]]
        self._guards: dict[tuple[str, ...], tuple[str, ...]] = {}

    def try_next(self) -> None:
        alike = takewhile(lambda each: each.support >= self.waiting[0].support * _LIKE_SUPPORT, self.waiting)
        size = min(max(len(list(alike)), min(os.cpu_count() or 1, 4)), _LARGEST_BATCH)
        batch = self._new(self.waiting[:size])
        trials = (Trial(files, (self._lead.id,)) for _, files in batch.values())
        for (candidate, _), results in zip(batch.values(), self.ground.try_all(trials), strict=True):
            self._consider(candidate, results[-1])
        self.tried += batch
        self._seen.update(batch)
        self.waiting = () if self._has_enough(self.waiting[size:]) else self.waiting[size:]

    def _has_enough(self, rest: Sequence[Candidate]) -> bool:
        """What passes first is not the last word, unless it mends a reference and the rest are far less likely."""
        complete = [finalist for finalist in self.finalists if finalist.complete]
        resolving = [finalist.candidate.support for finalist in complete if finalist.resolves]
        is_settled = bool(resolving and rest) and rest[0].support < max(resolving) * _LIKE_SUPPORT
        return is_settled or len(complete) >= MOST_PASSING

    def _new(self, candidates: Sequence[Candidate]) -> dict[str, tuple[Candidate, dict[str, bytes]]]:
        """By the code that they leave and the test, less those that change nothing, were tried, or cannot be made."""
        new: dict[str, tuple[Candidate, dict[str, bytes]]] = {}
        for candidate in candidates:
            if any(edit.file in self.ground.protected for edit in candidate.patch):
                self._turn_down("it edits tests or their configuration")
                continue
            try:
                files = self.ground.files_after(candidate.patch)
            except ValueError as error:
                self.verdict = f"it cannot be written to the file: {error}"
                continue
            digest = f"{self.ground.digest(files)}{zlib.crc32(ascii(self._lead.id).encode()):x}"
            if digest not in self._seen and any(self.ground.graph.sources[p].data != files[p] for p in files):
                new.setdefault(digest, (candidate, files))
        return new

    def _consider(self, candidate: Candidate, lead: TestResult) -> None:
        if lead.status in ("skipped", "xfailed"):
            self._refuse(candidate, "it skips the test")
        elif lead.status == "passed":
            self._examine(candidate, passes=True)
        elif self._wants_further(candidate) and got_further(self._lead, lead, self.ground, candidate.patch):
            self._examine(candidate, passes=False)
        elif not self.turned_down:
            self.verdict = f"the test still fails: {headline(lead)}"

    def _wants_further(self, candidate: Candidate) -> bool:
        return not self.finalists or only_resolves(self.ground, candidate.patch)

    def _examine(self, candidate: Candidate, *, passes: bool) -> None:
        ground, guards = self.ground, self._guards_of(candidate.patch)
        others = ground.within(_TARGET_SECONDS, ground.targets[1:]) if passes else ()
        (results,) = ground.try_all([Trial(ground.files_after(candidate.patch), guards, others)])
        if broken := next((each for each in results if each.id in guards and each.status != "passed"), None):
            if passes:
                self._turn_down(f"it breaks {broken.id}: {headline(broken)}")
            return
        mends = (self._lead.id, *(test for test in passing(results) if test not in guards)) if passes else ()
        resolves = only_resolves(ground, candidate.patch)
        if not resolves:
            candidate = replace(candidate, patch=self._tidied(candidate.patch, (*mends, *guards) if mends else ()))
        if cheat := cheat_in(ground, candidate.patch):
            if passes:
                self._refuse(candidate, cheat)
            return
        self.finalists.append(Finalist(candidate, mends, len(mends) > len(others), resolves))

    def _tidied(self, patch: Patch, tests: tuple[str, ...]) -> Patch:
        """Less what is dead or unrelated. A branch stays, whether or not a test needs it."""
        ground = self.ground
        unrelated = unrelated_edits(ground, patch) if tests else ()
        if unrelated and (rest := tuple(edit for edit in patch if edit not in unrelated)):
            (results,) = ground.try_all([Trial(ground.files_after(rest), tests)])
            patch = rest if len(passing(results)) == len(tests) else patch
        return without_unreachable(ground.graph.sources, patch)

    def _guards_of(self, patch: Patch) -> tuple[str, ...]:
        """Passing tests that run the edited nodes, less those that need the rest of the suite in order to pass."""
        ground, nodes = self.ground, edited_nodes(self.ground.graph, patch)
        if (key := tuple(node.id for node in nodes)) not in self._guards:
            passed = ground.outcome.passed
            near = [
                test for test in tests_running(ground.outcome, nodes) if test in passed and test not in self._excused
            ]
            near.sort(key=lambda test: (-ground.likeness(test), test))
            chosen = ground.within(_GUARD_SECONDS, near)
            self._guards[key] = passing(ground.try_all([Trial({}, (), chosen)])[0]) if chosen else ()
        return self._guards[key]

    def _refuse(self, candidate: Candidate, reason: str) -> None:
        self.refused.append(Refusal(self.ground.diff(candidate.patch), reason))
        self._turn_down(reason)

    def _turn_down(self, reason: str) -> None:
        self.verdict = self.verdict if self.turned_down else reason
        self.turned_down += 1
