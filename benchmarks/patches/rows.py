"""From a fault's passing patches to rows of the labelled set."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from msgspec import Struct

from benchmarks.patches.cache import kept
from benchmarks.patches.harvest import Harvest, Harvester, Round
from benchmarks.patches.labelling import is_right
from benchmarks.patches.thinning import thinned
from regraft.asg.diff import changes_between, readable_diff
from regraft.asg.patch import Patch, patched
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.evidence import Evidence, Passing, gather
from regraft.reflect.gate.ground import Ground

MOST_WEIGHED = 6
_STAND_INS = ("upstream", "flawed")


class Row(Struct):
    proposer: str
    diff: str
    right: bool
    evidence: Evidence
    patch: Patch = ()


class Run(Struct):
    """The passing patches that one run would weigh together."""

    fault: str
    project: str
    kind: str
    tests: int
    is_whole: bool
    # "none", "model", "upstream" or "flawed": what answered, beside the proposers that need no model.
    answers: str
    rows: list[Row]


def runs_of(harvester: Harvester, sandbox, plain: Sequence[Harvest], asked: Sequence[Harvest]) -> Iterator[Run]:
    fault, labels = harvester.fault, dict[Patch, bool]()
    for harvest in plain:
        outcome = thinned(harvester.outcome, harvest.tests)
        ground = Ground(sandbox, harvester.graph, harvester.files, outcome, harvest.targets, inf)
        behaviours, is_whole = Behaviours(ground), harvest is plain[-1]
        for answers, rounds in _settings(harvester, harvest, asked, is_whole):
            found = _passing(ground, rounds)
            best = sorted(found, key=lambda each: -each[1].prior)
            best = best[: MOST_WEIGHED - 1] + sorted(best[MOST_WEIGHED - 1 :], key=lambda each: each[1].tried)[:1]
            if not best:
                continue
            rows = []
            for (proposer, passing), evidence in zip(best, gather(behaviours, [each for _, each in best], len(found)), strict=True):
                if passing.patch not in labels:
                    labels[passing.patch] = is_right(harvester, sandbox, passing.patch, _passes_all(harvester, passing.patch))
                sources = harvester.graph.sources
                diff = readable_diff(changes_between(sources, patched(sources, passing.patch)))
                rows.append(Row(proposer, diff, labels[passing.patch], evidence, passing.patch))
            yield Run(fault.id, harvester.lab.project.name, fault.kind, len(harvest.tests), is_whole, answers, rows)


def _settings(
    harvester: Harvester, harvest: Harvest, asked: Sequence[Harvest], is_whole: bool
) -> Iterator[tuple[str, list[Round]]]:
    cheap = [each for each in harvest.rounds if each.proposer not in _STAND_INS]
    yield "none", cheap
    for other in asked:
        if other.tests == harvest.tests:
            yield "model", [*cheap, *other.rounds]
    draw = zlib.crc32(f"{harvester.fault.id} {len(harvest.tests)}".encode()) % 12
    wanted = {"upstream": draw < 3 or (is_whole and harvester.fault.kind == "real"), "flawed": draw in (0, 3)}
    for each in harvest.rounds:
        if wanted.get(each.proposer) and each.passing:
            yield each.proposer, [*cheap, each]


def _passing(ground: Ground, rounds: Iterable[Round]) -> list[tuple[str, Passing]]:
    """One for each resulting code. A patch that two proposers made keeps the fewer tries."""
    tried = Counter[str]()
    found: dict[str, tuple[str, Passing]] = {}
    for each in rounds:
        for place, candidate in each.passing:
            passing = Passing(candidate.patch, candidate.support, each.suspect.score, tried[each.proposer] + place)
            digest = ground.digest(ground.files_after(candidate.patch))
            if digest not in found or passing.tried < found[digest][1].tried:
                found[digest] = (each.proposer, passing)
        tried[each.proposer] += each.tried
    return list(found.values())


def _passes_all(harvester: Harvester, patch: Patch) -> bool:
    name = f"whole/{harvester.fault.id}-{zlib.crc32(ascii(patch).encode()):x}"
    return kept(name, bool, lambda: harvester.passes(patch, harvester.suites[-1]))
