"""Evidence from coverage: the fault is on a line that the failing tests run, and that few passing tests do."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from regraft.asg.schema import Node
from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code import Code, Spot
from regraft.reflect.locate.scene import Scene
from regraft.sandbox.outcome import Outcome

# One fault must explain every failure of its group, so missing some costs far more than a passing test does.
FAILING_POWER = 4.0
PASSING_POWER = 1.0
# More suspect lines are more places for a fault, but neighbouring lines are not independent chances.
SIZE_POWER = 0.5
# Code that runs on import runs whatever the test, and mostly only defines things.
IMPORT_TIME = 0.05


class Spectrum:
    """How many passing tests run each line."""

    def __init__(self, code: Code, outcome: Outcome) -> None:
        self._code = code
        self._passed = len(outcome.passed)
        self._counts: dict[str, Counter[int]] = defaultdict(Counter)
        for test in outcome.passed:
            for file, lines in outcome.trace.lines.get(test, {}).items():
                if code.editable(file):
                    self._counts[file].update(lines)

    def passing(self, spot: Spot) -> int:
        # A module's top level is traced only in whichever test imports it first, yet all of them depend on it.
        return self._counts[spot[0]][spot[1]] if self._code.runner(spot).kind == "function" else self._passed

    def weights(self, scenes: Sequence[Scene]) -> dict[Spot, float]:
        failing = Counter(spot for scene in scenes for spot in scene.spots)
        return {
            spot: (count / len(scenes)) ** FAILING_POWER * (count / (count + self.passing(spot))) ** PASSING_POWER
            for spot, count in failing.items()
        }


def covered(code: Code, spectrum: Spectrum, scenes: Sequence[Scene]) -> list[Clue]:
    """A clue for each node that a failing test ran."""
    by_node: dict[Node, dict[int, float]] = defaultdict(dict)
    for spot, weight in sorted(spectrum.weights(scenes).items()):
        by_node[code.runner(spot)][spot[1]] = weight
    clues = []
    for node, weights in by_node.items():
        lines = tuple(sorted(weights, key=lambda line: -weights[line]))
        best = weights[lines[0]]
        if node.kind != "function":
            clues.append(Clue(node.id, best * IMPORT_TIME, "it runs on import", lines))
            continue
        spot = (node.file, lines[0])
        why = _why(lines[0], sum(spot in scene.spots for scene in scenes), len(scenes), spectrum.passing(spot))
        clues.append(Clue(node.id, best * (sum(weights.values()) / best) ** SIZE_POWER, why, lines))
    return clues


def _why(line: int, failing: int, total: int, passing: int) -> str:
    failed = "the failing test" if total == 1 else f"{failing} of the {total} failing tests"
    passed = {0: "no passing test", 1: "1 passing test"}.get(passing, f"{passing} passing tests")
    return f"line {line} is run by {failed} and {passed}"
