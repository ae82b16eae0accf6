"""Where a project begins, and what the user's words mean from there."""

import os
import shlex
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from regraft.reflect.engine.home import repo_root

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini", "manage.py")
_TEST_FOLDERS = ("test", "tests")
_TAKE_NO_PATH = ("-k", "-m", "-p", "-o")


def repo_at(path: str | os.PathLike[str] | None) -> Path:
    """With no path, the top of the project that the current folder is in."""
    if path is not None:
        return repo_root(path)
    here, home = Path.cwd().resolve(), Path.home().resolve()
    folders = [here, *(folder for folder in here.parents if folder not in (home, *home.parents))]
    # A folder that anyone may write to, such as /tmp, is nobody's project.
    folders = [folder for folder in folders if folder == here or not folder.stat().st_mode & 0o002]
    checkout = next((place for place, folder in enumerate(folders) if (folder / ".git").exists()), None)
    folders = folders if checkout is None else folders[: checkout + 1]
    marked = (folder for folder in folders if any((folder / marker).is_file() for marker in _MARKERS))
    if top := next(marked, None):
        return top
    # Outside a checkout, the only sign of being in a part of something is a folder for tests.
    reach = folders if checkout is not None else folders[: 1 + (here.name in _TEST_FOLDERS)]
    return next(filter(_has_code_and_tests, reach), folders[checkout or 0])


def _has_code_and_tests(folder: Path) -> bool:
    """As one exercise of a course has, among others in the same checkout."""
    names = [path.name for path in (*folder.glob("*.py"), *(marker.parent for marker in folder.glob("*/*.py")))]
    tests = [name for name in names if name.startswith("test") or name.endswith("_test.py")]
    is_a_part = "__init__.py" in names or folder.name in _TEST_FOLDERS
    return bool(tests) and len(tests) < len(names) and not is_a_part


def arguments_from(repo: Path, here: Path, arguments: Sequence[str]) -> list[str]:
    """pytest runs in the repo's top folder, so a path that was typed elsewhere must be made relative to that."""
    moved = []
    for before, word in pairwise(["", *arguments]):
        path, separator, test = word.partition("::")
        is_path = path and before not in _TAKE_NO_PATH and os.access(here / path, os.F_OK)
        moved.append(os.path.relpath(here / path, repo) + separator + test if is_path and here != repo else word)
    return moved


def from_the_top(repo: Path, given: object, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, as they read in the top folder. With a path `given`, they were written for that already."""
    here, moved = Path.cwd().resolve(), dict(options)
    if given is None and repo in here.parents:
        if moved.get("pytest_args"):
            moved["pytest_args"] = arguments_from(repo, here, moved["pytest_args"])
        if moved.get("command"):
            moved["command"] = f"cd {shlex.quote(f'./{here.relative_to(repo)}')} && {moved['command']}"
    return moved
