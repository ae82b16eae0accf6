"""A slip that stops a file from compiling. Likely mends are compiled, never run, and those that work are offered."""

import warnings
from collections.abc import Iterator
from itertools import islice

from regraft.asg.source import Source, parse
from regraft.asg.surgery.layout import difference, first_line, last_line
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural.slips.choice import mends
from regraft.reflect.propose.structural.slips.listing import Complaint, Mend
from regraft.reflect.propose.structural.symptoms import Symptom

# A file is compiled for each mend that is tried, at up to 50 ms a time.
_MOST_TRIES = 80
_MOST_ANSWERS = 6
# Python reports one error at a time, and no test gets further until the file has none.
_MOST_SLIPS = 12


def mend_syntax(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    place = symptom.frames[-1]
    source = situation.graph.sources[place.file]
    code = source.code.decode()
    complaint = _complaint(code)
    # The repo's Python may be newer than ours, and take syntax that ours stops at.
    too_new = complaint is not None and complaint.line < place.line and _parses_at(source, complaint.line)
    if complaint is None or too_new:
        complaint = Complaint(symptom.name, place.line, 0)
    answers = _by_grammar(code, complaint, source.indent) if too_new else _answers(code, complaint, source.indent)
    for rank, mend in enumerate(islice(answers, _MOST_ANSWERS)):
        yield Candidate(difference(source, mend.code), f"{mend.summary} in {source.path}", round(0.9 * 0.8**rank, 3))


def _answers(code: str, complaint: Complaint, unit: str, slips: int = _MOST_SLIPS) -> Iterator[Mend]:
    """The mends after which the file compiles. Failing those, the first that moves the error on, with the rest."""
    onward, solved = [], False
    for mend in islice(mends(code, complaint, unit), _MOST_TRIES):
        left = _complaint(mend.code)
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
    for rest in _answers(mend.code, left, unit, slips - 1):
        yield Mend(rest.code, f"{mend.summary}, {rest.summary}", rest.line)


def _is_lexical(complaint: Complaint) -> bool:
    """The tokenizer reads the whole file first, so its errors hide any above them."""
    return any(word in complaint.message for word in ("unterminated", "unmatched", "does not match"))


def _by_grammar(code: str, complaint: Complaint, unit: str) -> Iterator[Mend]:
    return (mend for mend in mends(code, complaint, unit) if not parse(mend.code.encode()).root_node.has_error)


def _parses_at(source: Source, line: int) -> bool:
    statements = source.tree.root_node.children
    return not any(one.has_error and first_line(one) <= line <= last_line(one) for one in statements)


def _complaint(code: str) -> Complaint | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(code, "<repo>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return Complaint(error.msg, error.lineno or 1, max(0, (error.offset or 1) - 1))
    except ValueError as error:
        return Complaint(str(error), 1, 0)
    return None
