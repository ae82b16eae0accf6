"""A string that is not closed."""

import re
from collections.abc import Iterator

from regraft.asg.surgery.indentation import leading
from regraft.reflect.propose.structural.syntax_fixes.broken_file import REACH, BrokenFile, Mend


def quotes(file: BrokenFile) -> Iterator[Mend]:
    """Close a string before the punctuation that ends its line, or at a comma or bracket inside it."""
    row, text = file.row, file.rows[file.row].rstrip()
    openers = [match for match in re.finditer("[\"']", text) if text.count(match[0]) % 2]
    if not openers:
        return
    quote, start = openers[0][0], openers[0].end()
    other = "'" if quote == '"' else '"'
    if text.count(other) % 2 and (at := text.rfind(other)) >= start:
        yield file.spliced(row, at, at + 1, quote, "match a quote")
    tail = len(text.rstrip(")]},:"))
    inner = [
        match.start()
        for match in re.finditer(r"[,)\]}:]|\.\w+\(| [+%#]| (?:if|else|in|and|or|for)\b", text)
        if match.start() >= start
    ]
    # What follows the string is code, so its names are used elsewhere too.
    elsewhere = set(re.findall(r"\w+", "\n".join(file.rows[:row] + file.rows[row + 1 :])))
    likely = [at for at in inner if at < tail and set(re.findall(r"[^\W\d]\w*", text[at:])) <= elsewhere]
    for at in [*likely, *range(max(tail, start), len(text) + 1), *inner]:
        yield file.spliced(row, at, at, quote, "close a string")


def triple_quotes(file: BrokenFile) -> Iterator[Mend]:
    """An unclosed docstring swallows code up to the next one, which is where the interpreter complains."""
    marks = [(row, match) for row, text in enumerate(file.rows) for match in re.finditer('"""', text)]
    if len(marks) % 2 == 0:
        return
    pairs = zip(marks[::2], [*marks[1::2], None], strict=True)
    first, last = next(
        (one[0], other[0] if other else len(file.rows)) for one, other in pairs if not other or _opens(file, *other)
    )
    yield file.changed({first: file.rows[first] + '"""'}, "close a docstring")
    rows = [row for row in range(first + 1, last) if file.rows[row].strip()]
    for row in sorted(
        rows, key=lambda row: row > first + REACH / 2 and bool("".join(file.rows[row + 1 : row + 2]).strip())
    ):
        yield file.changed({row: f'{file.rows[row]}\n{leading(file.rows[first])}"""'}, "close a docstring")


def _opens(file: BrokenFile, row: int, mark: re.Match[str]) -> bool:
    above = file.code_rows(row - 1, -1, 1)
    under_header = (
        bool(above) and file.rows[above[0]].rstrip().endswith(":") and not file.rows[row][: mark.start()].strip()
    )
    return under_header or file.rows[row][mark.end() : mark.end() + 1].isalpha()
