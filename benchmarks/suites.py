"""The sets of cases that the repair benchmark runs."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from benchmarks import quixbugs
from benchmarks.corpus.build import Case, build
from benchmarks.corpus.manifest import CorpusError, Json, cases


class Suite(StrEnum):
    quick = "quick"
    real = "real"
    structural = "structural"
    quixbugs = "quixbugs"


@dataclass(frozen=True)
class Task:
    id: str
    package: str
    kind: str
    build: Callable[[], Case]


def tasks(suite: Suite, quixbugs_folder: Path | None) -> list[Task]:
    if suite == Suite.quixbugs:
        if quixbugs_folder is None:
            raise CorpusError("Name a checkout of QuixBugs with --quixbugs.")
        return [
            Task(f"quixbugs-{name}", "quixbugs", "quixbugs", partial(quixbugs.build, quixbugs_folder, name))
            for name in quixbugs.programs(quixbugs_folder)
        ]
    entries = (
        _quick() if suite == Suite.quick else [c for c in cases() if (c["kind"] == "real") == (suite == Suite.real)]
    )
    return [Task(entry["id"], entry["package"], entry["kind"], partial(build, entry)) for entry in entries]


def chosen(available: list[Task], names: str, sample: int | None, seed: int) -> list[Task]:
    """In a seeded order, so that a larger sample holds a smaller one and a run cut short is a sample too."""
    if names:
        by_id = {task.id: task for task in available}
        if unknown := [name for name in names.split(",") if name not in by_id]:
            raise CorpusError(f"The suite has no case {unknown[0]}.")
        available = [by_id[name] for name in dict.fromkeys(names.split(","))]
    return random.Random(seed).sample(available, len(available))[:sample]


def _quick() -> list[Json]:
    """The first case of each kind."""
    return list({entry["kind"]: entry for entry in reversed(cases())}.values())
