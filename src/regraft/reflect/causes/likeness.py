"""How alike two names are."""

import re
from difflib import SequenceMatcher

_VAGUE_WORDS = frozenset({"get", "set", "is", "to", "of", "by", "from", "for", "the", "a", "in", "as", "make", "do"})


def words(prose: str) -> set[str]:
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", prose)
    return {word.lower().removesuffix("s") for word in found if word.lower() not in _VAGUE_WORDS}


def likeness(one: str, other: str) -> float:
    """From 0 to 1, by letters or by whole words."""
    shared = words(one) & words(other)
    by_words = 0.3 + 0.6 * len(shared) / len(words(one) | words(other)) if shared else 0.0
    by_letters = SequenceMatcher(None, one.lower().strip("_"), other.lower().strip("_")).ratio()
    return max(by_words, by_letters if by_letters >= 0.6 else by_letters / 2)


def style_likeness(one: str, other: str) -> float:
    """A rename seldom turns a CONSTANT into a Class or a function, and not often a private name into a public one."""
    cases = {(name.isupper(), name.lstrip("_")[:1].isupper()) for name in (one, other)}
    return (1 if len(cases) == 1 else 0.3) * (1 if one.startswith("_") == other.startswith("_") else 0.5)
