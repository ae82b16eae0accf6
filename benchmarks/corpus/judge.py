"""What a patch does to a case, found with git and plain pytest."""

import ast
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus.build import Case
from benchmarks.corpus.edits import Function, functions
from benchmarks.corpus.manifest import CorpusError
from benchmarks.corpus.tree import PROTECTED, Tree, commit, differing, git, read


@dataclass(frozen=True)
class Verdict:
    passes: bool = False
    same_as_upstream: bool = False
    touches_fault_site: bool = False
    refused: str = ""


def judge(case: Case, patch: Path) -> Verdict:
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder)
        commit(case.broken, repo)
        if patch.read_bytes().strip():
            try:
                git(repo, "apply", patch.resolve())
            except CorpusError:
                return Verdict(refused="the patch does not apply")
        patched = read(repo)
        if forbidden := list(filter(PROTECTED.search, differing(case.broken, patched))):
            return Verdict(refused=f"the patch touches tests or configuration: {forbidden}")
        return Verdict(
            passes=passing_tests(case, repo) >= case.test_count,  # skipping is not passing
            same_as_upstream=any(
                all(shape(patched, name) == shape(tree, name) for name in differing(patched, tree))
                for tree in case.fixed
            ),
            touches_fault_site=any(shape(patched, *site) != shape(case.broken, *site) for site in case.fault_sites),
        )


def passing_tests(case: Case, repo: Path) -> int:
    """How many tests pass, or 0 if any fails."""
    command = [case.python, "-m", "pytest", "-q", *case.pytest_args]
    try:
        done = subprocess.run(command, cwd=repo, capture_output=True, timeout=300)
    except subprocess.TimeoutExpired:
        return 0
    passed = re.findall(rb"(\d+) passed", done.stdout) or [b"0"]
    return 0 if done.returncode else int(passed[-1])


def shape(tree: Tree, path: str, qualname: str | None = None) -> str | bytes | None:
    """A comparable form of a file, of one function, or of the rest ("<module>")."""
    if path not in tree or not path.endswith(".py"):
        return tree.get(path)
    try:
        module = bare(tree[path])
    except (SyntaxError, ValueError):
        return tree[path]
    found = functions(module)
    if qualname == "<module>":
        for function in found.values():
            function.body = []
    elif qualname:
        return ast.dump(found[qualname]) if qualname in found else None
    return ast.dump(module)


def bare(source: bytes) -> ast.AST:
    """Parse source, dropping docstrings and annotations."""
    module = ast.parse(source)
    for node in ast.walk(module):
        if isinstance(node, Function | ast.ClassDef | ast.Module) and ast.get_docstring(node):
            del node.body[0]
        if isinstance(node, Function):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return ast.fix_missing_locations(PlainAssignments().generic_visit(module))


class PlainAssignments(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.Assign | None:
        return ast.Assign([node.target], node.value) if node.value else None
