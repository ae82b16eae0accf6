"""Who ran each line: the imports before the tests, and each test in its turn."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, reduce
from operator import or_

from regraft.reflect.locate.code_index import Spot
from regraft.sandbox.outcome import Outcome

# One bit for each run, the earliest lowest. Sets of thousands of tests are then cheap to join.
RunSet = int
IMPORT: RunSet = 1


def earliest(runs: RunSet) -> RunSet:
    return runs & -runs


def since(run: RunSet) -> RunSet:
    """This run and all later ones. Lines that the tracer never reports count as run on import."""
    return -(run or IMPORT)


class Runs:
    def __init__(self, outcome: Outcome) -> None:
        trace = outcome.trace
        self._bits = {test: IMPORT << turn for turn, test in enumerate(trace.lines, 1)}
        self._lines = [(IMPORT, trace.import_lines), *((self._bits[test], trace.lines[test]) for test in trace.lines)]
        self._by_line = cache(self._runs_by_line)

    def of(self, tests: Iterable[str]) -> RunSet:
        return sum(self._bits.get(test, 0) for test in tests)

    def at(self, spot: Spot) -> RunSet:
        return self._by_line(spot[0]).get(spot[1], 0)

    def at_any(self, spots: Iterable[Spot]) -> RunSet:
        return reduce(or_, map(self.at, spots), 0)

    def _runs_by_line(self, file: str) -> dict[int, RunSet]:
        runs: dict[int, RunSet] = defaultdict(int)
        for bit, lines in self._lines:
            for line in lines.get(file, ()):
                runs[line] |= bit
        return runs
