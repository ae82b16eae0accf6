"""The ways in which a beam's new lines can go into the old code."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from msgspec import Struct

from regraft.asg.lines import Line, block_end, is_clause
from regraft.asg.patch import Edits, replace_lines
from regraft.reflect.propose.answer.blocks import moved
from regraft.reflect.propose.answer.merge import inserted, replaced
from regraft.reflect.propose.branching.beam import NewLines
from regraft.reflect.propose.prompt.excerpt import SuspectCode

# A statement that shares less with the one that it replaces is a way of deleting it.
_LEAST_LIKENESS = 0.5
_WORD = re.compile(r"\b(?!self\b)\w+")


class Placing(Struct, frozen=True):
    patch: Edits
    verb: str
    line: int
    # How natural this use of the new lines is, from 0 to 1.
    fit: float


def placings(code: SuspectCode, change: NewLines) -> Iterator[Placing]:
    """Some will not parse, which is for the caller to find out."""
    new, rows = change.lines, [line.text for line in change.lines]
    rest = code.lines[change.index :]
    for later in rest[1:] if len(new) == 1 and not new[0].opens_block else ():
        if _same(new[0], later):
            removal = replace_lines(code.source, later.first, later.last, "")
            arrival = inserted(code.source, _insertion_line(code, change.index), [later.text + later.comment])
            yield Placing(arrival + removal, "move up", later.first, 1)
    if len(new) == 1 and len(rest) > 1 and _same(new[0], rest[1]) and not rest[0].opens_block:
        yield Placing(replace_lines(code.source, rest[0].first, rest[0].last, ""), "delete", rest[0].first, 0.2)
        return
    likeness = _likeness(new, rest[:1])
    if not new[-1].opens_block and not _repeats_neighbour(code, change):
        line = _insertion_line(code, change.index)
        yield Placing(inserted(code.source, line, rows), "add code at", line, 1 - likeness / 2)
    for count in sorted(_replaceable(new, rest)):
        old = rest[:count]
        fit = _likeness(new, old)
        if fit >= _LEAST_LIKENESS or (count == 1 and new[-1].has_role_of(old[0])):
            yield Placing(replaced(code.source, old, rows), "change", old[0].first, 0.5 + fit / 2)
    if len(new) == 1 and new[0].word in ("if", "with") and rest and _can_wrap(new[0], rest[0]):
        first, last = rest[0].first, rest[block_end(rest, 0) - 1].last
        body = moved(code.source.lines(first, last), new[0].indent + code.source.indent, code.source.indent)
        yield Placing(replace_lines(code.source, first, last, f"{rows[0]}\n{body}"), "guard", first, 0.6)


def _replaceable(new: Sequence[Line], rest: Sequence[Line]) -> set[int]:
    """How many old lines the new ones might stand for: one, a whole statement, or those that they copied."""
    if not rest:
        return set()
    keys = {line.key for line in new}
    copied = max((i + 1 for i, line in enumerate(rest[: len(new)]) if line.key in keys), default=1)
    whole = block_end(rest, 0)
    return {1, copied, whole} if whole <= len(new) + 1 and not new[-1].opens_block else {1, copied}


def _likeness(new: Sequence[Line], old: Sequence[Line]) -> float:
    """How many of the old lines' words the new ones keep."""
    ours, theirs = ([word for line in lines for word in _WORD.findall(line.key)] for lines in (new, old))
    kept = sum(block.size for block in SequenceMatcher(None, theirs, ours, autojunk=False).get_matching_blocks())
    return kept / len(theirs) if theirs else 0.0


def _same(one: Line, other: Line) -> bool:
    return (one.depth, one.key) == (other.depth, other.key)


def _repeats_neighbour(code: SuspectCode, change: NewLines) -> bool:
    beside = code.lines[max(change.index - 1, 0) : change.index + 1]
    return any(_same(line, change.lines[-1]) for line in beside)


def _can_wrap(header: Line, old: Line) -> bool:
    return header.opens_block and header.depth == old.depth and not is_clause(old) and header.word != old.word


def _insertion_line(code: SuspectCode, index: int) -> int:
    """After a docstring, and above the comments that belong to the next line."""
    if index == len(code.lines):
        return code.lines[-1].last + 1
    line, floor = code.lines[index].first, code.lines[index - 1].last + 1 if index else code.lines[0].first
    while line > floor and code.source.lines(line - 1, line - 1).lstrip().startswith("#"):
        line -= 1
    return line
