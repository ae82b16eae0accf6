"""Whether regraft's verdict on each test of a sound package is that of plain pytest."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.corpus.build import Case, build
from benchmarks.corpus.manifest import Json, cases, unseen_cases
from benchmarks.corpus.releases import environment, release
from benchmarks.corpus.tree import write
from benchmarks.saving import save
from regraft.sandbox.observing import observed
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Sandbox

_NETWORKX = {
    "name": "networkx",
    "version": "3.4.2",
    "sha256": "307c3669428c5362aab27c8a1260aa8f47c4e91d3891f48be0141738d8d053e1",
    "test_deps": ["pytest==8.4.2"],
}
# Loaded into the plain run. A failure in any phase or subtest fails a test.
_RECORDER = """
import json, sys
verdicts = {}
def pytest_runtest_logreport(report):
    verdict = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
    counts = report.failed or (not hasattr(report, "context") and (report.skipped or report.when == "call"))
    if counts and verdicts.get(report.nodeid) != "failed":
        verdicts[report.nodeid] = verdict
def pytest_collectreport(report):
    if not report.passed:
        verdicts[report.nodeid] = report.outcome
def pytest_unconfigure():
    print("\\nVERDICTS", json.dumps(verdicts), file=sys.__stdout__)
"""


def main(
    only: Annotated[str, typer.Option(help="Only these packages, with commas between. Saves nothing.")] = "",
) -> None:
    """Compare every test's verdict with plain pytest's, on each package of the corpus and on networkx."""
    entries = {entry["package"]: entry for entry in (*cases(), *unseen_cases()) if entry["kind"] == "real"}
    rows = []
    for name in only.split(",") if only else [*entries, "networkx"]:
        rows.append({"package": name, **_compare(_networkx() if name == "networkx" else build(entries[name]))})
        print(rows[-1], flush=True)
    if not only:
        save("verdicts", {"packages": rows})


def _networkx() -> Case:
    tree = release(_NETWORKX["name"], _NETWORKX["version"], _NETWORKX["sha256"])
    return Case(tree, (tree,), (), environment(_NETWORKX), ("networkx",), test_count=0)


def _compare(case: Case) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        repo, scratch = Path(folder, "repo"), Path(folder, "scratch")
        write(case.fixed[0], repo)
        with Sandbox(repo, case.python, case.pytest_args, Policy(), scratch) as sandbox:
            outcome = observed(sandbox, {})
        plain = _plain_verdicts(case, repo)
    ours = {result.id: result.status for result in outcome.results}
    differing = sorted(test for test in ours.keys() & plain.keys() if ours[test] != plain[test])
    # Ids that hold an address or a random value are new in each run, so those are compared by their verdicts alone.
    unmatched = [
        sorted(side[test] for test in side if test not in other) for side, other in ((ours, plain), (plain, ours))
    ]
    return {
        "tests": len(plain),
        "differing": differing,
        "unmatched ids agree": unmatched[0] == unmatched[1],
        "left out": len(outcome.hidden) + len(outcome.unstable),
    }


def _plain_verdicts(case: Case, repo: Path) -> dict[str, str]:
    write({"verdict_recorder.py": _RECORDER.encode()}, repo)
    command = [case.python, "-m", "pytest", "-q", "--tb=no", "-p", "verdict_recorder", *case.pytest_args]
    done = subprocess.run(command, cwd=repo, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    return json.loads(done.stdout.rpartition("\nVERDICTS")[2].partition("\n")[0])
