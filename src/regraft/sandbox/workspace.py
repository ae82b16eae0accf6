"""One copy of the repo, with a home and a tmp, that is put back as it was before each use.

Paths here are strings relative to the workspace's folder.
"""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from functools import partial
from math import inf
from pathlib import Path
from posixpath import join, split

from regraft.errors import RegraftError
from regraft.sandbox.bytecode import stamp
from regraft.sandbox.changes import Changes
from regraft.sandbox.scratch import remove
from regraft.sandbox.snapshot import Snapshot, check_copying_time

# None for a file that is to be absent.
Files = Mapping[str, bytes | None]
_Signature = tuple[int, ...]


def _signature(status: os.stat_result) -> _Signature:
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, status.st_ino
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns


def _within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")


def _copy_in_time(deadline: float, source: str, copy: str) -> None:
    check_copying_time(deadline)
    shutil.copy2(source, copy)


class Workspace:
    def __init__(self, snapshot: Snapshot, folder: Path, deadline: float = inf) -> None:
        self.folder, self.copy = folder, folder / snapshot.place
        self._snapshot = snapshot
        self._expected: dict[str, dict[str, _Signature]] = {"": {}}
        self._laid: dict[str, bytes | None] = {}
        # Folders made for new files. An empty one would still be a package.
        self._made: set[str] = set()
        self._places: dict[str, str] = {}
        self._changes = Changes()
        # What importing the tests wrote. It stays for as long as a process that imported them does.
        self.adopted: set[str] = set()
        shutil.copytree(snapshot.folder, folder, symlinks=True, copy_function=partial(_copy_in_time, deadline))
        self._changes.watch(str(folder), "")
        for name in self._listing(""):
            self._record(name)

    def close(self) -> None:
        self._changes.close()

    def lay(self, files: Files) -> None:
        """Call it straight after `reset`: no link that a test planted is left then."""
        wanted = {self._place(path): data for path, data in files.items()}
        unwanted = {
            folder
            for folder in self._made
            if not any(_within(path, folder) and wanted[path] is not None for path in wanted)
        }
        self._made -= unwanted
        for path in (self._laid.keys() - wanted.keys()) | unwanted:
            self._restore(path)
        for path, data in wanted.items():
            if data is None:
                self._delete(path)
            elif self._laid.get(path) != data:
                self._write(path, data)
        self._changes.take(())

    def has_original(self, path: str) -> bool:
        return (self._snapshot.folder / self._place(path)).exists()

    def reset(self) -> bool:
        """Undoes what tests did. False if they had changed something adopted."""
        intact = True
        for path in self._differences():
            known = split(path)[1] in self._expected[split(path)[0]]
            intact &= not (known and any(_within(path, adopted) for adopted in self.adopted))
            self._restore(path)
        return intact

    def adopt(self) -> None:
        for path in self._differences():
            self.adopted.add(path)
            self._forget(path)
            self._record(path)

    def disown(self) -> None:
        """Call it straight after `reset`."""
        for path in sorted(self.adopted):
            if split(path)[0] in self._expected:
                self._restore(path)
        self.adopted.clear()

    def _differences(self) -> Iterator[str]:
        # Parents come first, so a folder that was swapped for a link is mended before anything in it is touched.
        for folder in sorted(self._changes.take(self._expected)):
            if folder in self._expected:
                found, expected = self._listing(folder), self._expected[folder]
                names = [name for name in found.keys() | expected.keys() if found.get(name) != expected.get(name)]
                yield from (join(folder, name) for name in names)

    def _listing(self, folder: str) -> dict[str, _Signature]:
        with os.scandir(self.folder / folder) as entries:
            return {e.name: _signature(e.stat(follow_symlinks=False)) for e in entries if e.name != "__pycache__"}

    def _record(self, path: str) -> None:
        full = f"{self.folder}/{path}"
        if not os.path.lexists(full):
            return
        status = os.lstat(full)
        self._expected[split(path)[0]][split(path)[1]] = _signature(status)
        if stat.S_ISDIR(status.st_mode):
            self._changes.watch(full, path)
            self._expected[path] = {}
            for name in self._listing(path):
                self._record(join(path, name))

    def _forget(self, path: str) -> None:
        self._expected.get(split(path)[0], {}).pop(split(path)[1], None)
        self._laid.pop(path, None)
        for name in self._expected.pop(path, ()):
            self._forget(join(path, name))

    def _restore(self, path: str) -> None:
        if split(path)[0] not in self._expected:
            return
        original, copy = self._snapshot.folder / path, self.folder / path
        is_folder = original.is_dir() and not original.is_symlink()
        if is_folder and path in self._expected and copy.is_dir() and not copy.is_symlink():
            # It may be a mount point, or hold one, and removing it would undo the mount.
            shutil.copymode(original, copy)
            if _signature(copy.lstat()) == self._expected[split(path)[0]][split(path)[1]]:
                return
        self._forget(path)
        remove(copy)
        if is_folder:
            shutil.copytree(original, copy, symlinks=True)
        elif os.path.lexists(original):
            shutil.copy2(original, copy, follow_symlinks=False)
        self._record(path)

    def _place(self, path: str) -> str:
        """Where a file of the repo is, once links are followed."""
        if path not in self._places:
            root = self._snapshot.folder / self._snapshot.place
            real = Path(os.path.realpath(root / path))
            if not real.is_relative_to(root):
                real = Path(os.path.realpath((root / path).parent), Path(path).name)  # The link itself is replaced.
            if (
                root not in real.parents
                or real.name == ".."
                or real.is_dir()
                or self._is_shared(real.relative_to(root))
            ):
                raise RegraftError(f"{path} is not a file inside the repo, so it cannot be changed.")
            self._places[path] = real.relative_to(self._snapshot.folder).as_posix()
        return self._places[path]

    def _is_shared(self, path: Path) -> bool:
        return any((self._snapshot.repo / path).is_relative_to(shared) for shared in self._snapshot.shared)

    def _write(self, path: str, data: bytes) -> None:
        folder, name = split(path)
        self._make_folder(folder)
        before = self._expected[folder].get(name)
        copy = self.folder / path
        if before:
            remove(copy)
        with copy.open("xb") as file:
            file.write(data)
            file.flush()
            if before and stat.S_ISREG(before[0]):
                os.fchmod(file.fileno(), stat.S_IMODE(before[0]))
            os.utime(file.fileno(), (stamp(data),) * 2)
            self._expected[folder][name] = _signature(os.fstat(file.fileno()))
        self._laid[path] = data

    def _delete(self, path: str) -> None:
        self._forget(path)
        remove(self.folder / path)
        self._laid[path] = None

    def _make_folder(self, folder: str) -> None:
        if folder not in self._expected:
            self._make_folder(split(folder)[0])
            remove(self.folder / folder)
            (self.folder / folder).mkdir()
            self._record(folder)
            self._made.add(folder)
