"""A bracket that is not closed, or closes nothing."""

import re
from collections.abc import Iterator

from regraft.asg.surgery.indentation import leading
from regraft.reflect.propose.structural.syntax_fixes.broken_file import ENDS_OPERAND, HEADER, REACH, BrokenFile, Mend

_CLOSER = {"(": ")", "[": "]", "{": "}"}


def closers(file: BrokenFile) -> Iterator[Mend]:
    """Close a bracket where its statement ends, and failing that, earlier and earlier."""
    found = re.search(
        r"'([(\[{])' was never closed|opening parenthesis '(.)'(?: on line (\d+))?", file.complaint.message
    )
    starts = [int(found[3]) - 1] if found and found[3] else [file.row] if found else file.code_rows(file.row, -1, 3)
    if found and found[2]:
        column, closer = file.complaint.column, _CLOSER[found[2]]
        yield file.spliced(file.row, column, column, closer, "close a bracket")
        yield file.spliced(file.row, column, column + 1, closer, "match a bracket")
    for start in starts:
        rows = _statement(file, start)
        for opener, column in _unclosed(file, rows)[-1:] or ([(found[1] or found[2], 0)] if found else []):
            yield from _closings(file, rows, _CLOSER[opener], column)


def _statement(file: BrokenFile, start: int) -> list[int]:
    """The row, and those below it that are indented more or only close brackets."""
    rows, margin = [start], len(leading(file.rows[start]))
    for row in file.code_rows(start + 1, 1, REACH * 4):
        if file.rows[rows[-1]][: file.end(rows[-1])].endswith(":") and HEADER.match(file.rows[start]):
            break
        if len(leading(file.rows[row])) <= margin and file.rows[row].lstrip()[0] not in ")]}":
            break
        rows.append(row)
    return rows


def _unclosed(file: BrokenFile, rows: list[int]) -> list[tuple[str, int]]:
    """The brackets that stay open, and for one on the first row, its column."""
    stack: list[tuple[str, int]] = []
    for row in rows:
        for token in file.tokens(row):
            if token[0] in _CLOSER:
                stack.append((token[0], token.end() * (row == rows[0])))
            elif stack and token[0] == _CLOSER[stack[-1][0]]:
                stack.pop()
    return stack


def _closings(file: BrokenFile, rows: list[int], closer: str, column: int) -> Iterator[Mend]:
    first, last = rows[0], rows[-1]
    is_header = bool(HEADER.match(file.rows[first]))
    if last > first and file.rows[first][: file.end(first)][-1:] in _CLOSER and not is_header:
        yield file.changed({last: f"{file.rows[last]}\n{leading(file.rows[first])}{closer}"}, "close a bracket")

    def unlikeliness(place: tuple[int, re.Match[str]]) -> int:
        row, token = place
        rest = file.rows[row][token.end() : file.end(row)].strip()
        if not ENDS_OPERAND.search(token[0]):
            return 2 if token[0] in "([{," and (rest[:1] in ",:)." or rest.startswith("->")) else 4
        # `if len(items == 0:` seldom means to pass the comparison.
        return 0 if is_header and re.match(r"[<>=!]=|[<>] ", rest) else 3 if rest[:1] in ("(", ".", "[") else 2

    ends = [(row, token) for row in reversed(rows) for token in reversed(file.tokens(row))]
    places = [(row, token) for row, token in ends if row > first or token.end() >= column]
    for row, token in sorted(places, key=unlikeliness):
        yield file.spliced(row, token.end(), token.end(), closer, "close a bracket")


def strays(file: BrokenFile) -> Iterator[Mend]:
    closers = [token for token in file.tokens(file.row) if token[0] in _CLOSER.values()]
    for token in sorted(closers, key=lambda token: abs(token.start() - file.complaint.column)):
        yield file.spliced(file.row, token.start(), token.end(), "", "remove a stray bracket")
