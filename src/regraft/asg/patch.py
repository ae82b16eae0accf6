"""A patch: edits that are made together, in one file or several."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from regraft.asg.source import Edit, Source

Patch = tuple[Edit, ...]


def patched(sources: Mapping[str, Source], patch: Patch) -> dict[str, Source]:
    """The files that a patch changes, as they are afterwards."""
    files = sorted({edit.file for edit in patch})
    return {file: sources[file].edited(edit for edit in patch if edit.file == file) for file in files}


def replace_lines(source: Source, first: int, last: int, text: str) -> Patch:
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


def rewritten(source: Source, code: bytes) -> Patch:
    """The edits that give a file this code."""
    return replace_lines(source, 1, source.line_of(len(source.code)), code.decode())


def shifted(patch: Patch, other: Patch) -> Patch | None:
    """A patch, for the code that another patch to the same code leaves. None if they touch."""
    if _touch(patch, other):
        return None
    return tuple(_moved(edit, _growth(other, edit), edit.end - edit.start) for edit in patch)


def rebased(first: Patch, second: Patch) -> tuple[Patch, Patch] | None:
    """Two patches that were made one after the other, in the other order. None if the second touches the first."""
    written = [_moved(edit, _growth(first, edit), len(edit.text.encode())) for edit in first]
    if _touch(written, second):
        return None

    def growth_before(edit: Edit) -> int:
        ahead = (pair for pair in zip(first, written, strict=True) if pair[1].file == edit.file)
        return sum((new.end - new.start) - (old.end - old.start) for old, new in ahead if new.end <= edit.start)

    second_alone = tuple(_moved(edit, -growth_before(edit), edit.end - edit.start) for edit in second)
    return second_alone, tuple(_moved(edit, _growth(second_alone, edit), edit.end - edit.start) for edit in first)


def _touch(one: Sequence[Edit], other: Sequence[Edit]) -> bool:
    return any(a.file == b.file and a.start <= b.end and b.start <= a.end for a in one for b in other)


def _growth(patch: Patch, edit: Edit) -> int:
    """How many bytes a patch adds to the file ahead of an edit."""
    ahead = (other for other in patch if other.file == edit.file and other is not edit and other.end <= edit.start)
    return sum(len(other.text.encode()) - (other.end - other.start) for other in ahead)


def _moved(edit: Edit, shift: int, length: int) -> Edit:
    return Edit(edit.file, edit.start + shift, edit.start + shift + length, edit.text)
