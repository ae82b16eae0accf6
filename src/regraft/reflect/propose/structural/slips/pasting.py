"""The spaces, quotes and dashes that come with code pasted from a web page or a slide."""

from collections.abc import Iterator

from regraft.reflect.propose.prompt.lines import TOKEN
from regraft.reflect.propose.structural.slips.listing import Listing, Mend

_PLAIN = str.maketrans("\u00a0\u202f\u201c\u201d\u2018\u2019\u2013\u2212", "  \"\"''--", "\u200b")


def plain_characters(file: Listing) -> Iterator[Mend]:
    """In the whole file at once. Strings and comments keep theirs."""
    code = TOKEN.sub(lambda token: token[0] if token.lastgroup else token[0].translate(_PLAIN), "\n".join(file.rows))
    yield Mend(code, "replace typographic spaces, quotes and dashes", file.row + 1)
