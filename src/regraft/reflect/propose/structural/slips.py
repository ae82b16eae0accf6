"""The usual slips of syntax, and the mends to try for each, near where the interpreter complains."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from regraft.asg.surgery.indentation import leading

_CLOSER = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(r"""\#.*|[a-zA-Z]{0,2}(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\w+|[<>=!:+\-*/%&|]=|\S""")
_HEADER = re.compile(
    r"\s*(async |def |class |if\b|elif\b|else\b|for\b|while\b|try\b|except\b|finally\b|with\b|match |case )"
)
_KEYWORD = r"(?:and|or|in|is|if|else|for|as|def|class|return|import|from)$"
_STARTS_OPERAND = re.compile(rf"""(?!{_KEYWORD})[\w"'(\[{{*.]""")
_ENDS_OPERAND = re.compile(rf"""^(?!{_KEYWORD}).*[\w"')\]}}]$""")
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
# How far a statement may run on from the line of the complaint.
_REACH = 40


@dataclass(frozen=True)
class Complaint:
    message: str
    line: int
    # In characters, from 0.
    column: int


@dataclass(frozen=True)
class Mend:
    code: str
    summary: str
    line: int


@dataclass(frozen=True)
class _File:
    rows: list[str]
    complaint: Complaint
    unit: str

    @property
    def row(self) -> int:
        return min(self.complaint.line, len(self.rows)) - 1

    def code_rows(self, start: int, step: int, most: int) -> list[int]:
        """Rows that hold code, from `start` down, or up with a step of -1."""
        rows = range(start, len(self.rows) if step > 0 else -1, step)[: _REACH * 4]
        return [row for row in rows if self.end(row)][:most]

    def tokens(self, row: int) -> list[re.Match[str]]:
        return [token for token in _TOKEN.finditer(self.rows[row]) if not token[0].startswith("#")]

    def end(self, row: int) -> int:
        """Where the row's code ends, before any comment."""
        return max((token.end() for token in self.tokens(row)), default=0)

    def changed(self, rows: dict[int, str], summary: str) -> Mend:
        code = "\n".join(rows.get(row, text) for row, text in enumerate(self.rows))
        return Mend(code, f"{summary} on line {min(rows) + 1}", max(rows) + 1)

    def spliced(self, row: int, start: int, end: int, text: str, summary: str) -> Mend:
        return self.changed({row: self.rows[row][:start] + text + self.rows[row][end:]}, summary)


def mends(code: str, complaint: Complaint, unit: str) -> Iterator[Mend]:
    """Likeliest first."""
    file, seen = _File(code.split("\n"), complaint, unit), {code}
    named = [kind for wording, kind in _KINDS if re.search(wording, complaint.message)]
    for kind in dict.fromkeys(
        [*named, _respellings, _colons, _comparisons, _closers, _commas, _inner_colons, _quotes, _triple_quotes]
    ):
        for mend in kind(file):
            if mend.code not in seen:
                seen.add(mend.code)
                yield mend


def _respellings(file: _File) -> Iterator[Mend]:
    end = file.end(file.row)
    for wrong, right, summary in _RESPELLINGS:
        yield file.spliced(file.row, 0, end, re.sub(wrong, right, file.rows[file.row][:end]), summary)


def _colons(file: _File) -> Iterator[Mend]:
    for row in file.code_rows(file.row, -1, 2):
        yield file.spliced(row, file.end(row), file.end(row), ":", "add a colon")


def _inner_colons(file: _File) -> Iterator[Mend]:
    for token in sorted(file.tokens(file.row), key=lambda token: abs(token.end() - file.complaint.column))[:3]:
        if _HEADER.match(file.rows[file.row]) or "dictionary" in file.complaint.message:
            yield file.spliced(file.row, token.end(), token.end(), ":", "add a colon")


def _comparisons(file: _File) -> Iterator[Mend]:
    signs = [token for token in file.tokens(file.row) if token[0] == "="]
    for sign in sorted(signs, key=lambda token: token.start() < file.complaint.column):
        yield file.spliced(file.row, sign.start(), sign.end(), "==", "compare with `==`")
    if len(signs) > 1:
        yield file.changed({file.row: re.sub(r" = ", " == ", file.rows[file.row])}, "compare with `==`")


def _commas(file: _File) -> Iterator[Mend]:
    rows = file.code_rows(file.row, 1, _REACH) if "comma" in file.complaint.message else [file.row]
    for row in [*rows[:1], *file.code_rows(file.row - 1, -1, 1), *rows[1:]]:
        tokens = file.tokens(row)
        followed = [
            one for one, other in pairwise(tokens) if other.start() > one.end() and _STARTS_OPERAND.match(other[0])
        ]
        for token in followed + tokens[-1:]:
            if _ENDS_OPERAND.search(token[0]):
                yield file.spliced(row, token.end(), token.end(), ",", "add a comma")


def _closers(file: _File) -> Iterator[Mend]:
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


def _statement(file: _File, start: int) -> list[int]:
    """The row, and those below it that are indented more or only close brackets."""
    rows, margin = [start], len(leading(file.rows[start]))
    for row in file.code_rows(start + 1, 1, _REACH * 4):
        if file.rows[rows[-1]][: file.end(rows[-1])].endswith(":") and _HEADER.match(file.rows[start]):
            break
        if len(leading(file.rows[row])) <= margin and file.rows[row].lstrip()[0] not in ")]}":
            break
        rows.append(row)
    return rows


