"""A patch: edits that are made together, in one file or several, and the files that then move or go."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from msgspec import Struct

from regraft.asg.source import Edit, Source


class FileMove(Struct, frozen=True, tag=True):
    file: str
    # None deletes it.
    to: str | None


Patch = tuple[Edit | FileMove, ...]
Edits = tuple[Edit, ...]


def edits_of(patch: Patch) -> Edits:
    return tuple(part for part in patch if isinstance(part, Edit))


def moves_of(patch: Patch) -> dict[str, str | None]:
    return {part.file: part.to for part in patch if isinstance(part, FileMove)}


def files_of(patch: Patch) -> set[str]:
    return {part.file for part in patch}.union(filter(None, moves_of(patch).values()))


def source_at(sources: Mapping[str, Source], path: str) -> Source:
    return sources.get(path) or Source.of(path, None)


def patched(sources: Mapping[str, Source], patch: Patch) -> dict[str, Source]:
    """The files that a patch changes, as they are afterwards."""
    edits, changed = edits_of(patch), {}
    for file in sorted({edit.file for edit in edits}):
        changed[file] = source_at(sources, file).edited(edit for edit in edits if edit.file == file)
    for file, to in moves_of(patch).items():
        if to:
            changed[to] = Source(to, (changed.get(file) or sources[file]).data)
        changed[file] = Source.of(file, None)
    return changed


def between(before: Mapping[str, Source], after: Mapping[str, Source]) -> Patch:
    """The patch that makes some files what they are in `after`."""
    patch: Patch = ()
    for path in sorted(after):
        old, new = source_at(before, path), after[path]
        if old.exists and new.exists:
            patch += rewritten(old, new.code)
        elif old.exists:
            patch += (FileMove(path, None),)
        elif new.exists:
            patch += (Edit(path, 0, 0, new.code.decode()),)
    return patch


def replace_lines(source: Source, first: int, last: int, text: str) -> Edits:
    """Put `text` in place of whole lines, with an edit only for each run of lines that differs."""
    old = source.lines(first, last).encode().splitlines(keepends=True)
    ends_open = bool(old) and not old[-1].endswith(b"\n")
    new = (text.removesuffix("\n") + "\n" * bool(text and not ends_open)).encode().splitlines(keepends=True)
    starts = list(accumulate(map(len, old), initial=source.line_start(first)))
    return tuple(
        Edit(source.path, starts[old_from], starts[old_to], b"".join(new[new_from:new_to]).decode())
        for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if tag != "equal"
    )


def rewritten(source: Source, code: bytes) -> Edits:
    """The edits that give a file this code."""
    return replace_lines(source, 1, source.line_of(len(source.code)), code.decode())


def shifted(patch: Patch, other: Patch) -> Patch | None:
    """A patch, for the code that another patch to the same code leaves. None if they touch."""
    if _touch(patch, other):
        return None
    return _shifted(patch, edits_of(other))


def rebased(first: Patch, second: Patch) -> tuple[Patch, Patch] | None:
    """Two patches that were made one after the other, in the other order. None if the second touches the first."""
    edits = edits_of(first)
    written = [_moved(edit, _growth(edits, edit), len(edit.text.encode())) for edit in edits]
    if _touch((*written, *_without_edits(first)), second):
        return None
    undoing = [
        Edit(new.file, new.start, new.end, " " * (old.end - old.start)) for old, new in zip(edits, written, strict=True)
    ]
    second_alone = _shifted(second, undoing)
    return second_alone, _shifted(first, edits_of(second_alone))


def _shifted(patch: Patch, earlier: Sequence[Edit]) -> Patch:
    edits = [_moved(edit, _growth(earlier, edit), edit.end - edit.start) for edit in edits_of(patch)]
    return (*edits, *_without_edits(patch))


def _without_edits(patch: Patch) -> Patch:
    return tuple(part for part in patch if isinstance(part, FileMove))


def _touch(one: Patch, other: Patch) -> bool:
    moved = files_of(_without_edits(one + other))
    if moved & files_of(one) & files_of(other):
        return True
    return any(a.touches(b) for a in edits_of(one) for b in edits_of(other))


def _growth(patch: Sequence[Edit], edit: Edit) -> int:
    """How many bytes a patch adds to the file ahead of an edit."""
    ahead = (other for other in patch if other.file == edit.file and other is not edit and other.end <= edit.start)
    return sum(len(other.text.encode()) - (other.end - other.start) for other in ahead)


def _moved(edit: Edit, shift: int, length: int) -> Edit:
    return Edit(edit.file, edit.start + shift, edit.start + shift + length, edit.text)
