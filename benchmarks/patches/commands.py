"""`python -m benchmarks patches`: make the labelled set, and fit the weighing to it."""

import random
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from benchmarks.patches import fitting, rows, scoring, unseen, upstream
from benchmarks.patches.cache import is_kept, kept
from benchmarks.patches.harvest import Harvest, Harvester
from benchmarks.patches.kept_results import KeptOdds
from benchmarks.patches.lab import Lab
from benchmarks.patches.measuring import Measurer
from benchmarks.patches.projects import Fault, project_named, project_names
from benchmarks.saving import save
from regraft.reflect.gate.weighing import WEIGHTS_FILE
from regraft.reflect.model.choice import open_model

_FOLDS = 5

app = typer.Typer(help="Make a labelled set of passing patches, and fit the weighing to it.", no_args_is_help=True)
app.command("upstream")(upstream.main)
app.command("unseen")(unseen.main)


@app.command()
def make(
    projects: Annotated[str, typer.Option(help="Only these, with commas between.")] = "",
    quixbugs: Annotated[Path | None, typer.Option(help="A checkout of QuixBugs.")] = None,
    asked: Annotated[int, typer.Option(min=0, help="Faults of each project that the model is asked about.")] = 1,
    reuse: Annotated[bool, typer.Option(help="Only measure the patches that earlier runs have found.")] = False,
) -> None:
    """Find passing patches, label them and gather their evidence. It goes on where it stopped."""
    model = open_model(None, None, print)
    runs: list[rows.Run] = []
    try:
        for name in projects.split(",") if projects else project_names(quixbugs):
            if not reuse or is_kept(f"seeded/{name}"):
                with Lab(project_named(name, quixbugs)) as lab:
                    runs += _runs_of(lab, KeptOdds(model), 0 if reuse else asked, reuse)
                print(f"{name}: {len(runs)} runs so far", file=sys.stderr)
    finally:
        model.close()
    rows.store(runs)


def _runs_of(lab: Lab, odds: KeptOdds, asked: int, reuse: bool) -> Iterator[rows.Run]:
    faults = lab.faults()
    behavioural = [fault for fault in faults if fault.kind not in ("rename", "deletion")]
    random.Random(lab.project.name).shuffle(behavioural)
    for fault in faults:
        if not reuse or is_kept(f"harvest/{fault.id}"):
            yield from _runs_with(lab, fault, odds, asks=fault in behavioural[:asked])


def _runs_with(lab: Lab, fault: Fault, odds: KeptOdds, *, asks: bool) -> Iterator[rows.Run]:
    harvester, name = Harvester(lab, fault), f"model/{fault.id}"
    plain = kept(f"harvest/{fault.id}", list[Harvest], harvester.without_model)
    answered = kept(name, list[Harvest], lambda: harvester.with_model(odds.model)) if asks or is_kept(name) else []
    return Measurer(harvester, odds).runs(plain, answered)


@app.command()
def fit(write: Annotated[bool, typer.Option(help="Also write the weights that regraft uses.")] = False) -> None:
    """Score each project by weights that were fitted without it."""
    runs = rows.load()
    without = [fitting.fit([run for run in runs if _fold(run) != fold]) for fold in range(_FOLDS)]
    scores = scoring.scores(runs, lambda run: without[_fold(run)])
    for name, figures in scores.items():
        print(f"{name}: {figures}")
    patches = {(run.fault, row.diff) for run in runs for row in run.rows if row.proposer not in ("upstream", "flawed")}
    sizes = {
        "patches": len(patches),
        "packages": len({run.project for run in runs if run.is_package}),
        "programs": len({run.project for run in runs if not run.is_package}),
        "faults": len({run.fault for run in runs}),
    }
    print(sizes)
    if write:
        WEIGHTS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(fitting.fit(runs))) + b"\n")
        save("weighing", {**sizes, "scores": scores})


def _fold(run: rows.Run) -> int:
    return zlib.crc32(run.project.encode()) % _FOLDS
