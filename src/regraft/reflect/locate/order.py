"""Evidence from the order of events: a test got past what it ran early, and fails soon after something new."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex, Spot
from regraft.reflect.locate.failure_trace import FailureTrace

IN_THE_FAILING_STATEMENT = 4.0
# For the line that was the last to run for the first time. One that came half way gets the square root.
LAST_NEW_LINE = 3.5


def run_last(code: CodeIndex, failure_traces: Sequence[FailureTrace]) -> list[Clue]:
    """A factor for each node with a line that no statement of the test ran until the one that fails."""
    counts = Counter(
        id for failure_trace in failure_traces for id in {id for id, _ in _at_work(code, failure_trace.latest)}
    )
    return [
        Clue(id, IN_THE_FAILING_STATEMENT ** (count / len(failure_traces)), "the failing statement reaches it")
        for id, count in counts.items()
    ]


def run_late(code: CodeIndex, failure_traces: Sequence[FailureTrace]) -> list[Clue]:
    """A factor for each node, by how late in the test it still came to a new line."""
    totals: dict[str, float] = defaultdict(float)
    for failure_trace in failure_traces:
        latest: dict[str, float] = defaultdict(float)
        for id, spot in _at_work(code, failure_trace.progress):
            latest[id] = max(latest[id], failure_trace.progress[spot])
        for id, progress in latest.items():
            totals[id] += progress
    return [Clue(id, LAST_NEW_LINE ** (total / len(failure_traces))) for id, total in totals.items()]


def _at_work(code: CodeIndex, spots: Iterable[Spot]) -> Iterator[tuple[str, Spot]]:
    """The node that runs each line, and the constants that the line reads."""
    return ((node.id, spot) for spot in spots for node in (code.runner(spot), *code.constants_at(spot)))
