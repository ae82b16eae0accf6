"""Which files of a repo are its source."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from regraft.asg.source import Source
from regraft.errors import RegraftError

MAX_BYTES = 5_000_000
TOO_LARGE = f"skipped: larger than {MAX_BYTES // 1_000_000} MB"
_NEVER_SOURCE = ("__pycache__", "__pypackages__", "node_modules", "site-packages", ".egg-info", ".dist-info", ".egg")
_BUILD_OUTPUT = ("build", "_build", "dist", "buck-out")
# What shows that a module exists though it has no Python source.
_COMPILED = (".so", ".pyd", ".pyx", ".pyi", ".c", ".cpp", ".rs")


class Discovery(Struct):
    sources: list[Source] = []
    # Why a file could not be read, by path.
    problems: dict[str, str] = {}
    # The paths, less their suffix, of modules that exist but have no source here.
    opaque: set[str] = set()


def discover(root: Path) -> Discovery:
    if not root.is_dir():
        raise RegraftError(f"{root} is not a folder: give the folder of a Python repo.")
    found, root = Discovery(), root.resolve()
    for path, entry in _files(root):
        if entry.name.endswith(".py") and (problem := _read(found, root, path, entry)):
            found.problems[path] = problem
        if path in found.problems or entry.name.endswith(_COMPILED) or entry.is_dir():
            found.opaque.add(path.removesuffix(entry.name) + entry.name.partition(".")[0])
    return found


def _files(root: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """A link to a folder is listed, not entered: what it holds is outside the repo, or seen under its own path."""
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            if entry.name.startswith(".") or not entry.name.isprintable():
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield folder + entry.name, entry
            elif _holds_source(Path(entry)):
                pending.append(f"{folder}{entry.name}/")


def _holds_source(folder: Path) -> bool:
    if folder.name.endswith(_NEVER_SOURCE) or any(
        os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta")
    ):
        return False
    return folder.name not in _BUILD_OUTPUT or any(
        os.path.lexists(at / "__init__.py") for at in (folder, folder.parent)
    )


def _read(found: Discovery, root: Path, path: str, entry: os.DirEntry[str]) -> str | None:
    try:
        if entry.is_symlink():
            inside = Path(os.path.realpath(entry)).is_relative_to(root)
            return "skipped: a link to another file of the repo" if inside else "skipped: a link out of the repo"
        if not entry.is_file():
            return "skipped: not a regular file"
        if entry.stat().st_size > MAX_BYTES:
            return TOO_LARGE
        found.sources.append(Source(path, Path(entry).read_bytes()))
    except OSError as error:
        return f"skipped: {error.strerror}"
    return None
