"""Of a suite that is too long to trace, the passing tests that tell suspects apart."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from regraft.asg.graph import Graph
from regraft.reflect.covering import nodes_run_by, tests_by_node
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome, TestResult

# Of the suite's time, for each of the three kinds of test. Tracing makes it several times that.
_SHARE, _LEAST_SECONDS = 0.006, 0.3
# What pytest itself spends on a test, and on a file.
_TEST_SECONDS, _FILE_SECONDS = 0.001, 0.02
_MOST_FAILURES, _MOST_FUNCTIONS, _MOST_FOR_A_FUNCTION = 20, 60, 40


def telling_tests(graph: Graph, outcome: Outcome) -> list[str]:
    """Those beside the failing tests, those that call what these ran, and a spread that shows what all tests run."""
    failing = outcome.failing[:: 1 + len(outcome.failing) // _MOST_FAILURES]
    untraced = [each for each in outcome.results if each.status == "passed" and each.id not in outcome.trace.lines]
    files = {result.file for result in outcome.failing}
    beside = sorted((each for each in untraced if each.file in files), key=lambda each: each.seconds)
    spread = random.Random(0).sample(untraced, len(untraced))
    seconds = max(_LEAST_SECONDS, _SHARE * outcome.seconds)
    kinds = (beside, _callers(graph, outcome, failing, untraced), spread) if failing else ()
    return list(dict.fromkeys(test for results in kinds for test in _within(seconds, results)))


def _callers(
    graph: Graph, outcome: Outcome, failing: Sequence[TestResult], untraced: Sequence[TestResult]
) -> list[TestResult]:
    """The functions take turns, each with its nearest tests first."""
    protected, tests = Protected(graph, outcome), tests_by_node(graph, untraced)
    ran = [node for node in nodes_run_by(graph, outcome, failing) if node.kind == "function"]
    functions = [node for node in ran if node.file not in protected]
    functions.sort(key=lambda node: len(graph.edges_to(node.id, "calls")))
    nearest = []
    for function in functions[:_MOST_FUNCTIONS]:
        callers = graph.reach([function.id], "calls", "reads", backwards=True)
        nearest.append(
            list(islice((test for node in callers for test in tests.get(node.id, ())), _MOST_FOR_A_FUNCTION))
        )
    return [test for turn in zip_longest(*nearest) for test in turn if test]


def _within(seconds: float, results: Iterable[TestResult]) -> Iterator[str]:
    """One slow test would crowd out many quick ones, and is passed over."""
    left, files = seconds, set[str]()
    for result in results:
        cost = result.seconds + _TEST_SECONDS + _FILE_SECONDS * (result.file not in files)
        if cost <= min(left, seconds / 4):
            left -= cost
            files.add(result.file)
            yield result.id
