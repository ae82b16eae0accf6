"""Evidence for code that ran before the test, on import or in an earlier test, and made something that it uses."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from regraft.asg.schema import Node
from regraft.reflect.locate.code_index import CodeIndex, Spot
from regraft.reflect.locate.failure_trace import FailureTrace
from regraft.reflect.locate.runs import IMPORT, Runs, RunSet, earliest, since
from regraft.reflect.locate.users import Users
from regraft.sandbox.outcome import Outcome

_KEEPS_ITS_RESULT = re.compile(r"\s*@[\w.]*(cache|memo|lazy)", re.IGNORECASE)
# Lines that ran together, and the run in which they did.
_Step = tuple[tuple[Spot, ...], RunSet]


def with_set_up(code: CodeIndex, outcome: Outcome, failure_traces: Sequence[FailureTrace]) -> list[FailureTrace]:
    runs = Runs(outcome)
    started = [failure_trace for failure_trace in failure_traces if failure_trace.result.kind != "collection"]
    used = {
        node
        for failure_trace in started
        for spot in failure_trace.spots
        for node in (code.runner(spot), *code.named_at(spot))
    }
    heirs, passed = _SetUp(code, runs, outcome).heirs(used), runs.of(outcome.passed)

    def inherited(failure_trace: FailureTrace) -> dict[Spot, int]:
        test = runs.of([failure_trace.result.id] if failure_trace.result.kind != "collection" else [])
        return {spot: (tests & passed).bit_count() for spot, tests in heirs.items() if tests & test}

    return [replace(failure_trace, inherited=inherited(failure_trace)) for failure_trace in failure_traces]


class _SetUp:
    def __init__(self, code: CodeIndex, runs: Runs, outcome: Outcome) -> None:
        self._code, self._graph, self._runs = code, code.graph, runs
        self._called: dict[Spot, list[Node]] = defaultdict(list)
        self._outer_calls: dict[Node, list[Spot]] = defaultdict(list)
        for caller, line, file, first_line in outcome.trace.import_calls:
            callee = self._graph.node_at(file, first_line)
            if callee and callee.kind == "function" and caller in self._graph.sources:
                self._called[caller, line].append(callee)
                if not code.in_a_function((caller, line)):
                    self._outer_calls[callee].append((caller, line))
        self._body = cache(self._find_body)
        self._following = cache(self._find_following)
        self._making = cache(self._find_making)

    def heirs(self, used: Iterable[Node]) -> dict[Spot, RunSet]:
        """For each editable line that helped to make a definition, the tests that use what it made."""
        made_on_import = (self._graph.node_at(*call) for calls in self._outer_calls.values() for call in calls)
        made = {node for node in (*used, *made_on_import) if node and node.kind != "module"}
        users = Users(self._code, self._runs)
        pending = [(step, users.of(node)) for node in made for step in self._making(node)]
        by_step: dict[_Step, RunSet] = defaultdict(int)
        while pending:
            step, tests = pending.pop()
            if new := tests & since(step[1]) & ~by_step[step]:
                by_step[step] |= new
                pending += ((following, new) for following in self._following(step))
        heirs: dict[Spot, RunSet] = defaultdict(int)
        for (spots, _), tests in by_step.items():
            for spot in spots:
                if self._code.editable(spot[0]):
                    heirs[spot] |= tests
        return heirs

    def _find_making(self, node: Node) -> list[_Step]:
        """What ran to define a node, to fill it if it is a variable, or to give the result that it keeps."""
        lines = self._code.header(node) if node.kind == "function" else self._code.own_lines(node)
        own = tuple((node.file, line) for line in lines)
        if node.kind == "variable":
            writers = [step for spot in self._writes(node) for step in self._writing(spot)]
            return writers if node.instance else [(own, earliest(self._runs.at_any(own))), *writers]
        outer = [spot for spot in own if not self._code.in_a_function(spot)]
        steps: list[_Step] = [((spot,), IMPORT) for spot in outer if spot in self._called]
        if node.kind == "function" and any(_KEEPS_ITS_RESULT.match(self._code.line(spot)) for spot in outer):
            steps.append(self._lines_run(node, earliest(self._runs.at_any(self._body(node)))))
        return steps

    def _writes(self, variable: Node) -> list[Spot]:
        """A method that fills an attribute on first use looks at it first. Any call on a variable may change it."""
        graph, owner = self._graph, self._graph.parent(variable.id)
        reads, writes = graph.edges_to(variable.id, "reads"), graph.edges_to(variable.id, "writes")
        if owner and owner.kind == "class":
            readers = {edge.source for edge in reads}
            writes = [edge for edge in writes if edge.source in readers]
        changes = re.compile(rf"\s*(\w+\.)*{variable.name}(\[.*\]|\.\w+)*(\(|\s*=[^=])")
        spots = {(graph.node(edge.source).file, edge.line) for edge in reads}
        spots = {spot for spot in spots if changes.match(self._code.line(spot))}
        spots.update((graph.node(edge.source).file, edge.line) for edge in writes)
        return [spot for spot in spots if self._runs.at(spot)]

    def _writing(self, spot: Spot) -> list[_Step]:
        run, writer = earliest(self._runs.at(spot)), self._code.runner(spot)
        if writer.kind != "function":
            return [((spot,), run)]
        return [self._lines_run(writer, run), *(((call,), IMPORT) for call in self._outer_calls.get(writer, ()))]

    def _find_following(self, step: _Step) -> set[_Step]:
        spots, run = step
        following = set()
        for node in {node for spot in spots for node in (*self._code.named_at(spot), *self._called.get(spot, ()))}:
            if node.kind == "function":
                following.add(self._lines_run(node, run))
            elif node.kind == "variable" and not node.instance:
                following.update(self._making(node))
        return following

    def _lines_run(self, function: Node, run: RunSet) -> _Step:
        return tuple(spot for spot in self._body(function) if self._runs.at(spot) & run), run

    def _find_body(self, function: Node) -> tuple[Spot, ...]:
        spots = ((function.file, line) for line in range(function.start_line, function.end_line + 1))
        return tuple(spot for spot in spots if self._code.runner(spot) == function)
