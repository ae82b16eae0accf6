"""How likely each line of a suspect is to need a change."""

from collections.abc import Sequence

from regraft.asg.lines import Line, headers_of
from regraft.reflect.causes import errors
from regraft.reflect.propose.candidate import Situation

# Code that no failing test ran cannot be why it failed, though a fix may touch it.
NOT_RUN = 0.02
_SIGNATURE = 0.1


def suspicion(situation: Situation, lines: Sequence[Line]) -> list[float]:
    """1 for a line that a failing test ran, more for those that the evidence points at."""
    file, trace = situation.suspect.file, situation.outcome.trace
    failure = situation.failing[0].failure
    ran = {number for result in situation.failing for number in trace.lines.get(result.id, {}).get(file, ())}
    passed_through = {frame.line for frame in failure.frames if frame.file == file} if failure else set()
    ranks = {number: rank for rank, number in reversed(list(enumerate(situation.suspect.lines)))}
    reached = {index for index, line in enumerate(lines) if not (ran | passed_through).isdisjoint(line.numbers)}
    # `else:` and `def` are on no trace, and a constant or a child process leaves no trace at all.
    reached |= {header for index in reached for header in headers_of(lines, index)}
    wrong_call = bool(failure and errors.unfit_callee(failure))
    weights = []
    for index, line in enumerate(lines):
        rank = min((ranks[number] for number in line.numbers if number in ranks), default=None)
        weight = 1.0 if index in reached or not reached or rank == 0 else NOT_RUN
        if rank is not None and weight > NOT_RUN:
            weight *= 1 + 2 / (1 + rank / 2)
        if not passed_through.isdisjoint(line.numbers):
            weight *= 2
        elif line.word in ("def", "async", "class") or line.code.startswith("@"):
            weight *= 1 if wrong_call else _SIGNATURE
        weights.append(weight * situation.recency(line.numbers))
    return weights
