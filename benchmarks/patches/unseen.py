"""Whole repairs of small programs that are not in the labelled set, with one to three tests shown."""

import ast
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.corpus.build import Case
from benchmarks.corpus.manifest import Json
from benchmarks.corpus.tree import Tree, git, write
from benchmarks.patches.projects import PROGRAMS, Fault, Project, program_project, programs_in
from benchmarks.processes import regraft
from benchmarks.saving import save

_SECONDS = 60
_OPTIONS = ("--model=none", "--test-seconds=2")


def main() -> None:
    """Repair unseen small programs with no model, and let the tests that were not shown judge each patch."""
    rows = []
    for program in programs_in(PROGRAMS / "unseen").values():
        project = program_project(program)
        for number, fault in enumerate(project.faults):
            rows.append(_repair(project, fault, f"{project.name}-{number}"))
            print(rows[-1], flush=True)
    totals = dict(Counter(f"{row['offer']}, {'right' if row['right'] else 'not right'}" for row in rows))
    print(totals)
    save("weighing-unseen", {"totals": totals, "cases": rows})


def _repair(project: Project, fault: Fault, seed: str) -> Json:
    broken, test_file = project.tree | {fault.file: fault.data}, f"test_{project.name}.py"
    code = broken[test_file].decode()
    tests = {node.name: ast.get_source_segment(code, node) for node in ast.parse(code).body if hasattr(node, "name")}
    failing = _failing(project, broken)
    chance = random.Random(seed)
    first = chance.choice([name for name in tests if name in failing])
    others = [name for name in tests if name != first]
    chance.shuffle(others)
    shown = [first, *others[: chance.choice([0, 1, 2, 2])]]
    thin = code.partition("\ndef ")[0] + "\n" + "\n\n\n".join(tests[name] for name in shown) + "\n"
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        write(broken | {test_file: thin.encode()}, repo)
        case = Case(broken, (project.tree,), (), project.python, (), test_count=len(shown))
        report = regraft("repair", case, repo, _OPTIONS, timeout=_SECONDS).report
        diff = report["doubted"]["diff"] if report.get("doubted") else report.get("diff")
        if diff:
            Path(folder, "patch").write_text(diff, encoding="utf-8")
            git(repo, "apply", "../patch")
        right = bool(diff) and not _failing(project, broken | {fault.file: (repo / fault.file).read_bytes()})
    offer = "repaired" if report["status"] == "repaired" else "doubted" if diff else "no patch"
    return {"case": fault.id, "offer": offer, "right": right, "question": bool(report.get("question"))}


def _failing(project: Project, tree: Tree) -> set[str]:
    """By plain pytest. If the suite hangs, every test counts as failing."""
    with tempfile.TemporaryDirectory() as folder:
        write(tree, Path(folder))
        command = [project.python, "-m", "pytest", "-q", "--tb=no", "-rf"]
        try:
            said = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=10).stdout
        except subprocess.TimeoutExpired:
            return set(re.findall(r"def (test\w*)", tree[f"test_{project.name}.py"].decode()))
    return set(re.findall(r"^FAILED \S+::(\w+)", said, re.MULTILINE))
