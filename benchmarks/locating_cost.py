"""What `regraft locate` costs as a whole process, in plain runs of the suite."""

import tempfile
from pathlib import Path
from statistics import median
from typing import Annotated

import typer
from rich.progress import track

from benchmarks.corpus.build import build
from benchmarks.corpus.manifest import Json, case_named, cases
from benchmarks.corpus.tree import commit, differing, read
from benchmarks.processes import plain_pytest_seconds, regraft
from benchmarks.record import rank_of
from benchmarks.saving import save


def main(
    names: Annotated[str, typer.Option("--cases", help="Only these ids, with commas between. Saves nothing.")] = "",
) -> None:
    """Time `regraft locate` against plain pytest on every case, and check that it neither fails nor writes."""
    rows = [measure(entry) for entry in track([*map(case_named, names.split(","))] if names else cases())]
    ratios = sorted(row["seconds"] / row["plain_seconds"] for row in rows if row["plain_seconds"])
    totals = {
        "cases": len(rows),
        "median_plain_runs": round(median(ratios), 2),
        "most_plain_runs": round(ratios[-1], 2),
        "median_seconds": round(median(row["seconds"] for row in rows), 2),
        "failed": [row["case"] for row in rows if not row["suspects"]],
        "changed_the_repo": [row["case"] for row in rows if row["changed"]],
    }
    print(totals)
    if not names:
        save("locating_cost", {"totals": totals, "cases": rows})
    if totals["failed"] or totals["changed_the_repo"]:
        raise typer.Exit(1)


def measure(entry: Json) -> Json:
    """Both start cold: neither finds bytecode or a cache of an earlier run."""
    case = build(entry)
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        commit(case.broken, repo)
        finished = regraft("locate", case, repo, [], timeout=300)
        changed = differing(case.broken, read(repo))
        plain = plain_pytest_seconds(case, repo)
    return {
        "case": entry["id"],
        "seconds": round(finished.seconds, 3),
        "plain_seconds": plain and round(plain, 3),
        "suspects": len(finished.report.get("suspects", [])),
        "rank": rank_of(finished.report, case.fault_sites),
        "changed": changed,
    }
