"""The places where the model would have written something else, weighted by how suspect each is."""

import math
from collections.abc import Iterator

from regraft.asg.lines import TOKEN
from regraft.reflect.model.protocol import Continuation, NextToken, Reading, ReadToken
from regraft.reflect.propose.branching.beam import Beam, OldText
from regraft.reflect.propose.prompt.suspicion import NOT_RUN

# A model that copies is far too sure of the old text, so its odds against it are flattened.
FLATTENING = 0.6
# Each further token for one place is worth less than its odds say: they tend to mean the same.
_CROWDING = 0.15
# A string can be reworded in a hundred ways that change nothing.
_IN_STRING = 0.3
# Many real fixes are a guard, which a model that copies seldom thinks of.
_LEAST_ODDS_OF_IF = math.log(0.01)


def forks(old_text: OldText, reading: Reading) -> Iterator[Beam]:
    offset = len(old_text) - sum(len(step.taken.text) for step in reading.steps)
    for at, step in enumerate(reading.steps, len(reading.prefix) - len(reading.steps)):
        before = old_text.before(offset)
        others = [choice for choice in step.likeliest if offset >= 0 and is_alternative(before, step.taken, choice)]
        for rank, choice in enumerate(others):
            if weight := _weight(old_text, offset, before, step, choice):
                is_guard = not before.strip() and choice.text.strip() == b"if"
                odds = max(choice.log_odds, _LEAST_ODDS_OF_IF) if is_guard else choice.log_odds
                promise = FLATTENING * odds + math.log(weight) - _CROWDING * rank * (not is_guard)
                yield Beam(Continuation(at, (choice.token,)), offset, choice.text, promise)
        offset += len(step.taken.text)


def is_code(before: str, choice: NextToken) -> bool:
    """Whether a token goes on with the code: it starts no comment or docstring, and does not end the answer."""
    text = choice.text.decode(errors="replace")
    if in_string(before):
        return bool(text)
    starts_line = not before.rpartition("\n")[2].strip()
    starts_string = starts_line and text.lstrip().startswith(('"""', "'''"))
    return bool(text) and not starts_string and not text.lstrip().startswith(("#", "`"))


def is_alternative(before: str, taken: NextToken, other: NextToken) -> bool:
    """Whether another token means other code, and not only other spacing or quotes."""
    if other.token == taken.token or not is_code(before, other):
        return False
    return in_string(before) or _meaning(other.text) != _meaning(taken.text)


def in_string(text: str) -> bool:
    *_, last = TOKEN.finditer(text + " ")
    return last.lastgroup == "string"


def _meaning(text: bytes) -> tuple[bytes, bytes | None]:
    indent = text.rpartition(b"\n")[2] if b"\n" in text else None
    return b"".join(text.split()).replace(b"'", b'"'), indent if text.strip() or indent is not None else text


def _weight(old_text: OldText, offset: int, before: str, step: ReadToken, choice: NextToken) -> float:
    row = old_text.row_at(offset)
    # A token that ends the line as the old one does can differ only in what comes after it.
    if b"\n" in choice.text and b"\n" in step.taken.text and choice.text.strip() == step.taken.text.strip():
        ends_row = old_text.row_at(offset + len(step.taken.text)) > row
        return _between(old_text, row + 1) if ends_row else 0.0
    if not before.strip():
        return _between(old_text, row) if row else _of_row(old_text, row)
    if not old_text.is_shown(row):
        return 0.0
    return _of_row(old_text, row) * (_IN_STRING if in_string(before) else 1.0)


def _of_row(old_text: OldText, row: int) -> float:
    index = old_text.index_of(row)
    return old_text.code.weights[index] if index is not None and old_text.is_shown(row) else 0.0


def _between(old_text: OldText, row: int) -> float:
    """A new statement may go before a line that ran, or after a simple one."""
    index = old_text.index_of(row - 1)
    if index is None or not old_text.is_shown(row - 1):
        return _of_row(old_text, row)
    above = old_text.code.lines[index]
    return max(_of_row(old_text, row), NOT_RUN if above.opens_block or above.leaves else _of_row(old_text, row - 1) / 2)
