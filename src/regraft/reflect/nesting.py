"""A limit on text from outside, before a parser that recurses is given it."""

import re
from itertools import accumulate

DEEPEST = 100
_TEXT_OR_BRACKET = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'|#.*|([\[\]{}])""")
_LONG_DOTTED_KEY = re.compile(
    rf"""^[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+') *+\. *+){{{DEEPEST}}}""", re.MULTILINE
)


def is_too_deep(text: str) -> bool:
    """Of JSON or TOML."""
    steps = (1 if found[1] in "[{" else -1 for found in _TEXT_OR_BRACKET.finditer(text) if found[1])
    return any(depth > DEEPEST for depth in accumulate(steps)) or bool(_LONG_DOTTED_KEY.search(text))
