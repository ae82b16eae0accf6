"""Which files of a repo are its source."""

import os
import re
from collections.abc import Collection, Iterator
from io import FileIO
from pathlib import Path

from msgspec import Struct

from regraft.asg.ignoring import Ignored
from regraft.asg.parsing import MAX_BYTES, TOO_LARGE
from regraft.asg.source import Source
from regraft.errors import RegraftError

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
    for path, entry, is_ignored in _files(root):
        if entry.name.endswith(".py") and not is_ignored and (problem := _read(found, root, path, entry)):
            found.problems[path] = problem
        if is_ignored or path in found.problems or entry.name.endswith(_COMPILED) or entry.is_symlink():
            found.opaque.add(path.removesuffix(entry.name) + entry.name.partition(".")[0])
    return found


def is_source_path(path: str) -> bool:
    """Whether a file at this path, relative to the repo, would be source that an import could name."""
    *folders, name = path.split("/")
    is_module = name.endswith(".py") and name.removesuffix(".py").isidentifier()
    return is_module and all(re.fullmatch(r"\w[\w .-]*", each) and not each.endswith(_NEVER_SOURCE) for each in folders)


def _files(root: Path) -> Iterator[tuple[str, os.DirEntry[str], bool]]:
    """Each with whether git ignores it. An ignored folder is listed, not entered, and so is a link to a folder."""
    pending, ignored = [("", False)], Ignored(root)
    while pending:
        folder, inside_package = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(f"{root}/{folder}")}
        except OSError:
            continue
        is_package = "__init__.py" in entries
        if folder and not _holds_source(folder[:-1].rpartition("/")[2], entries, is_package or inside_package):
            continue
        if ".gitignore" in entries:
            ignored.read(folder)
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if name.startswith(".") or not name.isprintable() or (is_folder and name.endswith(_NEVER_SOURCE)):
                continue
            # A package's generated modules and local settings are part of the program.
            may_be_ignored = (is_folder or name.endswith(".py")) and not is_package
            is_ignored = may_be_ignored and folder + name + "/" * is_folder in ignored
            if is_folder and not is_ignored:
                pending.append((f"{folder}{name}/", is_package))
            elif not is_folder or any(Path(entry).glob("*.py")):
                yield folder + name, entry, is_ignored


def _holds_source(name: str, entries: Collection[str], in_package: bool) -> bool:
    is_environment = "pyvenv.cfg" in entries or "conda-meta" in entries
    return not is_environment and (in_package or name not in _BUILD_OUTPUT)


def _read(found: Discovery, root: Path, path: str, entry: os.DirEntry[str]) -> str | None:
    try:
        if entry.is_symlink():
            inside = Path(os.path.realpath(entry)).is_relative_to(root)
            return "skipped: a link to another file of the repo" if inside else "skipped: a link out of the repo"
        if not entry.is_file():
            return "skipped: not a regular file"
        if entry.stat().st_size > MAX_BYTES:
            return TOO_LARGE
        with FileIO(entry) as file:
            found.sources.append(Source(path, file.readall()))
    except OSError as error:
        return f"skipped: {error.strerror}"
    return None
