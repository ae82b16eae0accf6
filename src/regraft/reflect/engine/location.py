"""Locating with no repair: one traced run of the suite, laid on the graph."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf
from pathlib import Path

from msgspec import Struct

from regraft.asg.graph import Graph
from regraft.reflect.causes.history.change import Cause, UserChange
from regraft.reflect.causes.history.finding import find_change
from regraft.reflect.causes.upgrades.finding import find_upgrades
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.engine.diagnosis import diagnosis
from regraft.reflect.engine.excuses import excuses
from regraft.reflect.engine.home import repo_graph
from regraft.reflect.engine.resources import open_sandbox
from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Excuse
from regraft.reflect.engine.suite import with_graph
from regraft.reflect.engine.user_change import clearest_first
from regraft.reflect.gate.verdict import failures_of
from regraft.reflect.locate.ranking import locate, ranked
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.sandbox.inquiring import RepoPython
from regraft.sandbox.observing import observed
from regraft.sandbox.outcome import Outcome
from regraft.sandbox.session import Sandbox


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
    cause: Cause | None


class Findings(Struct, frozen=True):
    """Of the repo as it is."""

    graph: Graph
    outcome: Outcome
    excused: dict[str, Excuse]
    groups: list[FailureGroup]
    change: UserChange | None
    upgrades: tuple[Upgrade, ...]


def examine(repo: Path, settings: Settings, sandbox: Sandbox) -> Findings:
    outcome, graph = with_graph(sandbox, {}, partial(observed, sandbox, {}), partial(repo_graph, repo), inf)
    excused = excuses(graph, outcome, repo, settings)
    groups = locate(graph, outcome, excused)
    if change := find_change(repo, sandbox, graph, {}, outcome, clearest_first(groups), inf):
        groups = locate(graph, outcome, excused, change)
    failing = [result for result in outcome.failing if result.id not in excused]
    upgrades = find_upgrades(graph, outcome, failing, RepoPython(partial(sandbox.inquire, {})))
    return Findings(graph, outcome, excused, groups, change, upgrades)


def find_location(repo: Path, settings: Settings) -> Location:
    with open_sandbox(repo, settings) as sandbox:
        found = examine(repo, settings, sandbox)
    return Location(
        tuple(ranked(found.groups)),
        tuple(found.groups),
        failures_of(found.outcome),
        {test: excuse.reason for test, excuse in found.excused.items()},
        sandbox.backend,
        diagnosis(found.graph, found.outcome, found.groups, found.change, found.upgrades),
        found.change.breakage.cause if found.change and found.change.breakage else None,
    )


def observed_graph(repo: Path, settings: Settings) -> Graph:
    """The graph, with the calls that the tests really make and the tests that cover each node."""
    with open_sandbox(repo, settings) as sandbox, ThreadPoolExecutor(1) as beside:
        building, outcome = beside.submit(repo_graph, repo), sandbox.run({}, trace=True, calls=True)
        return building.result().with_run(outcome.trace.calls, outcome.trace.lines)
