"""Lay a stage's failures on the graph, and grow the plan from the suspects."""

from pathlib import Path

from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.drafts import drafts_in, narrowed_to_drafts
from regraft.reflect.engine.plan import hypotheses_for
from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Excuse, State
from regraft.reflect.locate import ranking
from regraft.reflect.locate.hint import with_hint
from regraft.reflect.propose.environment import environment_fault
from regraft.sandbox.interpreter import find_python
from regraft.sandbox.outcome import Outcome


def locate(state: State, bench: Bench) -> Change:
    stage = state.unlocated
    assert stage
    graph, outcome = bench.graph(stage.operations), bench.store.outcome(stage.outcome)
    excused = environment_faults(graph, outcome, bench.repo, state.settings) | state.excused
    found = ranking.locate(graph, outcome, ignore=excused)
    drafts = drafts_in(stage, bench)
    groups = tuple(with_hint(narrowed_to_drafts(group, drafts), state.settings.hint) for group in found)
    stage = replace(stage, groups=groups)
    leads = [group.suspects[0].node for group in groups if group.suspects]
    return Change(
        f"most suspect: {', '.join(dict.fromkeys(leads[:3]))}" if leads else "no suspects",
        stages=(stage,),
        plan=tuple(hypotheses_for(state, stage, graph, outcome, bench.model)),
        excused=excused,
    )


def environment_faults(graph: Graph, outcome: Outcome, repo: Path, settings: Settings) -> dict[str, Excuse]:
    python = find_python(repo, settings.python)
    faults = {result.id: environment_fault(graph, result, python, repo) for result in outcome.failing}
    return {test: Excuse("environment", reason) for test, reason in faults.items() if reason}
