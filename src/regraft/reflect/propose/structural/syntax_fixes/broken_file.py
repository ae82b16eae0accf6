"""A file that does not compile, as rows of text, and a mend of it."""

import re
from dataclasses import dataclass

from regraft.sandbox.inquiring import Complaint

_TOKEN = re.compile(r"""\#.*|[a-zA-Z]{0,2}(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\w+|[<>=!:+\-*/%&|]=|\S""")
HEADER = re.compile(
    r"\s*(async |def |class |if\b|elif\b|else\b|for\b|while\b|try\b|except\b|finally\b|with\b|match |case )"
)
KEYWORD = r"(?:and|or|in|is|if|else|for|as|def|class|return|import|from)$"
ENDS_OPERAND = re.compile(rf"""^(?!{KEYWORD}).*[\w"')\]}}]$""")
# How far a statement may run on from the line of the complaint.
REACH = 40


@dataclass(frozen=True)
class Mend:
    code: str
    summary: str
    line: int


@dataclass(frozen=True)
class BrokenFile:
    rows: list[str]
    complaint: Complaint
    unit: str

    @property
    def row(self) -> int:
        return min(self.complaint.line, len(self.rows)) - 1

    def code_rows(self, start: int, step: int, most: int) -> list[int]:
        """Rows that hold code, from `start` down, or up with a step of -1."""
        rows = range(start, len(self.rows) if step > 0 else -1, step)[: REACH * 4]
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
