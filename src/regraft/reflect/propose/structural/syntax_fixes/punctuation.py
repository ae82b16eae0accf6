"""A missing colon or comma, `=` for `==`, and the spellings of other languages."""

import re
from collections.abc import Iterator
from itertools import pairwise

from regraft.reflect.propose.structural.syntax_fixes.broken_file import (
    ENDS_OPERAND,
    HEADER,
    KEYWORD,
    REACH,
    BrokenFile,
    Mend,
)

_STARTS_OPERAND = re.compile(rf"""(?!{KEYWORD})[\w"'(\[{{*.]""")
_RESPELLINGS = (
    (r"^(\s*)print\s+([^=(\s].*)$", r"\1print(\2)", "call print"),
    (r"\belse if\b", "elif", "spell `elif`"),
    (r"\bexcept ([\w.]+|\(.*\)), (\w+):", r"except \1 as \2:", "use `except ... as`"),
    (r"<>", "!=", "spell `!=`"),
    (r"=([<>])", r"\1=", "turn a comparison round"),
    (r"\s*&&\s*", " and ", "spell `and`"),
    (r"\s*\|\|\s*", " or ", "spell `or`"),
    (r"^(\s*(?:async )?def \w+):", r"\1():", "add a parameter list"),
    (r"[;.,]$", ":", "end the line with a colon"),
)


def respellings(file: BrokenFile) -> Iterator[Mend]:
    end = file.end(file.row)
    for wrong, right, summary in _RESPELLINGS:
        yield file.spliced(file.row, 0, end, re.sub(wrong, right, file.rows[file.row][:end]), summary)


def colons(file: BrokenFile) -> Iterator[Mend]:
    for row in file.code_rows(file.row, -1, 2):
        yield file.spliced(row, file.end(row), file.end(row), ":", "add a colon")


def inner_colons(file: BrokenFile) -> Iterator[Mend]:
    for token in sorted(file.tokens(file.row), key=lambda token: abs(token.end() - file.complaint.column))[:3]:
        if HEADER.match(file.rows[file.row]) or "dictionary" in file.complaint.message:
            yield file.spliced(file.row, token.end(), token.end(), ":", "add a colon")


def comparisons(file: BrokenFile) -> Iterator[Mend]:
    signs = [token for token in file.tokens(file.row) if token[0] == "="]
    for sign in sorted(signs, key=lambda token: token.start() < file.complaint.column):
        yield file.spliced(file.row, sign.start(), sign.end(), "==", "compare with `==`")
    if len(signs) > 1:
        yield file.changed({file.row: re.sub(r" = ", " == ", file.rows[file.row])}, "compare with `==`")


def commas(file: BrokenFile) -> Iterator[Mend]:
    rows = file.code_rows(file.row, 1, REACH) if "comma" in file.complaint.message else [file.row]
    for row in [*rows[:1], *file.code_rows(file.row - 1, -1, 1), *rows[1:]]:
        tokens = file.tokens(row)
        followed = [
            one for one, other in pairwise(tokens) if other.start() > one.end() and _STARTS_OPERAND.match(other[0])
        ]
        for token in followed + tokens[-1:]:
            if ENDS_OPERAND.search(token[0]):
                yield file.spliced(row, token.end(), token.end(), ",", "add a comma")
