"""Run the whole suite and see what each test runs."""

from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.excuses import excuses
from regraft.reflect.engine.state import Spent, Stage, State
from regraft.reflect.gate.verdict import failures_of, tally
from regraft.sandbox.observing import observed


def observe(state: State, bench: Bench) -> Change:
    stage = state.unlocated
    files = bench.files(stage.repairs) if stage else {}
    known = bench.store.outcome(stage.outcome) if stage else None
    with ThreadPoolExecutor(1) as beside:
        graph = beside.submit(bench.graph)
        runs = bench.sandbox.fresh_runs
        outcome = observed(bench.sandbox, files, known=known, deadline=bench.deadline)
        graph.result()
    key, failures = bench.store.keep(outcome), failures_of(outcome)
    return Change(
        f"ran the suite under {bench.sandbox.backend}",
        tests=tally(outcome),
        stages=(replace(stage or Stage(0, key, failures), outcome=key, failures=failures, traced=True),),
        excused=excuses(bench.graph(stage.repairs if stage else ()), outcome, bench.repo, state.settings),
        spent=Spent(test_runs=bench.sandbox.fresh_runs - runs),
        backend=bench.sandbox.backend,
        fingerprint=bench.fingerprint,
    )
