"""Installed as `sitecustomize`, so that every Python that a test starts imports the copy in place of the original."""

# Every child process of a test pays for what is imported here, so pathlib is not.
# ruff: noqa: PTH110, PTH120
from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any


class Redirect:
    def __init__(self, moves: list[tuple[str, str]]) -> None:
        self._moves = moves

    def moved(self, path: str) -> str:
        """The first move that fits decides. One from a folder to itself keeps it in place."""
        for old, new in self._moves:
            if (path + "/").startswith(old + "/"):
                target = new + path[len(old) :]
                return target if os.path.exists(target) else path
        return path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or ())
        copies = [self.moved(folder) for folder in folders if self.moved(folder) != folder]
        if spec.origin and self.moved(spec.origin) != spec.origin:
            spec = spec_from_file_location(name, self.moved(spec.origin))
        if spec and copies:
            # An installed package may hold built files that its source lacks.
            spec.submodule_search_locations = copies + [folder for folder in folders if "-packages/" in folder]
        return spec


def install() -> None:
    lines = os.environ.get("REGRAFT_MOVES", "").split("\n")
    redirect = Redirect(list(zip(lines[::2], lines[1::2])))
    here = os.path.dirname(__file__)
    sys.path[:] = [redirect.moved(entry) for entry in sys.path if entry != here]
    sys.meta_path.insert(0, redirect)
    hidden = PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))


def _commanded() -> Any:
    """With the repo off the path, where its random.py would be taken for Python's."""
    path = sys.path[:]
    sys.path[:] = [_TOOLS, *_PATH_AT_START]
    try:
        return __import__("_regraft_probe.commanded").commanded
    finally:
        sys.path[:] = path


def follow_command() -> None:
    """Until it crashes, an untraced command has nothing of ours imported."""
    show = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        show(kind, error, traceback)
        _commanded().report_crash(error)

    sys.excepthook = report
    if os.environ["REGRAFT_COMMAND_TRACED"]:
        _commanded().trace()


if __name__ == "sitecustomize":
    _TOOLS, _PATH_AT_START = os.path.dirname(os.path.dirname(__file__)), sys.path[:]
    install()
    if "REGRAFT_COMMAND" in os.environ:
        follow_command()
