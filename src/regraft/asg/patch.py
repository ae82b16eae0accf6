"""A patch: edits that are made together, in one file or several."""

from collections.abc import Mapping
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
