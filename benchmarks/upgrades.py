"""Repairs of real packages that an upgrade broke, beside what ruff's and pyupgrade's fixes mend."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.corpus.build import Case
from benchmarks.corpus.judge import judge, passing_tests
from benchmarks.corpus.manifest import Json
from benchmarks.corpus.tree import PROTECTED, commit, write
from benchmarks.corpus.upgrades import build_upgrade, upgrade_cases
from benchmarks.processes import regraft

_RESULTS = Path(__file__).with_name("results")


def main(
    unseen: Annotated[bool, typer.Option(help="The cases that nothing was tuned on.")] = False,
    model: Annotated[str, typer.Option(help="As for `regraft repair`, or `default`.")] = "none",
    peers: Annotated[bool, typer.Option(help="Also run ruff and pyupgrade.")] = False,
    cases: Annotated[str, typer.Option(help="Only these ids, with commas between.")] = "",
    max_seconds: float = 300,
    jobs: Annotated[int, typer.Option(min=1, help="Cases at once.")] = 1,
    output: Annotated[Path | None, typer.Option(help="Rows that it has are not run again.")] = None,
) -> None:
    """Repair old releases under today's Python and libraries."""
    output = output or _RESULTS / f"upgrades{'-unseen' * unseen}-{'no-model' if model == 'none' else 'model'}.jsonl"
    rows = [json.loads(line) for line in (output.read_text().splitlines() if output.exists() else ())]
    wanted = [entry for entry in upgrade_cases(unseen) if not cases or entry["id"] in cases.split(",")]
    left = [entry for entry in wanted if entry["id"] not in {row["case"] for row in rows}]
    with ThreadPoolExecutor(jobs) as pool:
        for row in pool.map(partial(_run, model, max_seconds, peers), left):
            rows.append(row)
            with output.open("a") as file:
                print(json.dumps(row).replace(str(Path.home()), "~"), file=file)
    keys = ("repaired", "doubted", "explained", "ruff", "pyupgrade")
    print({"cases": len(rows)} | {key: sum(bool(row.get(key)) for row in rows) for key in keys})


def _run(model: str, max_seconds: float, peers: bool, entry: Json) -> Json:
    case = build_upgrade(entry)
    with tempfile.TemporaryDirectory() as folder:
        repo, patch = Path(folder, "repo"), Path(folder, "repair.patch")
        commit(case.broken, repo)
        options = [f"--max-seconds={max_seconds}", f"--patch={patch}", *([f"--model={model}"] * (model != "default"))]
        report = regraft("repair", case, repo, options, timeout=2 * max_seconds + 60).report
        is_repaired = report["status"] == "repaired" and judge(case, patch).passes
    doubted = report.get("doubted") or {}
    return {
        "case": entry["id"],
        "status": report["status"],
        "repaired": is_repaired,
        "doubted": doubted.get("reason"),
        "explained": report.get("diagnosis"),
        **({name: _mended_by(case, command) for name, command in _peers(entry).items()} if peers else {}),
        **{key: report.get(key) for key in ("reason", "advice", "seconds", "model")},
        "diff": doubted.get("diff") or report.get("diff"),
    }


def _peers(entry: Json) -> dict[str, list[str]]:
    version = "py" + entry["python"].replace(".", "")
    ruff = ["ruff", "check", "--isolated", "--fix", "--unsafe-fixes", "--select=UP,NPY", f"--target-version={version}"]
    return {"ruff": ruff, "pyupgrade": ["pyupgrade", f"--{version}-plus"]}


def _mended_by(case: Case, command: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        write(case.broken, Path(folder))
        files = [path for path in case.broken if path.endswith(".py") and not PROTECTED.search(path)]
        subprocess.run([sys.executable, "-m", *command, *files], cwd=folder, capture_output=True)
        return passing_tests(case, Path(folder)) >= case.test_count
