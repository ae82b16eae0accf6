"""Run the whole suite and see what each test runs."""

from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.state import Excuse, Spent, Stage, State
from regraft.reflect.gate.verdict import failures_of, tally
from regraft.sandbox.outcome import Outcome

UNSTABLE = Excuse("unstable", "It passes or fails with no change to the code: it is flaky, or depends on test order.")
# A fault that fails more tests than this is no accident, and running them all again would double the wait.
_MOST_RERUNS = 25


def observe(state: State, bench: Bench) -> Change:
    stage = state.unlocated
    files = bench.files(stage.operations) if stage else {}
    known = bench.store.outcome(stage.outcome) if stage else None
    with ThreadPoolExecutor(1) as beside:
        graph = beside.submit(bench.graph)
        outcome = bench.sandbox.run(files, trace=True, known=known, deadline=bench.deadline)
        graph.result()
    again = [test.id for test in outcome.failing if test.kind != "collection" and test.status != "hung"][:_MOST_RERUNS]
    rerun = bench.sandbox.run(files, tests=again, known=outcome, deadline=bench.deadline) if again else Outcome((), 0)
    key, failures = bench.store.keep(outcome), failures_of(outcome)
    return Change(
        f"ran the suite under {bench.sandbox.backend}",
        tests=tally(outcome),
        stages=(replace(stage or Stage(0, key, failures), outcome=key, failures=failures, traced=True),),
        excused={test: UNSTABLE for test in again if test in rerun.passed},
        spent=Spent(test_runs=1 + bool(again)),
        backend=bench.sandbox.backend,
        fingerprint=bench.fingerprint,
    )
