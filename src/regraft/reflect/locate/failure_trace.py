"""One failing test, laid on the graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from regraft.asg.schema import Node
from regraft.reflect.causes.errors import chained
from regraft.reflect.covering import node_of_test
from regraft.reflect.locate.code_index import CodeIndex, Spot
from regraft.sandbox.outcome import Failure, Frame, TestResult, Trace


@dataclass(frozen=True, eq=False)
class FailureTrace:
    result: TestResult
    # Its failure, then what that one was raised from, and so on.
    failures: tuple[Failure, ...]
    # The test's own function, and the helpers and fixtures in which it failed.
    test_nodes: tuple[Node, ...]
    # The editable lines that it depends on.
    spots: frozenset[Spot]
    # Those among them that first ran in the test's failing statement.
    latest: frozenset[Spot]
    # For those that were traced, the share of them that had run by the time each first did.
    progress: Mapping[Spot, float]
    # Those among them that only the graph vouches for.
    untraced: frozenset[Spot] = frozenset()
    # Editable lines that ran earlier to make what it uses, each with how many passing tests use what the line made.
    inherited: Mapping[Spot, int] = field(default_factory=dict)


def trace_of(code: CodeIndex, result: TestResult, trace: Trace) -> FailureTrace:
    traced = trace.lines.get(result.id, {})
    failures = tuple(chained(result))
    stack = [(frame.file, frame.line) for failure in failures for frame in _known_frames(code, failure)]
    test_spots = [spot for spot in stack if not code.editable(spot[0])]
    test_nodes = tuple(dict.fromkeys(filter(None, (node_of_test(code.graph, result), *map(code.runner, test_spots)))))
    spots = {(file, line) for file, lines in traced.items() if code.editable(file) for line in lines}
    spots.update(spot for spot in stack if code.editable(spot[0]))
    turns = {
        (file, line): turn
        for file, numbers in trace.turns.get(result.id, {}).items()
        for line, turn in zip(traced[file], numbers, strict=True)
    }
    began = turns.get(test_spots[0], 0) if test_spots else 0
    latest = frozenset(spot for spot in spots if turns.get(spot, -1) >= began)
    in_order = sorted(spots & turns.keys(), key=lambda spot: (turns[spot], spot))
    progress = {spot: place / len(in_order) for place, spot in enumerate(in_order, 1)}
    return FailureTrace(result, failures, test_nodes, frozenset(spots), latest, progress)


def editable_stack(code: CodeIndex, failure: Failure) -> list[tuple[Node, int]]:
    """The editable nodes in a traceback, each with its line, from the innermost outwards."""
    frames = [frame for frame in reversed(_known_frames(code, failure)) if code.editable(frame.file)]
    return [(code.graph.node_at(f.file, f.line) or code.graph.module_of(f.file), f.line) for f in frames]


def _known_frames(code: CodeIndex, failure: Failure) -> list[Frame]:
    """A doctest's example is left out: it is a test, although it stands in editable code."""
    return [f for f in failure.frames if f.in_repo and f.file in code.graph.sources and f.function != "<doctest>"]
