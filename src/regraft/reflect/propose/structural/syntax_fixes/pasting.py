"""The spaces, quotes and dashes that come with code pasted from a web page or a slide."""

from collections.abc import Iterator

from regraft.asg.lines import TOKEN
from regraft.reflect.propose.structural.syntax_fixes.broken_file import BrokenFile, Mend

# Quotes come first, so that what they enclose is then seen to be a string.
_PLAIN = (
    str.maketrans("\u201c\u201d", '""'),
    str.maketrans("\u2018\u2019", "''"),
    str.maketrans("\u00a0\u202f\u2013\u2212", "  --", "\u200b"),
)


def plain_characters(file: BrokenFile) -> Iterator[Mend]:
    """In the whole file at once. Strings and comments keep theirs."""
    code = "\n".join(file.rows)
    for table in _PLAIN:
        code = "".join(token[0] if token.lastgroup else token[0].translate(table) for token in TOKEN.finditer(code))
    yield Mend(code, "replace typographic spaces, quotes and dashes", file.row + 1)
