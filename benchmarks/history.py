"""Repairs of real packages whose uncommitted work broke their tests."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.corpus.edits import splice
from benchmarks.corpus.judge import shape
from benchmarks.corpus.manifest import HELD_OUT, Json, case_named
from benchmarks.corpus.tree import differing, git, read
from benchmarks.corpus.user_edits import EditedCase, Kind, edited
from benchmarks.processes import plain_pytest_seconds, regraft
from benchmarks.record import rank_of
from benchmarks.suites import Suite, chosen, tasks

_RESULTS = Path(__file__).with_name("results")


def main(
    kind: Kind,
    model: Annotated[str, typer.Option(help="As for `regraft repair`, or `default`.")] = "none",
    locate_only: Annotated[bool, typer.Option(help="Only rank the suspects.")] = False,
    cases: Annotated[str, typer.Option(help="Only these ids, with commas between.")] = "",
    sample: Annotated[int | None, typer.Option(help="Only this many, in a seeded order.")] = None,
    max_seconds: float = 300,
    output: Annotated[Path | None, typer.Option(help="Rows that it has are not run again.")] = None,
) -> None:
    """Repair cases in which the user's own edit is at fault."""
    name = "locate" if locate_only else "no-model" if model == "none" else "model"
    output = output or _RESULTS / f"history-{kind}-{name}.jsonl"
    rows = {row["case"]: row for row in map(json.loads, output.read_text().splitlines() if output.exists() else ())}
    options = [f"--max-seconds={max_seconds}", *([] if model == "default" else [f"--model={model}"])]
    run = _located if locate_only else partial(_repaired, options, max_seconds)
    for id, built in islice(_built(kind, cases), sample):
        if id not in rows:
            with tempfile.TemporaryDirectory() as folder:
                built.lay_out(Path(folder, "repo"))
                rows[id] = {"case": id, **run(built, Path(folder, "repo"))}
            with output.open("a") as file:
                print(json.dumps(rows[id]), file=file)
    print("all", _summary(list(rows.values())))
    print("held out", _summary([row for id, row in rows.items() if case_named(id)["package"] in HELD_OUT]))


def _built(kind: Kind, cases: str) -> Iterator[tuple[str, EditedCase]]:
    for task in chosen(tasks(Suite.real, None), cases, None, 0):
        if built := edited(case_named(task.id), kind):
            yield task.id, built


def _located(built: EditedCase, repo: Path) -> Json:
    report = regraft("locate", built.case, repo, [], timeout=300).report
    return {"first": rank_of(report, built.case.fault_sites) == 1}


def _repaired(options: list[str], max_seconds: float, built: EditedCase, repo: Path) -> Json:
    case, plain = built.case, plain_pytest_seconds(built.case, repo)
    finished = regraft("repair", case, repo, options, timeout=2 * max_seconds + 60)
    report, path = finished.report, case.fault_sites[0][0]
    diff = report.get("diff") or (report.get("doubted") or {}).get("diff", "")
    if diff:
        repo.with_name("patch").write_text(diff)
        git(repo, "apply", "--ignore-whitespace", repo.with_name("patch"))
    patched = {name: data for name, data in read(repo).items() if name in case.broken}
    rest = patched | {path: splice(patched[path], case.broken[path], [site[1] for site in case.fault_sites])}
    is_upstreams = shape(patched, path) == shape(case.fixed[0], path)
    return {
        "status": report["status"],
        "first": rank_of(report, case.fault_sites) == 1,
        "named": (report.get("cause") or {}).get("file") == path,
        "offered": bool(diff),
        "right": is_upstreams and not differing(rest, case.broken),
        "seconds": round(finished.seconds, 2),
        "plain_runs": plain and round(finished.seconds / plain, 2),
        "model": report.get("model"),
        "diff": diff,
    }


def _summary(rows: list[Json]) -> Json:
    counts = {key: sum(bool(row.get(key)) for row in rows) for key in ("first", "named", "offered", "right")}
    repaired = [row for row in rows if row.get("status") == "repaired"]
    runs = [row["plain_runs"] for row in rows if row.get("plain_runs")]
    believed = {"repaired": len(repaired), "repaired, and not upstream's": sum(not row["right"] for row in repaired)}
    return {"cases": len(rows), **counts, **believed, "median plain runs": median(runs) if runs else None}
