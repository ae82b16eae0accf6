"""Run the whole suite and see what each test runs."""

from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from regraft.reflect.engine.change import Change
from regraft.reflect.engine.excuses import excuses
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.seen_sources import seen_sources
from regraft.reflect.engine.state import Spent, State, Version
from regraft.reflect.gate.verdict import failures_of, tally
from regraft.sandbox.observing import observed


def observe(state: State, resources: Resources) -> Change:
    version = state.unlocated
    files = resources.files(version.repairs) if version else {}
    known = resources.store.outcome(version.outcome) if version else None
    with ThreadPoolExecutor(1) as beside:
        graph = beside.submit(resources.graph)
        runs = resources.sandbox.fresh_runs
        outcome = observed(resources.sandbox, files, known=known, deadline=resources.deadline)
        graph.result()
    if not version:
        seen = seen_sources(resources.graph(), resources.repo.name, resources.sandbox.masked)
        resources.store.keep_sources(resources.fingerprint, seen)
    key, failures = resources.store.keep(outcome), failures_of(outcome)
    return Change(
        f"ran the suite under {resources.sandbox.backend}",
        tests=tally(outcome),
        versions=(replace(version or Version(0, key, failures), outcome=key, failures=failures, traced=True),),
        excused=excuses(resources.graph(version.repairs if version else ()), outcome, resources.repo, state.settings),
        spent=Spent(test_runs=resources.sandbox.fresh_runs - runs),
        backend=resources.sandbox.backend,
        fingerprint=resources.fingerprint,
    )
