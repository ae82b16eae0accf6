"""The quick half of the gate: the first failing test, then the tests near the edit, then the honesty checks."""

import os
import zlib
from collections.abc import Container, Iterable, Sequence
from itertools import takewhile

from msgspec.structs import replace

from regraft.asg.patch import Patch
from regraft.reflect.covering import tests_running
from regraft.reflect.gate.ground import Ground, edited_nodes, passing
from regraft.reflect.gate.honesty import examine
from regraft.reflect.gate.leftovers import without_unreachable
from regraft.reflect.gate.progress import got_further
from regraft.reflect.gate.verdict import Finalist, headline
from regraft.reflect.propose.candidate import Candidate
from regraft.sandbox.outcome import TestResult
from regraft.sandbox.session import Trial

# Candidates with like support are tried together, so that the ordering and not luck picks among them.
_LIKE_SUPPORT = 0.5
_LARGEST_BATCH = 24
# Test time for each survivor. The whole suite still runs before a patch is believed.
_GUARD_SECONDS = 0.6
_TARGET_SECONDS = 0.3
_MOST_HUNKS = 8


class Screening:
    """Candidates on their way through. After each `try_next` the attributes are fit to be saved."""

    def __init__(self, ground: Ground, waiting: Sequence[Candidate], seen: Iterable[str], excused: Container[str]):
        self.ground, self.waiting = ground, tuple(waiting)
        self.tried: list[str] = []
        self.finalists: list[Finalist] = []
        self.turned_down = 0
        # Why the most promising candidate got no further, in words that a model can be shown.
        self.verdict = "nothing new was proposed"
        self._seen, self._excused = set(seen), excused
        self._lead = ground.results[ground.targets[0]]
        self._guards: dict[tuple[str, ...], tuple[str, ...]] = {}

    @property
    def convinced(self) -> bool:
        return any(finalist.convincing for finalist in self.finalists)

    def try_next(self) -> None:
        alike = takewhile(lambda each: each.support >= self.waiting[0].support * _LIKE_SUPPORT, self.waiting)
        size = min(max(len(list(alike)), min(os.cpu_count() or 1, 4)), _LARGEST_BATCH)
        batch = self._new(self.waiting[:size])
        trials = (Trial(files, (self._lead.id,)) for _, files in batch.values())
        for (candidate, _), results in zip(batch.values(), self.ground.try_all(trials), strict=True):
            self._consider(candidate, results[-1])
        self.tried += batch
        self._seen.update(batch)
        self.waiting = self.waiting[size:]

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
            # A doubted guess gets another turn when a proposer with better grounds makes the same edit.
            terms = ascii((self._lead.id, bool(candidate.doubt)))
            digest = f"{self.ground.digest(files)}{zlib.crc32(terms.encode()):x}"
            if digest not in self._seen and any(self.ground.graph.sources[p].data != files[p] for p in files):
                new.setdefault(digest, (candidate, files))
        return new

    def _consider(self, candidate: Candidate, lead: TestResult) -> None:
        if lead.status in ("skipped", "xfailed"):
            self._turn_down("it skips the test")
        elif lead.status == "passed":
            self._examine(candidate, passes=True)
        elif self._wants_further() and got_further(self._lead, lead, self.ground):
            self._examine(candidate, passes=False)
        elif not self.turned_down:
            self.verdict = f"the test still fails: {headline(lead)}"

    def _wants_further(self) -> bool:
        return self.ground.follows_error or all(finalist.candidate.doubt for finalist in self.finalists)

    def _examine(self, candidate: Candidate, *, passes: bool) -> None:
        ground = self.ground
        if any(f.convincing and f.candidate.support > candidate.support for f in self.finalists):
            return None
        guards = self._guards_of(candidate.patch)
        others = ground.within(_TARGET_SECONDS, ground.targets[1:]) if passes else ()
        (results,) = ground.try_all([Trial(ground.files_after(candidate.patch), guards, others)])
        if broken := next((each for each in results if each.id in guards and each.status != "passed"), None):
            return self._turn_down(f"it breaks {broken.id}: {headline(broken)}", counts=passes)
        mends = (self._lead.id, *(test for test in passing(results) if test not in guards)) if passes else ()
        if not ground.follows_error:
            candidate = replace(candidate, patch=self._needed(candidate.patch, (*mends, *guards) if mends else ()))
        finding = examine(ground, candidate.patch)
        if finding.cheat:
            return self._turn_down(finding.cheat, counts=passes)
        cleared = candidate.long_shot and ground.rule_out_chance(mends)
        candidate = replace(candidate, doubt=finding.doubt if cleared else candidate.doubt or finding.doubt)
        if passes or not candidate.doubt:
            self.finalists.append(Finalist(candidate, mends, complete=len(mends) > len(others)))
        return None

    def _needed(self, patch: Patch, tests: tuple[str, ...]) -> Patch:
        """Less the hunks that the tests can do without, and the code that it made unreachable."""
        for edit in patch if tests and len(patch) <= _MOST_HUNKS else ():
            rest = tuple(other for other in patch if other != edit)
            if rest and not examine(self.ground, rest).cheat:
                (results,) = self.ground.try_all([Trial(self.ground.files_after(rest), tests)])
                patch = rest if len(passing(results)) == len(tests) else patch
        return without_unreachable(self.ground.graph.sources, patch)

    def _guards_of(self, patch: Patch) -> tuple[str, ...]:
        """Passing tests that run the edited nodes, less those that need the rest of the suite in order to pass."""
        ground, nodes = self.ground, edited_nodes(self.ground.graph, patch)
        if (key := tuple(node.id for node in nodes)) not in self._guards:
            passed = ground.outcome.passed
            near = [
                test for test in tests_running(ground.outcome, nodes) if test in passed and test not in self._excused
            ]
            # Tests named like the failing one are the likeliest to catch a patch that suits it alone.
            near.sort(key=lambda test: (-len(os.path.commonprefix([test, self._lead.id])), test))  # noqa: RUF071
            chosen = ground.within(_GUARD_SECONDS, near)
            self._guards[key] = passing(ground.try_all([Trial({}, (), chosen)])[0]) if chosen else ()
        return self._guards[key]

    def _turn_down(self, reason: str, *, counts: bool = True) -> None:
        if counts:
            self.verdict = self.verdict if self.turned_down else reason
            self.turned_down += 1
