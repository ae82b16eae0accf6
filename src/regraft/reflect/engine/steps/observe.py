"""Run the whole suite and see what each test runs."""

from functools import partial

from msgspec.structs import replace

from regraft.reflect.engine.change import Change
from regraft.reflect.engine.excuses import excuses
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.seen_sources import seen_sources
from regraft.reflect.engine.state import Spent, State, Version
from regraft.reflect.engine.suite import with_graph
from regraft.reflect.gate.verdict import failures_of, tally
from regraft.sandbox.observing import failures_observed, observed
from regraft.sandbox.outcome import Outcome


def observe(state: State, resources: Resources) -> Change:
    version, sandbox = state.unlocated, resources.sandbox
    repairs, runs = version.repairs if version else (), sandbox.fresh_runs
    files, known = resources.files(repairs), resources.store.outcome(version.outcome) if version else None

    def run() -> Outcome:
        if known and state.has_long_suite:
            return failures_observed(sandbox, files, known, resources.deadline)
        return observed(sandbox, files, known=known, deadline=resources.deadline)

    outcome, graph = with_graph(sandbox, files, run, partial(resources.graph, repairs), resources.deadline)
    if not version:
        seen = seen_sources(graph, resources.repo.name, sandbox.masked)
        resources.store.keep_sources(resources.fingerprint, seen)
    key, failures = resources.store.keep(outcome), failures_of(outcome)
    return Change(
        "ran the tests",
        tests=tally(outcome),
        versions=(replace(version or Version(0, key, failures), outcome=key, failures=failures, traced=True),),
        excused=excuses(graph, outcome, resources.repo, state.settings),
        spent=Spent(test_runs=resources.sandbox.fresh_runs - runs),
        backend=resources.sandbox.backend,
        fingerprint=resources.fingerprint,
        suite_seconds=state.suite_seconds if version else outcome.seconds,
    )
