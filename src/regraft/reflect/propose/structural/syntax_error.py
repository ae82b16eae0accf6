"""A slip that stops a file from compiling. Likely mends are compiled, never run, and those that work are offered."""

from collections.abc import Iterator
from itertools import islice

from regraft.asg.surgery.layout import difference
from regraft.asg.surgery.performing import edit_spans
from regraft.reflect.causes.symptoms import Symptom
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural.syntax_fixes.broken_file import Mend
from regraft.reflect.propose.structural.syntax_fixes.choice import mends
from regraft.sandbox.inquiring import Complaint, RepoPython

# A file is compiled for each mend that is tried, at up to 50 ms a time.
_MOST_TRIES = 80
_BATCH = 16
_MOST_ANSWERS = 6
# Python reports one error at a time, and no test gets further until the file has none.
_MOST_SLIPS = 12


def mend_syntax(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    place = symptom.frames[-1]
    source = situation.graph.sources[place.file]
    code = source.code.decode()
    complaint = situation.python.complaints([code])[0] or Complaint(symptom.name, place.line, 0)
    for rank, mend in enumerate(islice(_answers(situation.python, code, complaint, source.indent), _MOST_ANSWERS)):
        operations = edit_spans(difference(source, mend.code))
        yield Candidate(operations, f"{mend.summary} in {source.path}", round(0.9 * 0.8**rank, 3))


def _compiled(python: RepoPython, tries: Iterator[Mend]) -> Iterator[tuple[Mend, Complaint | None]]:
    while batch := list(islice(tries, _BATCH)):
        yield from zip(batch, python.complaints([mend.code for mend in batch]), strict=True)


def _answers(
    python: RepoPython, code: str, complaint: Complaint, unit: str, slips: int = _MOST_SLIPS
) -> Iterator[Mend]:
    """The mends after which the file compiles. Failing those, the first that moves the error on, with the rest."""
    onward, solved = [], False
    for mend, left in _compiled(python, islice(mends(code, complaint, unit), _MOST_TRIES)):
        if left is None:
            solved = True
            yield mend
        elif left.line > max(complaint.line, mend.line) or (
            _is_lexical(complaint) and not _is_lexical(left) and left.line < mend.line
        ):
            onward.append((mend, left))
    if solved or not onward or slips == 1:
        return
    mend, left = max(onward, key=lambda pair: pair[1].line)
    for rest in _answers(python, mend.code, left, unit, slips - 1):
        yield Mend(rest.code, f"{mend.summary}, {rest.summary}", rest.line)


def _is_lexical(complaint: Complaint) -> bool:
    """The tokenizer reads the whole file first, so its errors hide any above them."""
    return any(word in complaint.message for word in ("unterminated", "unmatched", "does not match"))
