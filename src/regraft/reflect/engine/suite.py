"""A run of the suite that is fit for locating."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from regraft.asg.graph import Graph
from regraft.reflect.locate.telling import telling_tests
from regraft.sandbox.observing import traced_too
from regraft.sandbox.outcome import Outcome
from regraft.sandbox.session import Files, Sandbox


def with_graph(
    sandbox: Sandbox, files: Files, observe: Callable[[], Outcome], build: Callable[[], Graph], deadline: float
) -> tuple[Outcome, Graph]:
    """The graph is built while the tests run. It then says which of a long suite's passing tests are worth tracing."""
    with ThreadPoolExecutor(1) as beside:
        building, outcome = beside.submit(lambda: build().resolved()), observe()
        graph = building.result()
    if outcome.trace.is_partial:
        outcome = traced_too(sandbox, files, outcome, telling_tests(graph, outcome), deadline)
    return outcome, graph
