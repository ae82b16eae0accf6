"""Cases from a checkout of QuixBugs (jkoppel/QuixBugs): one program and its tests, without the correct program."""

import ast
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.corpus.build import Case
from benchmarks.corpus.edits import functions, span
from benchmarks.corpus.judge import passing_tests, shape
from benchmarks.corpus.manifest import CorpusError
from benchmarks.corpus.releases import environment
from benchmarks.corpus.tree import write

_ENVIRONMENT = {"name": "quixbugs", "version": "0", "test_deps": ["pytest==8.4.2"]}


def programs(folder: Path) -> list[str]:
    if found := sorted(path.stem.removeprefix("test_") for path in folder.glob("python_testcases/test_*.py")):
        return found
    raise CorpusError(f"{folder} is not a checkout of QuixBugs: it has no python_testcases.")


def build(folder: Path, name: str) -> Case:
    program = f"python_programs/{name}.py"
    helpers = ("python_testcases/load_testdata.py", "python_testcases/node.py", f"json_testcases/{name}.json")
    # Under tests/, the helpers and the data are out of bounds for a patch.
    tests = [path for path in (f"python_testcases/test_{name}.py", *helpers) if (folder / path).exists()]
    broken = {path: (folder / path).read_bytes() for path in (program, "conftest.py")}
    broken |= {f"tests/{path}": (folder / path).read_bytes() for path in tests}
    good = broken | {program: _corrected(broken[program], (folder / f"correct_{program}").read_bytes())}
    names = functions(ast.parse(broken[program]))
    sites = tuple((program, name) for name in names if shape(broken, program, name) != shape(good, program, name))
    case = Case(broken, (good,), sites, environment(_ENVIRONMENT), ("tests",), test_count=0)
    with tempfile.TemporaryDirectory() as repo:
        write(good, Path(repo))
        if not (count := passing_tests(case, Path(repo))):
            raise CorpusError(f"The correct {name} does not pass its tests.")
    return replace(case, test_count=count)


def _corrected(faulty: bytes, correct: bytes) -> bytes:
    """Each program ends in strings: its specification, or other solutions. A fix keeps those of the faulty one."""
    return _split(correct)[0] + b"\n" + _split(faulty)[1]


def _split(source: bytes) -> tuple[bytes, bytes]:
    end = max(span(node).stop for node in ast.parse(source).body if not isinstance(node, ast.Expr))
    lines = source.splitlines(keepends=True)
    return b"".join(lines[:end]), b"".join(lines[end:])
