"""Laying new code over old, so that only the statements that really differ are touched."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from regraft.asg.lines import TOKEN, Line, bare_signature, logical_lines
from regraft.asg.patch import Edits, replace_lines
from regraft.asg.source import Edit, Source, parse
from regraft.asg.syntax import is_stub, parts
from regraft.reflect.propose.answer.blocks import moved

_LEFT_OUT = re.compile(
    r"\.\.\.|…|\b(rest of|as before|as above|unchanged|omitted|the same as|remains? the same|your code|goes here"
    r"|(existing|previous|original|other|remaining) (code|logic|checks|lines|implementation))\b",
    re.IGNORECASE,
)


def merged(source: Source, first: int, last: int, code: str) -> Edits:
    """Lines `first` to `last` become `code`. Their docstrings, decorators, comments and layout stay.

    Empty if nothing differs, or if the code has a placeholder where some of the old was left out.
    """
    old_text = source.lines(first, last)
    every = logical_lines(old_text, first)
    old = [line for line in every if not line.is_docstring]
    new = logical_lines(moved(code, old[0].indent, source.indent)) if old else []
    new = _with_old_decorators([line for line in new if not line.is_docstring], old)
    if not new or has_placeholder(code, old_text):
        return ()
    # What is put after a line goes after its docstring too.
    ends = {line.first: line.last for line in every} | {
        line.first: after.last for line, after in pairwise(every) if after.is_docstring
    }
    patch: Edits = ()
    matcher = SequenceMatcher(None, [_identity(line) for line in old], [_identity(line) for line in new], False)
    for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        before, after = old[old_from:old_to], new[new_from:new_to]
        if tag != "equal":
            for was, now in zip(before, after, strict=False):
                patch += replaced(source, [was], [now.text])
            for was in before[len(after) :]:
                patch += replace_lines(source, was.first, was.last, "")
            if extra := [line.text for line in after[len(before) :]]:
                patch += inserted(source, ends[old[old_to - 1].first] + 1 if old_to else old[0].first, extra)
    return patch


def replaced(source: Source, old: Sequence[Line], rows: Sequence[str]) -> Edits:
    """The comments of the old lines stay on those that are unchanged, and on one line that takes another's place."""
    text = "\n".join(rows)
    was = source.lines(old[0].first, old[-1].last)
    comments = {}
    for token in TOKEN.finditer(was):
        code = was[was.rfind("\n", 0, token.start()) + 1 : token.start()]
        if token.lastgroup == "comment" and code.strip():
            comments[code.strip()] = code[len(code.rstrip()) :] + token[0]
    kept = [row + comments.get(row.strip(), "") for row in text.split("\n")]
    if len(old) == 1 and not any(row.endswith(old[0].comment) for row in kept):
        kept[-1] += old[0].comment
    return replace_lines(source, old[0].first, old[-1].last, "\n".join(kept))


def inserted(source: Source, before: int, rows: Sequence[str]) -> Edits:
    text = "\n".join(rows)
    past_open_end = source.line_start(before) == len(source.code) and not source.code.endswith(b"\n")
    if past_open_end and source.code:
        return (Edit(source.path, len(source.code), len(source.code), "\n" + text),)
    return (Edit(source.path, source.line_start(before), source.line_start(before), text + "\n"),)


def _identity(line: Line) -> tuple[int, str]:
    """Models drop and change annotations as they copy, so a signature is known by the rest of it."""
    bare = bare_signature(line)
    return line.depth, logical_lines(bare)[0].key if bare else line.key


def _with_old_decorators(new: list[Line], old: Sequence[Line]) -> list[Line]:
    """An answer may add a decorator or change its arguments. To leave one out is only laziness."""
    if not old or not new:
        return new
    theirs, ours = _decorators(new), _decorators(old)
    return [*(ours | theirs).values(), *new[len(theirs) :]]


def _decorators(lines: Sequence[Line]) -> dict[str, Line]:
    count = next((index for index, line in enumerate(lines) if not line.code.startswith("@")), 0)
    return {
        line.code if index and _name(line) in map(_name, lines[:index]) else _name(line): line
        for index, line in enumerate(lines[:count])
    }


def _name(decorator: Line) -> str:
    return decorator.code.partition("(")[0]


def has_placeholder(code: str, old_text: str) -> bool:
    """Whether the code stands for more than it spells out."""
    old, new = ([line for line in logical_lines(text) if not line.is_docstring] for text in (old_text, code))
    if _count_ellipses(new) > _count_ellipses(old) or (_is_stub(code) and not _is_stub(old_text)):
        return True
    comments = (token[0] for token in TOKEN.finditer(code) if token.lastgroup == "comment")
    is_shorter = len(new) <= len(old) and not _is_stub(old_text)
    loses_lines = is_shorter or len({line.key for line in old} - {line.key for line in new}) > len(old) / 2
    return loses_lines and any(_LEFT_OUT.search(each) and each.strip() not in old_text for each in comments)


def _count_ellipses(lines: Sequence[Line]) -> int:
    return sum(line.code == "..." for line in lines)


def _is_stub(code: str) -> bool:
    statements = parts(parse(moved(code, "", "    ").encode(errors="replace")).root_node)
    return len(statements) == 1 and is_stub(statements[0].child_by_field_name("definition") or statements[0])
