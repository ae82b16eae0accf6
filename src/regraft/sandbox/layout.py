"""How a repo's tests are laid out and run, where pytest by itself would not know."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from regraft.sandbox.snapshot import TEST_CONFIGURATION, Snapshot

_HOLDS_TESTS = re.compile(r"^\s*(async )?def test", re.MULTILINE)
_DJANGO_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE["']\s*(?:,|\]\s*=)\s*["']([\w.]+)""")
_IN_PARALLEL = re.compile(r"""(?:^|[\s"'=])(?:-n|--numprocesses)["',=\s]*(?:auto|logical|[2-9]|[1-9]\d)""")


class Django(Struct, frozen=True):
    # That of manage.py, relative to the repo.
    folder: str
    settings: str


class Layout(Struct, frozen=True):
    # Those that unittest finds and pytest does not, such as tests.py.
    test_files: tuple[str, ...]
    django: Django | None
    # Whether the repo itself runs its tests in several processes, which shows that its files do not need each other.
    is_parallel: bool


def layout_of(snapshot: Snapshot, pytest_args: Sequence[str], *, has_pytest: bool) -> Layout:
    code, django = snapshot.code, _django(snapshot)
    names = {path: path.rpartition("/")[2] for path in code}
    by_pytest = {path for path, name in names.items() if name.startswith("test_") or name.endswith("_test.py")}
    # In a repo that is made for pytest, a tests.py is as likely a module about tests.
    is_for_unittest = django or not has_pytest or not by_pytest
    others = [path for path, name in names.items() if name.startswith("test") and path not in by_pytest]
    test_files = [path for path in others if is_for_unittest and _HOLDS_TESTS.search(code[path])]
    return Layout(tuple(test_files), django, _is_parallel(snapshot.repo, pytest_args))


def _django(snapshot: Snapshot) -> Django | None:
    """None too where a conftest.py sets Django up by itself."""
    code = snapshot.code
    managers = [path for path in code if re.fullmatch(r"([^/]+/)?manage\.py", path)]
    manager = min(managers, key=len, default="")
    settings = _DJANGO_SETTINGS.findall(code.get(manager, ""))
    conftests = (code[path] for path in code if path.endswith("conftest.py"))
    if not settings or any(re.search(r"django\.setup\(|settings\.configure\(", text) for text in conftests):
        return None
    return Django(manager.rpartition("/")[0], next((name for name in settings if "test" in name), settings[0]))


def _is_parallel(repo: Path, pytest_args: Sequence[str]) -> bool:
    files = (repo / name for name in TEST_CONFIGURATION)
    lines = [line for file in files if file.is_file() for line in file.read_text("utf-8", "replace").splitlines()]
    text = " ".join([*(line.partition("#")[0] for line in lines), os.environ.get("PYTEST_ADDOPTS", ""), *pytest_args])
    # Tests of one group must share a process, and pytest stops if a named test is in a file that is left out.
    is_bound = "loadgroup" in text or any("::" in argument for argument in pytest_args)
    return bool(_IN_PARALLEL.search(text)) and not is_bound
