"""The only code that writes into the user's repo: all of a patch's files, or none."""

import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from regraft.asg.diff import FileChange
from regraft.errors import RegraftError


def as_on_disk(repo: Path, change: FileChange, origin: str) -> FileChange:
    """With what it takes to write a file that comes or goes, and to take that back. `origin` is where it comes from."""
    if change.before is not None and change.after is not None:
        return change
    mode = stat.S_IMODE((repo / origin).stat().st_mode) if (repo / origin).is_file() else None
    missing = [folder for folder in PurePosixPath(change.path).parents if not (repo / folder).exists()]
    return replace(change, mode=mode, folder=str(missing[-1]) if missing else None)


def check_unchanged(repo: Path, changes: Sequence[FileChange], *, half_written: bool) -> None:
    def expected(change: FileChange) -> bool:
        path, allowed = _inside(repo, change.path), (change.before, *[change.after] * half_written)
        if not os.path.lexists(repo / change.path):
            return None in allowed
        return path.is_file() and path.read_bytes() in allowed

    if conflicts := [change.path for change in changes if not expected(change)]:
        raise RegraftError(f"Nothing was written, as that would lose later changes to {', '.join(conflicts)}.")


def write_all(repo: Path, changes: Sequence[FileChange]) -> None:
    """Every file is staged before the first is renamed, so a full disk changes nothing. Files are deleted last."""
    targets = {_inside(repo, change.path): change for change in sorted(changes, key=lambda each: each.after is None)}
    done: list[Path] = []
    try:
        for path, change in targets.items():
            _stage(path, change.after, change.mode)
        for path, change in targets.items():
            _put_in_place(path, change.after)
            done.append(path)
    except BaseException:
        for path in done:
            _stage(path, targets[path].before, targets[path].mode)
            _put_in_place(path, targets[path].before)
        raise
    finally:
        for path in targets:
            with suppress(OSError):
                _staged(path).unlink()
        for path, change in targets.items():
            _remove_emptied_folders(repo, path, change)


def _put_in_place(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    else:
        _staged(path).replace(path)


def _remove_emptied_folders(repo: Path, path: Path, change: FileChange) -> None:
    """Only those that were made for the file. One that is left empty could still be imported."""
    if change.folder is None or path.exists():
        return
    with suppress(OSError):
        for folder in path.parents:
            if not folder.is_relative_to(repo / change.folder):
                break
            if [entry.name for entry in folder.iterdir()] == ["__pycache__"]:
                shutil.rmtree(folder / "__pycache__")
            folder.rmdir()


def _inside(repo: Path, relative: str) -> Path:
    path = (repo / relative).resolve()
    if not path.is_relative_to(repo):
        raise RegraftError(f"Nothing was written, as {relative} leads outside the repo.")
    return path


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.regraft")


def _stage(path: Path, data: bytes | None, mode: int | None) -> None:
    if data is None:
        return
    staged = _staged(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    staged.unlink(missing_ok=True)
    with staged.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if not path.exists():
        if mode is not None:
            staged.chmod(mode)
        return
    status = path.stat()
    with suppress(PermissionError):
        os.chown(staged, status.st_uid, status.st_gid)
    shutil.copystat(path, staged)
    # Python trusts a .pyc whose source has the same size and the same mtime, counted in whole seconds.
    now = staged.parent.stat().st_mtime
    os.utime(staged, (now, now + (int(now) == int(status.st_mtime))))
