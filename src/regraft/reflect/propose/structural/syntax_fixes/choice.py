"""Which mends to try for a complaint, and in what order."""

import re
from collections.abc import Callable, Iterator

from regraft.reflect.propose.structural.syntax_fixes.brackets import closers, strays
from regraft.reflect.propose.structural.syntax_fixes.broken_file import BrokenFile, Mend
from regraft.reflect.propose.structural.syntax_fixes.margins import indents
from regraft.reflect.propose.structural.syntax_fixes.pasting import plain_characters
from regraft.reflect.propose.structural.syntax_fixes.punctuation import (
    colons,
    commas,
    comparisons,
    inner_colons,
    respellings,
)
from regraft.reflect.propose.structural.syntax_fixes.strings import quotes, triple_quotes
from regraft.sandbox.inquiring import Complaint

_KINDS: tuple[tuple[str, Callable[[BrokenFile], Iterator[Mend]]], ...] = (
    ("invalid (non-printable )?character", plain_characters),
    ("indent|outside (function|loop)", indents),
    ("expected ':'|':' expected", colons),
    ("expected ':'|':' expected", inner_colons),
    ("never closed|does not match|unexpected EOF", closers),
    ("unmatched", strays),
    ("unterminated|triple-quoted", triple_quotes),
    ("unterminated string|EOL while", quotes),
    ("'=='", comparisons),
    ("comma", commas),
)


def mends(code: str, complaint: Complaint, unit: str) -> Iterator[Mend]:
    """Likeliest first."""
    file, seen = BrokenFile(code.split("\n"), complaint, unit), {code}
    named = [kind for wording, kind in _KINDS if re.search(wording, complaint.message)]
    for kind in dict.fromkeys(
        [*named, respellings, colons, comparisons, closers, commas, inner_colons, quotes, triple_quotes]
    ):
        for mend in kind(file):
            if mend.code not in seen:
                seen.add(mend.code)
                yield mend
