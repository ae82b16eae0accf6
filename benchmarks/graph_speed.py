"""`regraft graph` on Django, against a bare parse of the same files."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.corpus.releases import release
from benchmarks.corpus.tree import Tree, write
from benchmarks.saving import save
from regraft.asg.source import parse
from regraft.errors import RegraftError

DJANGO = ("django", "5.2.7", "e0f6f12e2551b1716a95a63a1366ca91bbcd7be059862c1b18f989b1da356cdd")


def main(runs: int = 5, largest: int = 10) -> None:
    """Time `regraft graph` as a whole process on Django, then once on several renamed copies of it side by side."""
    package = {path: data for path, data in release(*DJANGO).items() if path.startswith("django/")}
    sizes = [measure(package, copies, runs if copies == 1 else 1) for copies in sorted({1, min(3, largest), largest})]
    save("graph_speed", {"package": "-".join(DJANGO[:2]), "sizes": sizes})


def measure(package: Tree, copies: int, runs: int) -> dict[str, float]:
    """Medians. The bare parse is of bytes already in memory, in a process already started."""
    code = [data for path, data in package.items() if path.endswith(".py")] * copies
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        for name in ["django", *(f"djang{number}" for number in range(1, copies))]:
            write(renamed(package, name), repo)
        target = repo / "django" if copies == 1 else repo
        timings = []
        for run in range(runs):
            os.environ["REGRAFT_HOME"] = f"{folder}/state{run}"
            first, second = (graph_process(target, Path(folder, "graph.json")) for _ in range(2))
            timings.append((bare_parse(code), *first, second[0]))
    bare, seconds, cpu_seconds, megabytes, again = map(statistics.median, zip(*timings, strict=True))
    figures = {
        "copies": copies,
        "runs": runs,
        "lines": sum(data.count(b"\n") for data in code),
        "bare_parse_seconds": round(bare, 2),
        "seconds": round(seconds, 2),
        "cpu_seconds": round(cpu_seconds, 2),
        "times_bare_parse": round(seconds / bare, 2),
        "second_time_seconds": round(again, 2),
        "second_time_times_bare_parse": round(again / bare, 2),
        "peak_megabytes": round(megabytes),
    }
    print(figures)
    return figures


def renamed(package: Tree, name: str) -> Tree:
    return {
        name + path.removeprefix("django"): data.replace(b"django", name.encode()) if path.endswith(".py") else data
        for path, data in package.items()
    }


def bare_parse(code: list[bytes]) -> float:
    start = time.perf_counter()
    for data in code:
        parse(data)
    return time.perf_counter() - start


def graph_process(repo: Path, output: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "regraft", "graph", repo, "--output", output]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RegraftError(f"regraft graph failed on {repo}.")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, kilobytes / 1024
