"""What a repair costs where the suite is long, or where the repo is full of data."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.corpus.tree import write
from benchmarks.saving import save

NETWORKX = "networkx==3.4.2"
# A file, and one token to flip in it.
FLIP = ("networkx/algorithms/cluster.py", "return 0 if triangles == 0 else triangles / contri", "/", "*")
SHOP = {
    "shop.py": b"def total(price, shipping):\n    return price - shipping\n",
    "test_shop.py": b"from shop import total\n"
    b"def test_it():\n    assert total(500, 120) == 620\n    assert total(3, 7) == 10\n",
}
DATA_FILES = 30_000


def main() -> None:
    """Repair networkx with one flipped token, beside a plain run of its suite. Then a tiny repo with much data."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REGRAFT_HOME"] = f"{folder}/state"
        figures = {"data files": data_files(Path(folder)), "networkx": networkx(Path(folder))}
    print(figures)
    save("big_repos", figures)


def networkx(folder: Path) -> dict[str, object]:
    repo, python = folder / "networkx", folder / "env/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "--python", python, "install", "pytest"], check=True)
    subprocess.run([*pip, "install", "--no-deps", "--no-compile", "--target", repo, NETWORKX], check=True)
    path, line, old, new = FLIP
    code = (repo / path).read_text()
    assert line in code
    (repo / path).write_text(code.replace(line, line.replace(old, new)))
    # Its users have run the tests before, so the bytecode is there.
    subprocess.run([python, "-m", "pytest", "--collect-only", "-q"], cwd=repo, capture_output=True)
    plain, _ = measured([python, "-m", "pytest", "-q", "--tb=no"], repo)
    ours, output = measured([sys.executable, "-P", "-m", "regraft", "repair", "--python", python, "--json"], repo)
    result = json.loads(output)
    return {
        "plain": plain,
        "repair": ours,
        **{f"times the {name}": round(ours[name] / plain[name], 2) for name in plain},
        **{name: result[name] for name in ("status", "diff", "doubted", "tokens")},
        "steps": [(step["name"], step["seconds"]) for step in result["steps"] if step["seconds"] > 0.5],
    }


def data_files(folder: Path) -> dict[str, float]:
    """The best of three repairs, in seconds, by the number of folders that the files lie in."""
    seconds = {}
    for folders in (0, 1, 100):
        repo = folder / f"shop{folders}"
        write(SHOP | {f"data{n % folders}/{n}.json": b"{}" for n in range(DATA_FILES if folders else 0)}, repo)
        command = [sys.executable, "-P", "-m", "regraft", "repair", "--python", sys.executable, "--model", "none"]
        seconds[f"{folders} folders"] = min(measured(command, repo)[0]["seconds"] for _ in range(3))
    return seconds


def measured(command: Sequence[object], folder: Path) -> tuple[dict[str, float], bytes]:
    """Of the process and all below it. Memory is the peak of their sum, in which a shared page counts once."""
    started, peak, cpu = time.perf_counter(), 0, {}
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(list(map(str, command)), cwd=folder, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, sample(process, cpu))
            time.sleep(0.1)
        figures = {"seconds": time.perf_counter() - started, "CPU seconds": sum(cpu.values()), "megabytes": peak / 1e6}
        output.seek(0)
        return {name: round(value, 2) for name, value in figures.items()}, output.read()


def sample(root: psutil.Process, cpu: dict[int, float]) -> int:
    """A sandbox's time is lost to its parent when it is killed, so each of those is followed by itself."""
    memory = 0
    with suppress(psutil.Error):
        cpu[root.pid] = sum(root.cpu_times()[:2])
        memory = root.memory_full_info().pss
        for child in root.children():
            with suppress(psutil.Error):
                family = [child, *child.children(recursive=True)]
                cpu[child.pid] = max(cpu.get(child.pid, 0), sum(sum(each.cpu_times()[:4]) for each in family))
                memory += sum(each.memory_full_info().pss for each in family)
    return memory
