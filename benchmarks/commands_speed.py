"""Every command as a whole process, and every call of the API, on a small repo and a large one."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import regraft
from benchmarks.corpus.tree import commit, read
from benchmarks.saving import save

# A release whose wheel has its tests, those to run, and a file with one token to flip. None of them is in a corpus.
REPOS = {
    "toolz==1.0.0": ("toolz/tests", "toolz/itertoolz.py", b"d[item] += 1", b"d[item] -= 1"),
    "sympy==1.13.3": (
        "sympy/crypto",
        "sympy/crypto/crypto.py",
        b"shift = len(A) - key % len(A)",
        b"shift = len(A) + key % len(A)",
    ),
}


def main() -> None:
    """Seconds, of one run each. The flipped token is uncommitted, so that history and `affected` have work to do."""
    figures = {}
    for release, (tests, file, old, new) in REPOS.items():
        with tempfile.TemporaryDirectory() as folder:
            os.environ["REGRAFT_HOME"] = f"{folder}/state"
            repo, python = made(Path(folder), release)
            code = (repo / file).read_bytes()
            assert old in code
            (repo / file).write_bytes(code.replace(old, new, 1))
            (patch := Path(folder, "fix.patch")).write_bytes(
                subprocess.check_output(["git", "diff", "-R", "--no-prefix"], cwd=repo)
            )
            lines = sum(path.read_bytes().count(b"\n") for path in repo.rglob("*.py"))
            figures[release] = {
                "lines": lines,
                **commands(repo, python, tests, patch),
                **calls(repo, python, tests, patch),
            }
            print(release, figures[release])
    save("commands_speed", figures)


def made(folder: Path, release: str) -> tuple[Path, Path]:
    python, pip = folder / "env/bin/python", [sys.executable, "-m", "pip", "-q"]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    subprocess.run([*pip, "--python", python, "install", "pytest", "hypothesis", "mpmath<1.4"], check=True)
    subprocess.run([*pip, "install", "--no-deps", "--no-compile", "--target", folder / "wheel", release], check=True)
    commit(read(folder / "wheel"), folder / "repo")
    return folder / "repo", python


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return round(time.perf_counter() - started, 2)


def commands(repo: Path, python: Path, tests: str, patch: Path) -> dict[str, float]:
    outputs = []

    def run(*words: object) -> float:
        command = [sys.executable, "-P", "-m", "regraft", *map(str, words)]
        done = partial(subprocess.run, command, cwd=repo, input=b"", capture_output=True)
        seconds = timed(lambda: outputs.append(done()))
        assert outputs[-1].returncode < 2, outputs[-1].stderr
        return seconds

    pytest = partial(subprocess.run, [python, "-m", "pytest", "--tb=no", tests], cwd=repo, capture_output=True)
    pytest()
    testing = ("--python", python, "--", tests)
    seconds = {"pytest": timed(pytest), "--help": run("--help"), "graph": run("graph"), "graph again": run("graph")}
    seconds |= {f"graph {format}": run("graph", "--format", format) for format in ("html", "dot", "mermaid", "graphml")}
    seconds |= {"affected": run("affected"), "doctor": run("doctor", "--python", python), "mcp": run("mcp")}
    seconds |= {"locate": run("locate", *testing), "check": run("check", patch, *testing)}
    seconds["repair"] = run("repair", "--model", "none", "--json", *testing)
    id = re.findall(r'"run": "(.*?)"', outputs[-1].stdout.decode())[0]
    seconds |= {"runs": run("runs"), "show": run("show", id), "report": run("report", id)}
    seconds |= {"resume": run("resume", id), "approve": run("approve", id, "--doubted"), "undo": run("undo", id)}
    return seconds | {"clean": run("clean")}


def calls(repo: Path, python: Path, tests: str, patch: Path) -> dict[str, float]:
    testing, results = {"python": python, "pytest_args": [tests]}, []
    return {
        "regraft.graph": timed(lambda: regraft.graph(repo)),
        "regraft.affected": timed(lambda: regraft.affected(repo)),
        "regraft.locate": timed(lambda: regraft.locate(repo, **testing)),
        "regraft.check": timed(lambda: regraft.check(patch.read_bytes(), repo, **testing)),
        "regraft.repair": timed(lambda: results.append(regraft.repair(repo, model="none", **testing))),
        "regraft.approve": timed(lambda: regraft.approve(results[0].run, doubted=True)),
    }
