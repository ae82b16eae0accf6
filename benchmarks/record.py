"""One line of the repair benchmark's results: one case under one strategy."""

from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec import Struct

from benchmarks.corpus.manifest import HELD_OUT, Json
from benchmarks.ranks import Site, site_holding


class Settings(Struct, frozen=True):
    """What must be the same in all records of one strategy."""

    model: str
    seed: int
    max_seconds: float
    max_tokens: int | None
    max_answers: int | None


class Spent(Struct, frozen=True):
    sent: int = 0
    # Prompt tokens that were not in the cache.
    computed: int = 0
    generated: int = 0

    @property
    def total(self) -> int:
        return self.sent + self.generated

    @property
    def worked(self) -> int:
        return self.computed + self.generated


class Record(Struct, frozen=True):
    case: str
    package: str
    kind: str
    strategy: str
    settings: Settings
    # What regraft said, and why it stopped.
    status: str
    reason: str = ""
    # What the judge said of the patch that was offered, believed or doubted.
    passes: bool = False
    at_fault: bool = False
    equals_upstream: bool = False
    refused: str = ""
    # Why no passing patch was offered. Empty if one was.
    miss: str = ""
    # The fault's place among the suspects.
    rank: int | None = None
    tokens: Spent = Spent()
    # What each model answer cost, in order.
    answers: tuple[Spent, ...] = ()
    candidates: int = 0
    test_runs: int = 0
    seconds: float = 0
    checkpoint_seconds: float = 0
    plain_suite_seconds: float | None = None
    proposers: tuple[str, ...] = ()
    diff: str = ""
    doubted: Json | None = None
    model: str = ""
    hardware: str = ""

    @property
    def repaired(self) -> bool:
        return self.status == "repaired" and self.passes

    @property
    def part(self) -> str:
        """The cases with which it is summed."""
        if self.kind == "real":
            return "real, held out" if self.package in HELD_OUT else "real, tuned"
        return "quixbugs" if self.kind == "quixbugs" else "structural"


def spent(tokens: Json | None) -> Spent:
    return Spent(tokens["prompt"], tokens["prompt"] - tokens["cached"], tokens["completion"]) if tokens else Spent()


def rank_of(report: Json, sites: Collection[Site]) -> int | None:
    suspects = enumerate(report.get("suspects", []), 1)
    return next((rank for rank, suspect in suspects if _at_fault(suspect, sites)), None)


def cause_of_miss(report: Json, sites: Collection[Site]) -> str:
    """For a run that the judge finds no passing patch in, by what became of the hypotheses about the fault.

    Not located: there were none. Turned down: a candidate there passed a failing test, and the gate refused it.
    Not reached: a proposer had yet to get its turn there. Never proposed: each had, and none found a repair.
    """
    if report["status"] in ("repaired", "passing"):
        return "judge disagrees"
    if report["status"] in ("error", "crashed"):
        return report["status"]
    planned = [hypothesis for hypothesis in report["plan"] if _at_fault(hypothesis, sites)]
    if any(hypothesis["turned_down"] for hypothesis in planned):
        return "turned down"
    if not planned:
        return "not located"
    waiting = (h["status"] == "open" and not h["tried"] and not h["attempts"] for h in planned)
    return "not reached" if any(waiting) else "never proposed"


def _at_fault(entry: Json, sites: Collection[Site]) -> bool:
    return site_holding((entry["file"], entry["qualname"]), sites) in sites


def load(path: Path) -> list[Record]:
    return msgspec.json.Decoder(Record).decode_lines(path.read_bytes()) if path.exists() else []


def append(path: Path, record: Record) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        file.write(msgspec.json.encode(record) + b"\n")
