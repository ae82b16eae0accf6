"""A repo's files in memory, and on disk as a git repository."""

import re
import subprocess
from pathlib import Path

from benchmarks.corpus.manifest import CorpusError

Tree = dict[str, bytes]  # relative path -> content
PROTECTED = re.compile(  # tests, and whatever could change how they are run
    r"(^|/)(tests?/|test_[^/]*$|(conftest|setup|sitecustomize|_?pytest)(\.py$|/))"
    r"|\.(toml|ini|cfg|pth)$|\.(egg|dist)-info/"
)


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise CorpusError(f"{' '.join(map(str, command))}: {done.stderr.strip()}")
    return done.stdout


def git(repo: Path, *args: str | Path) -> str:
    settings = ["user.name=corpus", "user.email=corpus@example.invalid", "commit.gpgsign=false"]
    settings += ["core.autocrlf=false", "apply.whitespace=nowarn"]
    return run("git", *(word for s in settings for word in ("-c", s)), *args, cwd=repo)


def write(tree: Tree, dest: Path) -> None:
    for relative, content in tree.items():
        (dest / relative).parent.mkdir(parents=True, exist_ok=True)
        (dest / relative).write_bytes(content)


def differing(one: Tree, other: Tree) -> list[str]:
    return [name for name in one | other if one.get(name) != other.get(name)]


def commit(tree: Tree, dest: Path) -> None:
    if dest.exists() and any(dest.iterdir()):
        raise CorpusError(f"{dest} is not empty.")
    write(tree, dest)
    git(dest, "init", "--quiet")
    write({".git/info/exclude": b"__pycache__/\n.pytest_cache/\n"}, dest)
    git(dest, "add", "--all", "--force")
    git(dest, "commit", "--quiet", "--message", "Snapshot")


def read(repo: Path) -> Tree:
    files = {path.relative_to(repo).as_posix(): path for path in repo.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(".git/")}