def _unclosed(file: _File, rows: list[int]) -> list[tuple[str, int]]:
    """The brackets that stay open, and for one on the first row, its column."""
    stack: list[tuple[str, int]] = []
    for row in rows:
        for token in file.tokens(row):
            if token[0] in _CLOSER:
                stack.append((token[0], token.end() * (row == rows[0])))
            elif stack and token[0] == _CLOSER[stack[-1][0]]:
                stack.pop()
    return stack


def _closings(file: _File, rows: list[int], closer: str, column: int) -> Iterator[Mend]:
    first, last = rows[0], rows[-1]
    is_header = bool(_HEADER.match(file.rows[first]))
    if last > first and file.rows[first][: file.end(first)][-1:] in _CLOSER and not is_header:
        yield file.changed({last: f"{file.rows[last]}\n{leading(file.rows[first])}{closer}"}, "close a bracket")

    def unlikeliness(place: tuple[int, re.Match[str]]) -> int:
        row, token = place
        rest = file.rows[row][token.end() : file.end(row)].strip()
        if not _ENDS_OPERAND.search(token[0]):
            return 2 if token[0] in "([{," and (rest[:1] in ",:)." or rest.startswith("->")) else 4
        # `if len(items == 0:` seldom means to pass the comparison.
        return 0 if is_header and re.match(r"[<>=!]=|[<>] ", rest) else 3 if rest[:1] in ("(", ".", "[") else 2

    ends = [(row, token) for row in reversed(rows) for token in reversed(file.tokens(row))]
    places = [(row, token) for row, token in ends if row > first or token.end() >= column]
    for row, token in sorted(places, key=unlikeliness):
        yield file.spliced(row, token.end(), token.end(), closer, "close a bracket")


def _strays(file: _File) -> Iterator[Mend]:
    closers = [token for token in file.tokens(file.row) if token[0] in _CLOSER.values()]
    for token in sorted(closers, key=lambda token: abs(token.start() - file.complaint.column)):
        yield file.spliced(file.row, token.start(), token.end(), "", "remove a stray bracket")


def _quotes(file: _File) -> Iterator[Mend]:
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


def _triple_quotes(file: _File) -> Iterator[Mend]:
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
        rows, key=lambda row: row > first + _REACH / 2 and bool("".join(file.rows[row + 1 : row + 2]).strip())
    ):
        yield file.changed({row: f'{file.rows[row]}\n{leading(file.rows[first])}"""'}, "close a docstring")


def _opens(file: _File, row: int, mark: re.Match[str]) -> bool:
    above = file.code_rows(row - 1, -1, 1)
    under_header = (
        bool(above) and file.rows[above[0]].rstrip().endswith(":") and not file.rows[row][: mark.start()].strip()
    )
    return under_header or file.rows[row][mark.end() : mark.end() + 1].isalpha()


def _indents(file: _File) -> Iterator[Mend]:
    """Move the row, or the one above it, to a depth that the rows round it have: alone, or with those that follow."""
    if "tab" in file.complaint.message or any(
        leading(text).strip(file.unit) for text in file.rows[max(0, file.row - 1) : file.row + 1]
    ):
        yield from _retabbed(file)
    above = file.code_rows(file.row - 1, -1, 1)
    for row in [file.row, *above]:
        for margin in _margins(file, row):
            own = leading(file.rows[row])
            block = _block(file, row)
            for rows in dict.fromkeys([block[:1], block]):
                yield file.changed(
                    {at: margin + file.rows[at].removeprefix(own) for at in rows}, "mend the indentation"
                )


def _margins(file: _File, row: int) -> list[str]:
    above = file.code_rows(row - 1, -1, _REACH)
    if not above:
        return [""]
    below = [leading(file.rows[at]) for at in file.code_rows(row + 1, 1, 1)]
    margin, own = leading(file.rows[above[0]]), leading(file.rows[row])
    if file.rows[above[0]][: file.end(above[0])].endswith(":"):
        return [one for one in [*below, margin + file.unit] if len(one) > len(margin)]
    around = dict.fromkeys([*(leading(file.rows[at]) for at in above), *below, ""])
    return sorted((one for one in around if one != own), key=lambda one: abs(len(one) - len(own)))[:4]


def _block(file: _File, row: int) -> tuple[int, ...]:
    """The row and those that follow at its depth or deeper, up to a blank line at the margin."""
    own, rows = leading(file.rows[row]), [row]
    for at in file.code_rows(row + 1, 1, _REACH * 4):
        if not file.rows[at].startswith(own) or (not own and not leading(file.rows[at]) and at > rows[-1] + 1):
            break
        rows.append(at)
    return tuple(rows)


def _retabbed(file: _File) -> Iterator[Mend]:
    for width in (4, 8, 2):
        odd, even = (" " * width, "\t") if file.unit == "\t" else ("\t", " " * width)
        rows = {
            at: leading(text).replace(odd, even) + text.lstrip(" \t")
            for at, text in enumerate(file.rows)
            if odd in leading(text)
        }
        near = {at: text for at, text in rows.items() if abs(at - file.row) <= 1}
        yield from (file.changed(some, "use one kind of indentation") for some in (near, rows) if some)


_KINDS: tuple[tuple[str, Callable[[_File], Iterator[Mend]]], ...] = (
    ("indent|outside (function|loop)", _indents),
    ("expected ':'|':' expected", _colons),
    ("expected ':'|':' expected", _inner_colons),
    ("never closed|does not match|unexpected EOF", _closers),
    ("unmatched", _strays),
    ("unterminated|triple-quoted", _triple_quotes),
    ("unterminated string|EOL while", _quotes),
    ("'=='", _comparisons),
    ("comma", _commas),
)
