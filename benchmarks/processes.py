"""regraft and plain pytest, each run as a user runs it and timed as a whole process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus.build import Case
from benchmarks.corpus.manifest import Json

HUNG_SECONDS = 60


@dataclass(frozen=True)
class Finished:
    # What it printed. A crash or a timeout becomes {"status": "crashed", "reason": ...}.
    report: Json
    seconds: float


def regraft(
    verb: str, case: Case, repo: Path, options: Sequence[str], *, timeout: float, source: Path | None = None
) -> Finished:
    """Its state goes in a folder beside `repo`. `source` is a copy of src to run in place of the installed one."""
    command = [sys.executable, "-m", "regraft", verb, repo, "--python", case.python, "--json", *options]
    env = os.environ | {"REGRAFT_HOME": str(repo.with_name("state"))} | ({"PYTHONPATH": str(source)} if source else {})
    start = time.perf_counter()
    try:
        done = subprocess.run(
            [*command, "--", *case.pytest_args], env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
        report = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        report = {"status": "crashed", "reason": f"still running after {timeout:.0f} s"}
    except ValueError:
        report = {"status": "crashed", "reason": done.stderr.decode(errors="replace").strip().rpartition("\n")[2]}
    return Finished(report, time.perf_counter() - start)


def plain_pytest_seconds(case: Case, repo: Path) -> float | None:
    """None if the suite hangs. With many failures, printing tracebacks would be most of the time."""
    command = [case.python, "-m", "pytest", "-q", "--tb=no", *case.pytest_args]
    start = time.perf_counter()
    try:
        subprocess.run(command, cwd=repo, stdin=subprocess.DEVNULL, capture_output=True, timeout=HUNG_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    return time.perf_counter() - start
