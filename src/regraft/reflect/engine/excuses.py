"""The tests that say nothing about the code: unstable ones, and those that fail for want of something outside it."""

from pathlib import Path

from regraft.asg.graph import Graph
from regraft.reflect.causes.environment import environment_fault
from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Excuse
from regraft.sandbox.environments import find_python
from regraft.sandbox.outcome import Outcome

UNSTABLE = Excuse("unstable", "It passes or fails with no change to the code or to the order of the tests.")


def excuses(graph: Graph, outcome: Outcome, repo: Path, settings: Settings) -> dict[str, Excuse]:
    python = find_python(repo, settings.python)
    faults = {result.id: environment_fault(graph, result, python, repo) for result in outcome.failing}
    environment = {test: reason for test, reason in faults.items() if reason} | outcome.hidden
    found = {test: Excuse("environment", reason) for test, reason in environment.items()}
    return found | dict.fromkeys(outcome.unstable, UNSTABLE)
