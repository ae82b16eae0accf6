"""Folders that last for one run, and the removal of those that a killed run left."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "sandbox-"


def remove(path: Path) -> None:
    """Whatever is there, even a folder that a test made unreadable. Links are not followed."""
    if not path.is_dir() or path.is_symlink():
        path.unlink(missing_ok=True)
        return
    path.chmod(0o700)
    for folder, names, _ in os.walk(path):
        for inner in (Path(folder, name) for name in names):
            if not inner.is_symlink():
                inner.chmod(0o700)
    shutil.rmtree(path)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder(scratch: Path) -> Iterator[Path]:
    """A private folder. It is locked while in use, and the kernel drops the lock however the process ends."""
    scratch.mkdir(parents=True, exist_ok=True)
    with _locked(scratch, fcntl.LOCK_SH):
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=scratch)).resolve()
        descriptor = os.open(folder, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    try:
        yield folder
    finally:
        with suppress(OSError):  # The next sweep tries again.
            remove(folder)
        os.close(descriptor)


def sweep(scratch: Path) -> None:
    """Removes the folders of runs that are no longer alive."""
    with suppress(FileNotFoundError), _locked(scratch, fcntl.LOCK_EX):
        for folder in scratch.glob(f"{_PREFIX}*"):
            with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                remove(folder)
