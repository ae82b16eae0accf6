"""Evidence from coverage: the fault is on a line that the failing tests run, and that few passing tests do."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from regraft.asg.schema import Node
from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex, Spot
from regraft.reflect.locate.failure_trace import FailureTrace
from regraft.sandbox.outcome import Outcome

# One fault must explain every failure of its group, so missing some costs far more than a passing test does.
FAILING_POWER = 6.0
# More suspect code is more places for a fault, but neighbouring tokens are not independent chances.
SIZE_POWER = 0.55
TOKENS_IN_A_LINE = 8
# Code that runs on import runs whatever the test, and mostly only defines things.
IMPORT_TIME = 0.05
# A constant is less often wrong than a line that computes.
CONSTANT = 0.5
# Past a few lines it is a table or a pattern, in which nearly each entry is a new chance.
LINES_IN_A_VALUE = 3
TABLE_POWER = 0.85
# Judged by coverage alone, the few functions that fit it best take nearly all of the suspicion.
SHARPNESS = 4


class Spectrum:
    """How many passing tests depend on each line."""

    def __init__(self, code: CodeIndex, outcome: Outcome) -> None:
        self._code = code
        self._passed = len(outcome.passed)
        self._readers: dict[Node, int] = {}
        self._counts: dict[str, Counter[int]] = defaultdict(Counter)
        for test in outcome.passed:
            for file, lines in outcome.trace.lines.get(test, {}).items():
                self._counts[file].update(lines)

    def passing(self, spot: Spot) -> int:
        node = self._code.runner(spot)
        if node.kind == "function":
            return self._counts[spot[0]][spot[1]]
        # A module's top level is traced only in whichever test imports it first, yet all of them depend on it.
        return self._reading(node) if node.kind == "variable" else self._passed

    def weights(self, failure_traces: Sequence[FailureTrace]) -> dict[Spot, float]:
        running = Counter(spot for failure_trace in failure_traces for spot in failure_trace.spots)
        weights = {spot: _fit(count, len(failure_traces), self.passing(spot)) for spot, count in running.items()}
        inheriting = Counter(
            spot for failure_trace in failure_traces for spot in failure_trace.inherited.keys() - failure_trace.spots
        )
        heirs = {spot: passing for failure_trace in failure_traces for spot, passing in failure_trace.inherited.items()}
        for spot, count in inheriting.items():
            passing = max(heirs[spot], self._counts[spot[0]][spot[1]])
            weights[spot] = max(weights.get(spot, 0), _fit(running[spot] + count, len(failure_traces), passing))
        return weights

    def _reading(self, constant: Node) -> int:
        """The passing tests of the busiest line that reads a constant, or else uses its class."""
        if constant not in self._readers:
            self._readers[constant] = 0  # Constants may be made from each other.
            spots = self._code.uses(constant, ["reads"])
            if self._code.read_unseen(constant) and (owner := self._code.graph.parent(constant.id)):
                spots = self._code.uses(owner)
            counts = [self._passing_at(spot, constant) for spot in spots]
            self._readers[constant] = max(counts, default=self._passed)
        return self._readers[constant]

    def _passing_at(self, spot: Spot, constant: Node) -> int:
        node = self._code.graph.node_at(*spot)
        if node and node.kind == "function" and constant in self._code.defaults(node):
            counts = self._counts[node.file]
            return max(counts[line] for line in range(self._code.header(node).stop, node.end_line + 1))
        return self.passing(spot)


def covered(code: CodeIndex, spectrum: Spectrum, failure_traces: Sequence[FailureTrace]) -> list[Clue]:
    """A clue for each node that a failing test depends on."""
    by_node: dict[Node, dict[int, float]] = defaultdict(dict)
    for spot, weight in sorted(spectrum.weights(failure_traces).items()):
        by_node[code.runner(spot)][spot[1]] = weight
    clues = []
    for node, weights in by_node.items():
        lines = tuple(sorted(weights, key=lambda line: -weights[line]))
        weight = weights[lines[0]]
        size = sum(weights[line] / weight * code.tokens((node.file, line)) for line in lines) / TOKENS_IN_A_LINE
        if node.kind == "function":
            weight *= size**SIZE_POWER
        elif node.kind == "variable":
            weight *= CONSTANT * max(size / LINES_IN_A_VALUE, 1) ** TABLE_POWER
        else:
            weight *= IMPORT_TIME
        clues.append(Clue(node.id, weight, _why(code, node, (node.file, lines[0]), spectrum, failure_traces), lines))
    return clues


def by_coverage_alone(
    code: CodeIndex, spectrum: Spectrum, failure_traces: Sequence[FailureTrace], ran: Iterable[Clue]
) -> dict[str, float]:
    """Shares of 1 for the functions that ran, each by its most suspect line, whatever its size."""
    weights = {}
    for clue in ran:
        if (node := code.graph.node(clue.node)).kind == "function":
            spot = (node.file, clue.lines[0])
            if count := sum(spot in failure_trace.spots for failure_trace in failure_traces):
                weights[node.id] = _fit(count, len(failure_traces), spectrum.passing(spot), power=2) ** SHARPNESS
    total = sum(weights.values())
    return {id: weight / total for id, weight in weights.items()}


def _fit(failing: int, failures: int, passing: int, power: float = FAILING_POWER) -> float:
    """How well a line explains a group's `failures`, by how many failing and passing tests depend on it."""
    return float((failing / failures) ** power * failing / (failing + passing))


def _why(code: CodeIndex, node: Node, spot: Spot, spectrum: Spectrum, failure_traces: Sequence[FailureTrace]) -> str:
    running = [failure_trace for failure_trace in failure_traces if spot in failure_trace.spots]
    if not running:
        return f"line {spot[1]} ran earlier, to set up something that the test uses"
    if node.kind in ("module", "class"):
        return "it runs on import"
    if all(spot in failure_trace.untraced for failure_trace in running):
        return "the test can reach it, in code that left no trace"
    failing, passing = len(running), spectrum.passing(spot)
    failed = "the failing test" if len(failure_traces) == 1 else f"{failing} of the {len(failure_traces)} failing tests"
    if node.kind == "variable":
        return f"its class is used in {failed}" if code.read_unseen(node) else f"it is read in {failed}"
    passed = {0: "no passing test", 1: "1 passing test"}.get(passing, f"{passing} passing tests")
    return f"line {spot[1]} is run by {failed} and {passed}"
