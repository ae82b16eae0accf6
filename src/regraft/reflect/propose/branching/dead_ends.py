"""The beams that can come to nothing, told as early as their text allows."""

import re
from collections.abc import Iterator, Sequence
from keyword import iskeyword, issoftkeyword

from regraft.asg.lines import TOKEN, Line, is_clause
from regraft.reflect.propose.branching.beam import NewLines
from regraft.reflect.propose.branching.names import NamesAtHand

_OPENERS = {")": "(", "]": "[", "}": "{"}
# The headers that each clause may follow.
_FOLLOWS = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "for", "while", "except", "async"),
    "except": ("try", "except"),
    "finally": ("try", "except", "else"),
}
_DECLARING = ("def", "async", "class", "import", "from", "global", "nonlocal", "match", "case")
_BINDING = ("as", "for", "lambda")
_STRING = '""'


def is_dead_end(change: NewLines, old: Sequence[Line], names: NamesAtHand) -> bool:
    if not change.lines:
        return False
    *earlier, newest = change.lines
    if _has_left(change, old) or _is_misplaced(newest, [*old[: change.index], *earlier]):
        return True
    # A suspect with a syntax error is no guide to what parses.
    replaced = old[change.index : change.index + 1]
    if _cannot_parse(newest) and not any(map(_cannot_parse, replaced)):
        return True
    return _invents(change.lines, names)


def _has_left(change: NewLines, old: Sequence[Line]) -> bool:
    """Whether the beam has gone on to other things: past the suspect's end, or past the block that it opened."""
    first, newest = change.lines[0], change.lines[-1]
    is_outside = first.depth <= old[0].depth and old[0].word in ("def", "async") and change.index > 0
    is_past_block = first.opens_block and newest is not first and newest.depth <= first.depth
    return is_outside or (is_past_block and not is_clause(newest)) or newest.depth < first.depth


def _is_misplaced(line: Line, above: Sequence[Line]) -> bool:
    if not above:
        return False
    if above[-1].opens_block != (line.depth > above[-1].depth):
        return True
    if not (is_clause(line) and (line.closed or line.code != line.word)):
        return False
    header = next((each for each in reversed(above) if each.depth <= line.depth), None)
    return not header or header.depth < line.depth or header.word not in _FOLLOWS[line.word]


def _cannot_parse(line: Line) -> bool:
    """However it goes on: it closes a bracket that is not open, or has two values with nothing between them."""
    words, brackets = _finished_words(line), []
    for before, word in zip(["", *words], words, strict=False):
        if word in _OPENERS.values():
            brackets.append(word)
        if word in _OPENERS and (not brackets or brackets.pop() != _OPENERS[word]):
            return True
        follows_a_value = (_is_name(before) and not issoftkeyword(before)) or before in _OPENERS
        if follows_a_value and _is_name(word):
            return True
    return False


def _invents(lines: Sequence[Line], names: NamesAtHand) -> bool:
    if any(line.word in _DECLARING for line in lines):
        return False
    started = re.search(r"\bself\.(\w+)$", lines[-1].code)
    # At the start of a statement it may be a new attribute.
    if started and started.start() and not lines[-1].closed and not names.has_member_starting(started[1]):
        return True
    bound: set[str] = set()
    for line in lines:
        words = _finished_words(line)
        bound |= _bound_in(words)
        if not all(name in bound or names.may_exist(name) for name in _read_in(words, line.closed)):
            return True
    return False


def _bound_in(words: Sequence[str]) -> set[str]:
    targets = [index for index, word in enumerate(words) if word == "=" and "=" not in words[index + 1 : index + 2]]
    targets = [index for index in targets if words[index - 1] not in "=!<>"]
    bound = set(words[: max(targets, default=0)])
    for index, word in enumerate(words):
        if word in _BINDING:
            for following in words[index + 1 :]:
                if following in ("in", ":"):
                    break
                bound.add(following)
    return bound | {f"self.{word}" for word in bound}


def _read_in(words: Sequence[str], is_closed: bool) -> Iterator[str]:
    """Inside brackets a plain name may yet be bound by a `for`, and at the start of a statement by a `=`."""
    depth, has_begun = 0, False
    padded = ["", "", *words, ""]
    for index, word in enumerate(words):
        owner, before, following = padded[index], padded[index + 1], padded[index + 3]
        depth += (word in "([{") - (word in ")]}")
        has_begun |= iskeyword(word) or word == "="
        is_sure = is_closed or has_begun or following == "("
        if not (_is_name(word) and is_sure) or following == _STRING:
            continue
        if before == ".":
            if owner == "self":
                yield f"self.{word}"
        elif following == "(" or (not depth and (following or is_closed)):
            yield word


def _finished_words(line: Line) -> list[str]:
    """A word at the very end may still grow."""
    tokens = [token for token in TOKEN.finditer(line.code) if token.lastgroup in (None, "string")]
    words = [_STRING if token.lastgroup else token[0] for token in tokens]
    return words[:-1] if words and words[-1].isidentifier() and not line.closed else words


def _is_name(word: str) -> bool:
    return word.isidentifier() and not iskeyword(word)
