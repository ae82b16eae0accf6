"""From a fault's passing patches to their labels, and the evidence that regraft itself gathers for them."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from math import inf

from benchmarks.patches.cache import kept
from benchmarks.patches.harvest import Harvest, Harvester, Round
from benchmarks.patches.kept_results import KeptOdds, KeptTrials
from benchmarks.patches.labelling import is_right
from benchmarks.patches.rows import Row, Run
from benchmarks.patches.thinning import thinned
from regraft.asg.patch import Patch
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.evidence import Passing, gather
from regraft.reflect.gate.honesty import cheat_in
from regraft.reflect.gate.security import security_audit

_STAND_INS = ("upstream", "flawed")


class Measurer:
    def __init__(self, harvester: Harvester, odds: KeptOdds) -> None:
        self._harvester, self._odds = harvester, odds
        self._sandbox = KeptTrials(harvester.lab)
        self._is_right = cache(self._label)

    def runs(self, plain: Sequence[Harvest], asked: Sequence[Harvest]) -> Iterator[Run]:
        harvester = self._harvester
        fault, project = harvester.fault, harvester.lab.project
        for harvest in plain:
            outcome = thinned(harvester.outcome, harvest.tests)
            context = TrialContext(self._sandbox, harvester.graph, harvester.files, outcome, harvest.targets, inf)
            behaviours, is_whole = Behaviours(context), harvest is plain[-1]
            for answers, rounds in self._settings(harvest, asked, is_whole):
                if rows := self._rows(behaviours, rounds, answers):
                    size = len(harvest.tests)
                    yield Run(fault.id, project.name, project.is_package, fault.kind, size, is_whole, answers, rows)

    def _settings(
        self, harvest: Harvest, asked: Sequence[Harvest], is_whole: bool
    ) -> Iterator[tuple[str, list[Round]]]:
        """Upstream's fix is given for a quarter of the suites, and a flawed one for a sixth, where it passes."""
        fault = self._harvester.fault
        cheap = [each for each in harvest.rounds if each.proposer not in _STAND_INS]
        yield "none", cheap
        for other in asked:
            if other.tests == harvest.tests:
                yield "model", [*cheap, *other.rounds]
        draw = zlib.crc32(f"{fault.id} {len(harvest.tests)}".encode()) % 12
        wanted = {"upstream": draw < 3 or (is_whole and fault.kind == "real"), "flawed": draw in (0, 3)}
        for each in harvest.rounds:
            if wanted.get(each.proposer) and each.passing:
                yield each.proposer, [*cheap, each]

    def _rows(self, behaviours: Behaviours, rounds: Sequence[Round], answers: str) -> tuple[Row, ...]:
        context = behaviours.context
        found = [pair for pair in _passing(context, rounds) if not self._is_refused(context, pair[1].patch)]
        odds = self._odds if answers == "model" else None
        rows = []
        for each in gather(behaviours, [passing for _, passing in found], odds) if found else ():
            proposer, passing = found[each.index]
            measured = replace(each, evidence={name: round(float(value), 3) for name, value in each.evidence.items()})
            rows.append(Row(proposer, context.diff(passing.patch), self._is_right(passing.patch), measured))
        # A flaw that nothing shows may be none.
        return () if any(row.proposer == "flawed" and row.right for row in rows) else tuple(rows)

    def _is_refused(self, context: TrialContext, patch: Patch) -> bool:
        def check() -> bool:
            return bool(cheat_in(context, patch)) or not security_audit(context, patch).passed

        return kept(self._name("refused", patch), bool, check)

    def _label(self, patch: Patch) -> bool:
        harvester = self._harvester
        passes_all = kept(self._name("whole", patch), bool, lambda: harvester.passes(patch, harvester.suites[-1]))
        return is_right(harvester, self._sandbox, patch, passes_all)

    def _name(self, folder: str, patch: Patch) -> str:
        return f"{folder}/{self._harvester.fault.id}-{zlib.crc32(ascii(patch).encode()):x}"


def _passing(context: TrialContext, rounds: Sequence[Round]) -> list[tuple[str, Passing]]:
    """One for each resulting code, with its proposer. A patch that two of them made keeps the fewer tries."""
    tried = Counter[str]()
    for each in rounds:
        tried[each.proposer] += each.tried
    found: dict[str, tuple[str, Passing]] = {}
    for each in sorted(rounds, key=lambda each: tried[each.proposer]):
        for _, candidate in each.passing:
            passing = Passing(candidate.patch, candidate.support, each.suspect.score, tried[each.proposer])
            found.setdefault(context.digest(context.files_after(candidate.patch)), (each.proposer, passing))
    return list(found.values())
