"""A beam: the old text up to one place, and from there what the model would rather write."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from regraft.asg.lines import TOKEN, Line, logical_lines
from regraft.reflect.model.protocol import Continuation, NextToken
from regraft.reflect.propose.prompt.excerpt import Window
from regraft.reflect.propose.prompt.suspicion import NOT_RUN

CLOSING = "\n```"
# How much of the old line the model must have copied, in tokens and characters, to be trusted to copy the rest.
_REJOIN_TOKENS, _REJOIN_CHARACTERS = 3, 6
_REJOIN_TEXT = 16
# The same for another old line, in characters. New conditions are what beams are for, so one gets longer to differ.
_COPYING, _COPYING_A_HEADER = 14, 22


class Beam(Struct, frozen=True):
    continuation: Continuation
    # Where in the old text it leaves, in bytes, and what it has written since.
    offset: int
    written: bytes
    # A log of odds, weighted by how suspect the place is.
    promise: float
    # Whether it has already been sent back to wait before writing a body.
    postponed: bool = False

    def grown(self, choice: NextToken) -> "Beam":
        continuation = Continuation(self.continuation.at, (*self.continuation.tokens, choice.token))
        return replace(
            self, continuation=continuation, written=self.written + choice.text, promise=self.promise + choice.log_odds
        )


class NewLines(Struct, frozen=True):
    """New lines that start where the line `index` of the suspect's code starts, or after its last."""

    index: int
    lines: tuple[Line, ...]


# A finished change, after its promise.
Found = tuple[float, NewLines]


class OldText:
    """The old text, as the model reads it."""

    def __init__(self, window: Window) -> None:
        self.code = window.code
        self._rows = window.rows
        # What comes after the last line that ran has no bearing on the odds before it, and is not read.
        warm = [
            row for row, (index, _) in enumerate(self._rows) if index is not None and self.code.weights[index] > NOT_RUN
        ]
        read = [text for _, text in self._rows[: max(warm, default=len(self._rows)) + 2]]
        self.text = "\n".join(read) + (CLOSING if len(read) == len(self._rows) else "")
        self._data = self.text.encode()
        self._lines = [logical_lines(text)[0] for _, text in self._rows]
        self._starts = list(accumulate((len(row.encode()) + 1 for _, row in self._rows), initial=0))

    def __len__(self) -> int:
        return len(self._data)

    def row_at(self, offset: int) -> int:
        """A row takes in the newline at its end."""
        return max(bisect_right(self._starts, offset) - 1, 0)

    def index_of(self, row: int) -> int | None:
        """Which line of the code a row starts at. Lines that were left out start after the row before them."""
        if row < len(self._rows) and self._rows[row][0] is not None:
            return self._rows[row][0]
        before = self._rows[row - 1][0] if 0 < row <= len(self._rows) else None
        return None if before is None else before + 1

    def is_shown(self, row: int) -> bool:
        return row < len(self._rows) and self._rows[row][0] is not None

    def before(self, offset: int) -> str:
        """The old text of a row up to an offset."""
        return self._data[self._starts[self.row_at(offset)] : offset].decode(errors="ignore")

    def change(self, beam: Beam) -> NewLines | None:
        """What the beam has that the old text has not. None once it is seen to be only the old text again."""
        row = self.row_at(beam.offset)
        text = (self._data[self._starts[row] : beam.offset] + beam.written).decode(errors="ignore")
        lines = logical_lines(text)
        if lines and lines[0].closed and self._is_row(row, lines[0]):
            row, lines = row + 1, lines[1:]
        index = self.index_of(row)
        if (
            index is None
            or any(line.code == "..." for line in lines)
            or (lines and len(beam.continuation.tokens) > 1 and self._is_row(row, lines[0]))
        ):
            return None
        return NewLines(index, tuple(lines))

    def rejoined(self, beam: Beam, change: NewLines) -> NewLines | None:
        """An unfinished line that has come back to copying the old one, finished with the rest of that."""
        if len(change.lines) != 1 or change.index >= len(self.code.lines):
            return None
        new, old = change.lines[0], self.code.lines[change.index]
        left_at = len(new.code) - len(beam.written.decode(errors="ignore").rstrip())
        for end in _copied_up_to(new.code, old.code, max(left_at, 0)) if new.word == old.word else ():
            whole = logical_lines(new.text + old.code[end:] + "\n")
            if len(whole) == 1 and whole[0].closed and _imbalance(whole[0].code) == 0:
                return NewLines(change.index, tuple(whole))
        return None

    def copied(self, beam: Beam, change: NewLines) -> NewLines | None:
        """With its unfinished last line finished as the one old line that it is copying."""
        if not change.lines or len(beam.continuation.tokens) < _REJOIN_TOKENS:
            return None
        *earlier, newest = change.lines
        originals = {line.code: line for line in self.code.lines if line.code.startswith(newest.code)}
        if len(originals) != 1:
            return None
        (original,) = originals.values()
        # What a `try` is for comes after its body.
        if earlier and earlier[0].word == "try" and not original.opens_block:
            return None
        if len(newest.code) < (_COPYING_A_HEADER if original.opens_block else _COPYING):
            return None
        return NewLines(change.index, (*earlier, *logical_lines(f"{newest.indent}{original.code}\n")))

    def has_header(self, line: Line) -> bool:
        """Whether the old code has a block that opens so. The model would only go on to copy its body."""
        return line.opens_block and line.word != "else" and any(line.key == old.key for old in self.code.lines)

    def _is_row(self, row: int, line: Line) -> bool:
        """Or, if it is unfinished, the start of that row."""
        if row >= len(self._rows):
            return False
        old = self._lines[row]
        return line.depth == old.depth and (line.key == old.key if line.closed else old.key.startswith(line.key))


def _copied_up_to(new: str, old: str, left_at: int) -> Iterator[int]:
    """The places in the old line, past where the two part, that the end of the new line is a copy of."""
    words = [token[0] for token in _tokens(new) if token.end() > left_at][1:][-_REJOIN_TOKENS:]
    theirs = [token for token in _tokens(old) if token.end() > left_at]
    if len(words) == _REJOIN_TOKENS and sum(map(len, words)) >= _REJOIN_CHARACTERS:
        for end in range(_REJOIN_TOKENS, len(theirs)):
            if [token[0] for token in theirs[end - _REJOIN_TOKENS : end]] == words:
                yield theirs[end - 1].end()
    # A long string is one token, and is rejoined in the middle.
    tail = new[left_at + 1 :][-_REJOIN_TEXT:]
    if len(tail) == _REJOIN_TEXT and len(tail.split()) > 2 and (start := old.find(tail, left_at)) >= 0:
        yield start + len(tail)


def _tokens(code: str) -> Sequence[re.Match[str]]:
    return [token for token in TOKEN.finditer(code) if token.lastgroup in (None, "string")]


def _imbalance(code: str) -> int:
    return sum((token[0] in "([{") - (token[0] in ")]}") for token in _tokens(code))
