"""What pins an edit, and what else the edit changes."""

from collections.abc import Iterable, Mapping, Sequence
from math import log1p

from regraft.reflect.gate.behaviour import Comparison, differ, place_of
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.revision import Revision
from regraft.sandbox.outcome import Sample

Spot = tuple[str, int]


def measures(context: TrialContext, revisions: Sequence[Revision], comparison: Comparison) -> dict[str, float]:
    before, after = comparison.before, comparison.after
    moves = {revision.before.path: revision.kept_lines for revision in revisions}
    was_run = {
        (file, moves[file].get(line) if file in moves else line) for file, line in _lines(before.samples.values())
    }
    lost = {line for line in was_run if line[1]} - _lines(after.samples.values())
    outcomes = [{(sample.result, sample.effect) for sample in side} for side in zip(*comparison.pairs, strict=True)]
    asked = [pair for pair in comparison.pairs if not pair[0].origin]
    failing = [pair for pair in asked if pair[0].key not in before.unrelated]
    return {
        "pinned": log1p(_pins(context, revisions)),
        "mends the call": any(differ(*pair) for pair in failing),
        "strands code": bool(lost and after.samples),
        "constant": bool(outcomes) and len(outcomes[1]) == 1 < len(outcomes[0]),
        "steers round": _steers_round(context, moves, comparison),
    }


def breadth(comparison: Comparison) -> dict[str, float]:
    return {"changes much": comparison.changed_share}


def _lines(samples: Iterable[Sample]) -> set[Spot]:
    return {(place_of(sample)[0], line) for sample in samples for line in sample.lines}


def _pins(context: TrialContext, revisions: Sequence[Revision]) -> int:
    """The passing tests that run the edited lines."""
    traces = [context.outcome.trace.lines.get(test, {}) for test in context.outcome.passed]
    return sum(
        any(not r.replaced_lines.isdisjoint(trace.get(r.before.path, ())) for r in revisions) for trace in traces
    )


def _steers_round(context: TrialContext, moves: Mapping[str, Mapping[int, int]], comparison: Comparison) -> bool:
    """Whether a line that the error came through is as it was, and the failing tests no longer get there."""
    failure, after = context.results[context.targets[0]].failure, comparison.after
    own_calls = (sample for sample in after.samples.values() if not sample.origin and sample.key not in after.unrelated)
    reached, sampled = _lines(own_calls), _lines(comparison.before.samples.values())
    for frame in failure.frames if failure else ():
        line = moves.get(frame.file, {}).get(frame.line)
        if line and (frame.file, frame.line) in sampled and (frame.file, line) not in reached:
            return True
    return False
