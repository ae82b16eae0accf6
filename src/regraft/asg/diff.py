"""Whole-file changes, and their diffs."""

import difflib
import io
import os
import stat
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from regraft.asg.patch import source_at
from regraft.asg.source import Source


class FileChange(Struct, frozen=True):
    path: str
    # None where there is no such file.
    before: bytes | None
    after: bytes | None
    # For a file that comes or goes: its permissions, if they are not a new file's, and the topmost folder made for it.
    mode: int | None = None
    folder: str | None = None


def changes_between(before: Mapping[str, Source], after: Mapping[str, Source]) -> tuple[FileChange, ...]:
    changes = (FileChange(path, source_at(before, path).saved, after[path].saved) for path in sorted(after))
    return tuple(change for change in changes if change.before != change.after)


def exact_diff(changes: Sequence[FileChange]) -> bytes:
    """In each file's own encoding and line endings, as `git apply` needs it."""
    # Only git's own headers can speak of an empty file, and they do not mix with plain ones.
    if any(change.before is None or change.after is None for change in changes):
        return b"".join(_git_header(change) + _unified(change) for change in changes)
    return b"".join(map(_unified, changes))


def readable_diff(changes: Iterable[FileChange]) -> str:
    as_code = [replace(change, before=_code(change.before), after=_code(change.after)) for change in changes]
    return exact_diff(as_code).decode(errors="replace")


def _code(saved: bytes | None) -> bytes | None:
    return saved and Source("", saved).code


def _git_header(change: FileChange) -> bytes:
    name = os.fsencode(change.path)
    mode = b"100755" if (change.mode or 0) & stat.S_IXUSR else b"100644"
    header = b"diff --git a/%s b/%s\n" % (name, name)
    if change.before is None:
        return header + b"new file mode %s\n" % mode
    if change.after is None:
        return header + b"deleted file mode %s\n" % mode
    return header


def _unified(change: FileChange) -> bytes:
    # Git ends a name with a tab if it has a space in it, and a line only at LF.
    name = os.fsencode(change.path) + b"\t" * (" " in change.path)
    old_name = b"/dev/null" if change.before is None else b"a/" + name
    new_name = b"/dev/null" if change.after is None else b"b/" + name
    old, new = io.BytesIO(change.before or b"").readlines(), io.BytesIO(change.after or b"").readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, old_name, new_name)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
