"""What a candidate costs in the sandbox, beside a fresh pytest run of the same test."""

import ast
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.corpus import manifest, tree
from benchmarks.corpus.build import Case, build
from benchmarks.saving import save
from regraft.asg.graph import graph_of
from regraft.asg.source import Edit, Source
from regraft.sandbox.outcome import STARTUP, Outcome
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Files, Sandbox, Trial

_FRESH_RUNS = 3
_EDITED = (ast.If, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return, ast.Raise, ast.ImportFrom)


def _edits(case: Case) -> Iterator[Files]:
    """At the fault's site, each simple statement dropped and doubled, and each condition negated."""
    for file, qualname in (site for site in case.fault_sites if site[0] in case.broken):
        source = Source(file, case.broken[file])
        graph = graph_of([source])
        sites = [node for node in graph.nodes if node.qualname == qualname] or [graph.module_of(file)]
        for node in ast.walk(ast.parse(source.code)):
            if isinstance(node, _EDITED) and sites[-1].start_line <= node.lineno <= sites[-1].end_line:
                part = node.test if isinstance(node, ast.If) else node
                start = source.line_start(part.lineno) + part.col_offset
                end = source.line_start(part.end_lineno or 0) + (part.end_col_offset or 0)
                old = source.code[start:end].decode()
                for new in ["pass", f"{old}\n{' ' * part.col_offset}{old}"] if part is node else [f"not ({old})"]:
                    yield {file: source.edited([Edit(file, start, end, new)]).data}


def _fresh_seconds(case: Case, repo: Path, test: str, test_paths: list[str]) -> float:
    """Plain pytest on that one test, with its bytecode cached."""
    options = [argument for argument in case.pytest_args if argument not in test_paths]
    command = [
        str(case.python),
        "-m",
        "pytest",
        "-q",
        "--tb=no",
        *options,
        *(test_paths if test == STARTUP else [test]),
    ]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    times = []
    for _ in range(1 + _FRESH_RUNS):
        started = time.perf_counter()
        subprocess.run(command, cwd=repo, env=environment, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def _seconds_each(sandbox: Sandbox, known: Outcome, trials: list[Trial]) -> float:
    started = time.perf_counter()
    tried = len(list(sandbox.try_each({}, known, trials)))
    return (time.perf_counter() - started) / tried


def _measure(entry: manifest.Json, candidates: int) -> dict[str, float] | None:
    case = build(entry)
    if not (edits := list(islice(cycle(_edits(case)), candidates))):
        return None
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        tree.write(case.broken, repo)
        with Sandbox(repo, case.python, case.pytest_args, Policy(), Path(folder, "scratch")) as sandbox:
            known = sandbox.run({})
            test = known.failing[0].id
            trials = [Trial(files, (test,)) for files in edits]
            lanes, sandbox.lanes = sandbox.lanes, 1
            start = _seconds_each(sandbox, known, trials[:1])
            one_core = _seconds_each(sandbox, known, trials)
            sandbox.lanes = lanes
            _seconds_each(sandbox, known, trials[: 2 * lanes])
            all_cores = _seconds_each(sandbox, known, trials)
        fresh = _fresh_seconds(case, repo, test, manifest.package_of(entry)["test_paths"])
    seconds = {"fresh": fresh, "first_candidate": start, "one_core": one_core, "all_cores": all_cores}
    figures = {f"{name}_ms": 1000 * value for name, value in seconds.items()}
    figures |= {"one_core_ratio": fresh / one_core, "all_cores_ratio": fresh / all_cores}
    return {name: round(value, 1) for name, value in figures.items()}


def main(
    *,
    only: Annotated[list[str] | None, typer.Option(help="A case to measure. Nothing is saved then.")] = None,
    every: Annotated[int, typer.Option(min=1, help="Measure only every Nth case.")] = 1,
    candidates: Annotated[int, typer.Option(help="How many to try in each case.")] = 20,
) -> None:
    """Time a candidate against a case's first failing test, and a fresh pytest run of that test."""
    rows = {}
    for entry in [manifest.case_named(name) for name in only] if only else manifest.cases()[::every]:
        if figures := _measure(entry, candidates):
            rows[entry["id"]] = figures
        typer.echo(f"{entry['id']}: {figures or 'nothing to edit at the site of the fault'}", err=True)
    names = next(iter(rows.values()), {})
    medians = {name: round(statistics.median(row[name] for row in rows.values()), 1) for name in names}
    typer.echo(f"medians over {len(rows)} cases: {medians}")
    if not only:
        save("loop_speed", {"every": every, "candidates": candidates, "medians": medians, "cases": rows})
