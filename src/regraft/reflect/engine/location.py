"""Locating with no repair: one traced run of the suite, laid on the graph."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from regraft.asg.graph import Graph, build_graph
from regraft.reflect.engine.diagnosis import diagnosis
from regraft.reflect.engine.excuses import excuses
from regraft.reflect.engine.resources import open_sandbox
from regraft.reflect.engine.settings import Settings
from regraft.reflect.gate.verdict import failures_of
from regraft.reflect.locate.ranking import locate, ranked
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.sandbox.observing import observed
from regraft.sandbox.outcome import Outcome


class Location(Struct, frozen=True):
    """Where the faults most likely are."""

    suspects: tuple[Suspect, ...]
    groups: tuple[FailureGroup, ...]
    # The first line of each failure, by test.
    failures: dict[str, str]
    # For each test that fails or is skipped through no fault of the code, what to do about it.
    environment: dict[str, str]
    sandbox: str
    # Why the tests fail, where that is more than a bug.
    diagnosis: tuple[str, ...]


def find_location(repo: Path, settings: Settings) -> Location:
    graph, outcome, backend = _observe(repo, settings, calls=False)
    environment = {test: excuse.reason for test, excuse in excuses(graph, outcome, repo, settings).items()}
    groups = locate(graph, outcome, ignore=environment)
    return Location(
        tuple(ranked(groups)),
        tuple(groups),
        failures_of(outcome),
        environment,
        backend,
        diagnosis(graph, outcome, groups),
    )


def observed_graph(repo: Path, settings: Settings) -> Graph:
    """The graph, with the calls that the tests really make and the tests that cover each node."""
    graph, outcome, _ = _observe(repo, settings, calls=True)
    return graph.with_run(outcome.trace.calls, outcome.trace.lines)


def _observe(repo: Path, settings: Settings, *, calls: bool) -> tuple[Graph, Outcome, str]:
    with open_sandbox(repo, settings) as sandbox, ThreadPoolExecutor(1) as beside:
        graph = beside.submit(build_graph, repo)
        outcome = sandbox.run({}, trace=True, calls=True) if calls else observed(sandbox, {})
        return graph.result(), outcome, sandbox.backend
