"""The repo as it was when the run began. Every workspace is a copy of this, and is mended from it."""

import os
import re
import shutil
import time
from codecs import BOM_UTF8
from contextlib import suppress
from functools import cached_property
from math import inf
from pathlib import Path

from regraft.sandbox.backends.protocol import Backend
from regraft.sandbox.git_folders import git_folders
from regraft.sandbox.outcome import OutOfTime

TEST_CONFIGURATION = (
    "pyproject.toml",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "setup.cfg",
    "tox.ini",
)
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_DOCTEST_FILE = re.compile(r"/test[^/]*\.txt$")
_NEVER_WRITTEN = {".git", ".hg", "node_modules"}
# A file, or a folder with no Python in it, is read where it lies if it is past either of these.
LARGE_BYTES = 64 << 20
LARGE_COUNT = 2000
# Each shared folder is a mount for every process, which costs about as much as copying this many files.
_WORTH_SHARING = 40


def check_copying_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise OutOfTime("copying the repo")


class Snapshot:
    """`folder` holds the copy at `place`, an empty home and an empty tmp."""

    def __init__(
        self, repo: Path, folder: Path, backend: Backend, site_folders: list[Path], scratch: Path, deadline: float = inf
    ) -> None:
        self._deadline = deadline
        self.repo, self.folder, self.place = repo, folder, f"copy/{repo.name}"
        self._backend, self._site_folders, self._scratch = backend, site_folders, scratch
        self.environments: list[Path] = []
        self.shared: list[Path] = []
        # Those among them in which pytest by itself would find nothing.
        self.plain_data: list[Path] = []
        # Links that stay inside the repo, and where they end; all relative to it.
        self.links: dict[str, str] = {}
        self.code_folders: set[Path] = set()
        self._scratch_name = str(scratch)
        self._data_folders: dict[Path, list[str]] = {}
        self.paths = [Path(path) for path in self._with_fewer_data(self._survey(repo)[0])]
        for part in (self.place, "home", "tmp"):
            (folder / part).mkdir(parents=True)
        (folder / "copy/pytest.ini").write_text("[pytest]\n")  # pytest looks no further up.
        for path in self.paths:
            check_copying_time(deadline)
            with suppress(PermissionError, FileNotFoundError):  # The tests could not read it either.
                self._copy(path, folder / self.place / path.relative_to(repo))

    @cached_property
    def code(self) -> dict[str, str]:
        """All of its Python, by path."""
        paths = (path.relative_to(self.repo).as_posix() for path in self.paths if path.suffix == ".py")
        copies = {path: self.folder / self.place / path for path in paths}
        return {
            path: copy.read_text("utf-8", "replace")
            for path, copy in copies.items()
            if copy.is_file() and not copy.is_symlink()
        }

    def link(self, path: Path) -> None:
        """Makes a path that tests may read appear in their home too, or beside the copy, if that is where it lies."""
        for real, stand_in in ((Path.home().resolve(), "home"), (self.repo.parent, "copy")):
            if path.is_relative_to(real) and not path.is_relative_to(self.repo):
                for inner in path.iterdir() if path == real else [path]:
                    place = self.folder / stand_in / inner.relative_to(real)
                    is_inside_a_link = place.parent.resolve() != place.parent
                    if not (os.path.lexists(place) or is_inside_a_link):
                        place.parent.mkdir(parents=True, exist_ok=True)
                        place.symlink_to(inner)

    def _survey(self, folder: Path) -> tuple[list[str], int]:
        """What goes in the copy, parents first, and its size. Plain strings, as most may turn out to be shared."""
        check_copying_time(self._deadline)
        found: list[str] = []
        size = 0
        for entry in self._entries(folder):
            found.append(entry.path)
            if entry.is_symlink():
                continue
            if entry.is_dir():
                inside, its_size = self._survey_folder(Path(entry))
                has_code = Path(entry) in self.code_folders
            else:
                inside, its_size, has_code = [], entry.stat().st_size, entry.name.endswith(".py")
            if has_code:
                self.code_folders.add(folder)
            elif self._backend.confines and (its_size > LARGE_BYTES or len(inside) > LARGE_COUNT):
                self._share(Path(entry), inside)
                continue
            elif len(inside) >= _WORTH_SHARING:
                self._data_folders[Path(entry)] = inside
            found += inside
            size += its_size
        return found, size

    def _share(self, path: Path, inside: list[str]) -> None:
        has_shared_inside = any(path in other.parents and other not in self.plain_data for other in self.shared)
        if not (has_shared_inside or any(map(_DOCTEST_FILE.search, inside))):
            self.plain_data.append(path)
        self.shared = [other for other in self.shared if path not in other.parents] + [path]
        self._data_folders = {other: its for other, its in self._data_folders.items() if path not in other.parents}

    def _with_fewer_data(self, paths: list[str]) -> list[str]:
        """Many middling folders of data cost as much as one large one, so the largest are shared too."""
        left_out: set[str] = set()
        is_crowded = self._backend.confines and len(paths) > 2 * LARGE_COUNT
        while is_crowded and self._data_folders and len(paths) - len(left_out) > LARGE_COUNT / 2:
            largest = max(self._data_folders, key=lambda folder: len(self._data_folders[folder]))
            inside = self._data_folders.pop(largest)
            left_out.update(inside)
            self._share(largest, inside)
        return [path for path in paths if path not in left_out]

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        with suppress(PermissionError), os.scandir(folder) as entries:
            kept = (entry for entry in entries if entry.name not in _CACHES and entry.path != self._scratch_name)
            return [entry for entry in kept if entry.is_symlink() or entry.is_file() or entry.is_dir()]
        return []

    def _survey_folder(self, path: Path) -> tuple[list[str], int]:
        markers = (path / "pyvenv.cfg", path / "conda-meta")
        is_environment = path in self._site_folders or any(os.access(marker, os.F_OK) for marker in markers)
        if is_environment:
            self.environments.append(path)
        if self._backend.confines and (is_environment or path.name in _NEVER_WRITTEN):
            self.shared.append(path)
        elif not is_environment and path.name != "node_modules":
            return self._survey(path)
        return [], 0

    def _copy(self, path: Path, copy: Path) -> None:
        if path.is_symlink():
            self._copy_link(path, copy)
        elif path in self.shared and not self._backend.mounts:
            copy.symlink_to(path)
        elif path.is_dir():
            copy.mkdir()
        elif path in self.shared:
            copy.touch()
        elif path == self.repo / ".git" and (folders := git_folders(self.repo)):
            # A submodule's pointer is relative, and the copy may lie elsewhere.
            copy.write_bytes(b"gitdir: " + os.fsencode(folders[0]) + b"\n")
        elif path.parent == self.repo and path.name in TEST_CONFIGURATION:
            # pytest refuses one that starts with a byte-order mark, as some Windows editors save them.
            copy.write_bytes(path.read_bytes().removeprefix(BOM_UTF8))
        else:
            shutil.copy2(path, copy)

    def _copy_link(self, path: Path, copy: Path) -> None:
        target = Path(os.path.realpath(path))
        if target.is_relative_to(self.repo):
            copy.symlink_to(os.path.relpath(target, path.parent))
            self.links[path.relative_to(self.repo).as_posix()] = target.relative_to(self.repo).as_posix()
        elif self._backend.confines:
            copy.symlink_to(target)
        elif target.is_file():
            shutil.copy2(target, copy)
        elif target.is_dir() and not any(target in inner.parents for inner in (self.repo, self._scratch)):
            shutil.copytree(target, copy, ignore=_links)


def _links(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if Path(folder, name).is_symlink()]
