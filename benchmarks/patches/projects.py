"""The sound code that faults are put in: released packages and small programs."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks import quixbugs
from benchmarks.corpus.build import build
from benchmarks.corpus.manifest import Json, cases, unseen_cases
from benchmarks.corpus.releases import environment
from benchmarks.corpus.tree import Tree, differing

PROGRAMS = Path(__file__).parent.parent / "programs"
_ENVIRONMENT = {"name": "programs", "version": "0", "test_deps": ["pytest==8.4.2"]}
# For each package. The corpus's own bugs are all taken, and of the others only the first few.
_MOST_UNSEEN_BUGS = 2
_SEEDED_KINDS = ("slip", "clause", "slip", "call", "branch", "rename", "deletion")


@dataclass(frozen=True)
class Fault:
    id: str
    kind: str
    file: str
    data: bytes


@dataclass(frozen=True)
class Project:
    name: str
    is_package: bool
    tree: Tree
    python: Path
    pytest_args: tuple[str, ...]
    faults: tuple[Fault, ...]
    # The kinds of fault to seed beside those, one for each entry.
    seeded_kinds: tuple[str, ...] = ()


def project_names(quixbugs_folder: Path | None) -> list[str]:
    names = [*_bugs_by_package(), *programs_in(PROGRAMS)]
    return names + [f"quixbugs-{name}" for name in (quixbugs.programs(quixbugs_folder) if quixbugs_folder else ())]


def project_named(name: str, quixbugs_folder: Path | None = None) -> Project:
    if quixbugs_folder and name.startswith("quixbugs-"):
        case = quixbugs.build(quixbugs_folder, name.removeprefix("quixbugs-"))
        faults = tuple(_faults(name, "quixbugs", case.broken, case.fixed[0]))
        return Project(name, False, case.fixed[0], case.python, case.pytest_args, faults)
    if name in _bugs_by_package():
        return _package(name)
    return program_project(programs_in(PROGRAMS)[name])


def _bugs_by_package() -> dict[str, list[Json]]:
    bugs: dict[str, list[Json]] = {}
    for entry in cases():
        if entry["kind"] == "real":
            bugs.setdefault(entry["package"], []).append(entry)
    for entry in unseen_cases():
        if len(bugs.setdefault(entry["package"], [])) < _MOST_UNSEEN_BUGS:
            bugs[entry["package"]].append(entry)
    return bugs


def _package(name: str) -> Project:
    faults: list[Fault] = []
    for entry in _bugs_by_package()[name]:
        case = build(entry)
        faults += _faults(entry["id"], "real", case.broken, case.fixed[0])
    return Project(name, True, case.fixed[0], case.python, case.pytest_args, tuple(faults), _SEEDED_KINDS)


def _faults(id: str, kind: str, broken: Tree, sound: Tree) -> Iterator[Fault]:
    for file in differing(broken, sound):
        yield Fault(id, kind, file, broken[file])


@cache
def programs_in(folder: Path) -> dict[str, Json]:
    tables = [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.toml"))]
    return {program["name"]: program for table in tables for program in table["program"]}


def program_project(program: Json) -> Project:
    name, source = program["name"], program["source"]
    tests = f"import pytest\n\nfrom {name} import *\n\n\n{program['tests']}"
    tree = {f"{name}.py": source.encode(), f"test_{name}.py": tests.encode()}
    faults = []
    for number, fault in enumerate(program["faults"], 1):
        spoiled = source.replace(fault["old"], fault["new"])
        faults.append(Fault(f"{name}-{number}", "student", f"{name}.py", spoiled.encode()))
    return Project(name, False, tree, environment(_ENVIRONMENT), (), tuple(faults))
