"""Whole-file changes, and their diffs."""

import difflib
import io
import os
from collections.abc import Iterable, Mapping

from msgspec import Struct

from regraft.asg.source import Source


class FileChange(Struct, frozen=True):
    path: str
    before: bytes
    after: bytes


def changes_between(before: Mapping[str, Source], after: Mapping[str, Source]) -> tuple[FileChange, ...]:
    changes = (FileChange(path, before[path].data, after[path].data) for path in sorted(after))
    return tuple(change for change in changes if change.before != change.after)


def exact_diff(changes: Iterable[FileChange]) -> bytes:
    """In each file's own encoding and line endings, as `git apply` needs it."""
    return b"".join(_unified(change.path, change.before, change.after) for change in changes)


def readable_diff(changes: Iterable[FileChange]) -> str:
    as_code = (FileChange(c.path, Source(c.path, c.before).code, Source(c.path, c.after).code) for c in changes)
    return exact_diff(as_code).decode(errors="replace")


def _unified(path: str, before: bytes, after: bytes) -> bytes:
    # Git ends a name with a tab if it has a space in it, and a line only at LF.
    name = os.fsencode(path) + b"\t" * (" " in path)
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
