"""The plan: which hypotheses a stage gives rise to, which one deserves the next turn, and when one is spent."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.reflect.engine.settings import Proposer, Settings
from regraft.reflect.engine.state import Hypothesis, Stage, State
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose import baselines, branch, missing, rewrite, search, structural
from regraft.reflect.propose.candidate import Attempt, Candidate, Proposal, Situation
from regraft.sandbox.outcome import Outcome


@dataclass(frozen=True)
class Terms:
    # Repairs expected for a second spent, relative to the other proposers.
    promise: float
    # How many of a group's suspects it is tried on.
    suspects: int
    without_model: Callable[[Situation], list[Candidate]] | None = None
    asks_model: Callable[[Situation, Model, Attempt], Proposal] | None = None
    attempts: int = 1
    # Whether the failing test is run again, to see the values that reach the suspect.
    needs_values: bool = False
    # Whether there is anything to ask this model about a group of failures.
    suits: Callable[[Model, Situation], object] = lambda *_: True


PROPOSERS: dict[Proposer, Terms] = {
    "structural": Terms(10_000, 1, without_model=structural.propose),
    "missing": Terms(
        1500, 1, asks_model=missing.write_missing, attempts=6, suits=lambda _, it: structural.missing_node(it)
    ),
    "search": Terms(20, 5, without_model=search.propose, needs_values=True),
    "branch": Terms(
        4, 5, asks_model=branch.branch, attempts=8, needs_values=True, suits=lambda model, _: model.can_branch
    ),
    "rewrite": Terms(0.9, 3, asks_model=rewrite.rewrite, attempts=4, needs_values=True),
    # The baselines go on until a budget stops them, as such loops do.
    "linear": Terms(1, 1, asks_model=baselines.linear, attempts=10_000),
    "resample": Terms(1, 1, asks_model=baselines.resample, attempts=10_000),
}
_BASELINES = ("linear", "resample")
# One bad change can fail hundreds of tests in as many ways. The rest are planned once these are mended.
MOST_GROUPS = 6


def situation(graph: Graph, outcome: Outcome, tests: tuple[str, ...], suspect: Suspect, hint: str) -> Situation:
    results = {result.id: result for result in outcome.results}
    return Situation(graph, outcome, tuple(results[test] for test in tests), suspect, hint=hint)


def hypotheses_for(state: State, stage: Stage, graph: Graph, outcome: Outcome, model: Model | None) -> list[Hypothesis]:
    """A sub-plan for each group of failures. A question that was put at an earlier stage is not put afresh."""
    lineage = {earlier.id for earlier in state.lineage(stage)}
    asked = {old.question: old for old in state.plan if old.stage in lineage and old.status != "kept"}
    found: list[Hypothesis] = []
    for group in _groups_to_plan(state, stage):
        first = situation(graph, outcome, group.tests, group.suspects[0], state.settings.hint)
        for proposer in _proposers(state.settings, model, first):
            for suspect in group.suspects[: PROPOSERS[proposer].suspects]:
                question = _question(graph, stage, group, suspect, proposer)
                new = Hypothesis(len(state.plan) + len(found), stage.id, group.tests, suspect, proposer, question)
                exchanges = asked[question].exchanges if question in asked else ()
                if len(exchanges) < PROPOSERS[proposer].attempts:
                    found.append(replace(new, exchanges=exchanges))
    return found


def _groups_to_plan(state: State, stage: Stage) -> list[FailureGroup]:
    groups = [group for group in stage.groups or () if group.suspects]
    if stage.parent is not None and stage.origin is not None and state.stages[stage.parent].weight:
        # A side branch is about the failures that it moved. The rest stay with its parent.
        others = state.stages[stage.parent].failures.keys() - set(state.plan[stage.origin].tests)
        groups = [group for group in groups if not others.issuperset(group.tests)]
    return groups[: MOST_GROUPS if state.settings.strategy == "graph" else 1]


def _proposers(settings: Settings, model: Model | None, first: Situation) -> Iterator[Proposer]:
    for name, terms in PROPOSERS.items():
        wanted = name not in _BASELINES if settings.strategy == "graph" else name == settings.strategy
        if wanted and name not in settings.without and (not terms.asks_model or (model and terms.suits(model, first))):
            yield name


def _question(graph: Graph, stage: Stage, group: FailureGroup, suspect: Suspect, proposer: Proposer) -> str:
    # Asking without a model is cheap, and may go better once other code has changed.
    where = stage.failures[group.tests[0]] if PROPOSERS[proposer].asks_model else stage.id
    node = graph.node(suspect.node)
    code = graph.sources[node.file].code[node.start_byte : node.end_byte]
    return hashlib.sha256(ascii((proposer, group.tests[0], where, node.id, code)).encode()).hexdigest()[:12]


def priority(state: State, hypothesis: Hypothesis) -> float:
    worth = PROPOSERS[hypothesis.proposer].promise * state.stages[hypothesis.stage].weight
    # Each attempt is less likely to succeed than the last, but a later pass is also cheaper than a first.
    return worth * hypothesis.suspect.score / (1 + len(hypothesis.exchanges))


def after_attempt(hypothesis: Hypothesis) -> Hypothesis:
    """Closes a hypothesis that has had its attempts, or whose answers go round in a circle."""
    answers = [exchange.answer for exchange in hypothesis.exchanges]
    if hypothesis.status != "open":
        return hypothesis
    if hypothesis.proposer not in _BASELINES and answers[-1] and answers[-1] in answers[:-1]:
        return closed(hypothesis, "the model repeated itself")
    if len(answers) >= PROPOSERS[hypothesis.proposer].attempts:
        return closed(hypothesis, hypothesis.exchanges[-1].verdict.partition("\n")[0])
    return hypothesis


def closed(hypothesis: Hypothesis, note: str) -> Hypothesis:
    return replace(hypothesis, status="pruned", note=note)


def with_verdict(hypothesis: Hypothesis, verdict: str) -> Hypothesis:
    *earlier, last = hypothesis.exchanges
    return replace(hypothesis, exchanges=(*earlier, replace(last, verdict=verdict)))
