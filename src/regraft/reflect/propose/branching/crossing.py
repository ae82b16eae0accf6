"""One beam's condition with another's statement. The model pays for each part once, and the tests try the pairs."""

import heapq
import re
from collections.abc import Iterator, Sequence
from keyword import iskeyword

from regraft.asg.lines import Line, is_clause, logical_lines
from regraft.reflect.propose.branching.beam import Found, NewLines
from regraft.reflect.propose.prompt.excerpt import SuspectCode

# In logs of odds: the model never wrote the two together.
_CROSSING_COST = 1.0


def crossed(code: SuspectCode, changes: Sequence[Found], most: int) -> list[Found]:
    """The `most` likeliest pairs, each as a new branch before or beside a simple statement."""
    conditions, statements = dict[tuple[int, str], float](), dict[tuple[int, str], float]()
    for promise, change in sorted(changes, key=lambda found: -found[0]):
        first, *rest = change.lines
        if first.word == "if" and first.opens_block:
            conditions.setdefault((change.index, first.code), promise)
            if len(rest) == 1 and rest[0].leaves:
                statements.setdefault((change.index, rest[0].code), promise)
        elif not rest and not first.opens_block:
            statements.setdefault((change.index, first.code), promise)
    pairs = (
        (odds + promise - _CROSSING_COST, index, header, statement)
        for (place, header), odds in conditions.items()
        for (index, statement), promise in statements.items()
        if place == index < len(code.lines) and _names(header) & _names(code.lines[index].code)
    )
    return [
        (promise, NewLines(index, tuple(logical_lines(text + "\n"))))
        for promise, index, header, statement in heapq.nlargest(most, pairs)
        for text in _branches(code.lines[index], header, statement, code.source.indent)
    ]


def _names(code: str) -> set[str]:
    """A condition that shares none with the old statement can tell the failing test from the others only by chance."""
    return {word for word in re.findall(r"[^\W\d]\w*", code) if not iskeyword(word) and word != "self"}


def _branches(old: Line, header: str, statement: str, unit: str) -> Iterator[str]:
    if is_clause(old) or "\n" in statement + old.code:
        return
    (new,) = logical_lines(statement)
    guard, otherwise = f"{old.indent}{header}\n{old.indent}{unit}", f"\n{old.indent}else:\n{old.indent}{unit}"
    if new.leaves or not new.has_role_of(old):
        yield guard + new.code
    elif not old.opens_block:
        yield guard + new.code + otherwise + old.code
    if new.has_role_of(old) and not old.opens_block:
        yield guard + old.code + otherwise + new.code
