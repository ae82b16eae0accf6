"""The only code that writes into the user's repo: all of a patch's files, or none."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from regraft.asg.diff import FileChange
from regraft.errors import RegraftError


def check_unchanged(repo: Path, changes: Sequence[FileChange], *, half_written: bool) -> None:
    def expected(change: FileChange) -> bool:
        path = _inside(repo, change.path)
        return path.is_file() and path.read_bytes() in (change.before, *[change.after] * half_written)

    if conflicts := [change.path for change in changes if not expected(change)]:
        raise RegraftError(f"Nothing was written, as that would lose later changes to {', '.join(conflicts)}.")


def write_all(repo: Path, changes: Sequence[FileChange]) -> None:
    """Every file is staged before the first is renamed, so a full disk changes nothing."""
    targets = {_inside(repo, change.path): change for change in changes}
    renamed: list[Path] = []
    try:
        for path, change in targets.items():
            _stage(path, change.after)
        for path in targets:
            _staged(path).replace(path)
            renamed.append(path)
    except BaseException:
        for path in renamed:
            _stage(path, targets[path].before)
            _staged(path).replace(path)
        raise
    finally:
        for path in targets:
            with suppress(OSError):
                _staged(path).unlink()


def _inside(repo: Path, relative: str) -> Path:
    path = (repo / relative).resolve()
    if not path.is_relative_to(repo):
        raise RegraftError(f"Nothing was written, as {relative} leads outside the repo.")
    return path


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.regraft")


def _stage(path: Path, data: bytes) -> None:
    staged, status = _staged(path), path.stat()
    staged.unlink(missing_ok=True)
    with staged.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    with suppress(PermissionError):
        os.chown(staged, status.st_uid, status.st_gid)
    shutil.copystat(path, staged)
    # Python trusts a .pyc whose source has the same size and the same mtime, counted in whole seconds.
    now = staged.parent.stat().st_mtime
    os.utime(staged, (now, now + (int(now) == int(status.st_mtime))))
