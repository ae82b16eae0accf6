"""The plan: which hypotheses a version gives rise to, which one deserves the next turn, and when one is spent."""

import hashlib
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.reflect.covering import node_of_test
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Hypothesis, State, Version
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.reflect.model.absent import NoModel
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.proposer import Proposer, Terms
from regraft.reflect.propose.registry import proposer_named, proposers

# One bad change can fail hundreds of tests in as many ways. The rest are planned once these are mended.
MOST_GROUPS = 6
# A clear first suspect gets three branching passes and a rewrite. What a small model mends, it mostly mends by then.
_TOKENS_THAT_HALVE_HOPE, _LEAST_WORTH = 1000, 0.4


def terms_of(hypothesis: Hypothesis) -> Terms:
    return proposer_named(hypothesis.proposer).terms


def situation(
    state: State, resources: Resources, version: Version, tests: tuple[str, ...], suspect: Suspect
) -> Situation:
    outcome = resources.store.outcome(version.outcome)
    results = {result.id: result for result in outcome.results}
    suspects = next((group.suspects for group in version.groups or () if group.tests == tests), ())
    failing = tuple(results[test] for test in tests)
    graph, python = resources.graph(version.repairs), resources.interpreter(version)
    return Situation(
        graph,
        outcome,
        failing,
        suspect,
        suspects,
        python,
        hint=state.settings.hint,
        change=version.change,
        updates_tests=state.settings.update_tests,
        upgrades=version.upgrades,
    )


def hypotheses_for(state: State, resources: Resources, version: Version) -> list[Hypothesis]:
    """A sub-plan for each group of failures. A question that was put at an earlier version is not put afresh."""
    lineage = {earlier.id for earlier in state.lineage(version)}
    asked = {old.question: old for old in state.plan if old.version in lineage and old.status != "kept"}
    model = resources.fetched_model if state.model and resources.model else resources.model
    found: list[Hypothesis] = []
    for group, suspect in _groups_to_plan(state, resources, version):
        first = situation(state, resources, version, group.tests, suspect)
        leads = [
            (each, lead) for each in _wanted(state.settings, model) for lead in each.leads(first, model or NoModel())
        ]
        for proposer, lead in sorted(leads, key=lambda pair: -pair[1].promise):
            question = _question(first.graph, version, group.tests, lead.suspect, proposer.name)
            exchanges = asked[question].exchanges if question in asked else ()
            if len(exchanges) < proposer.terms.attempts:
                id = len(state.plan) + len(found)
                new = Hypothesis(id, version.id, group.tests, lead.suspect, proposer.name, lead.promise, question)
                found.append(replace(new, exchanges=exchanges))
    return found


def hypotheses_blaming(state: State, graph: Graph, asking: Hypothesis, nodes: Sequence[str]) -> list[Hypothesis]:
    """For the nodes that an answer blames. Each becomes as suspect as the one that was asked about, at least."""
    known = {each.suspect.node: each for each in turns_beside(state, asking)}
    found: list[Hypothesis] = []
    for node in (graph.node(id) for id in nodes if id in graph and graph.node(id).file):
        suspect = Suspect(node.id, node.file, node.qualname, asking.suspect.score, (), "The model blames it.")
        if old := known.get(node.id):
            score = max(old.suspect.score, suspect.score)
            found.append(replace(old, suspect=replace(old.suspect, score=score)))
            continue
        id = len(state.plan) + sum(each.id >= len(state.plan) for each in found)
        question = _question(graph, state.versions[asking.version], asking.tests, suspect, asking.proposer)
        found.append(Hypothesis(id, asking.version, asking.tests, suspect, asking.proposer, asking.promise, question))
    return found


def turns_beside(state: State, hypothesis: Hypothesis) -> list[Hypothesis]:
    """Those of its proposer for the same failures, itself among them."""
    return [each for each in state.plan if each.proposer == hypothesis.proposer and is_same_group(each, hypothesis)]


def is_same_group(one: Hypothesis, other: Hypothesis) -> bool:
    return (one.version, one.tests[0]) == (other.version, other.tests[0])


def _groups_to_plan(state: State, resources: Resources, version: Version) -> list[tuple[FailureGroup, Suspect]]:
    groups = list(version.groups or ())
    if version.parent is not None and version.origin is not None and state.versions[version.parent].weight:
        # A partial version is about the failures that it moved. The rest stay with its parent.
        others = state.versions[version.parent].failures.keys() - set(state.plan[version.origin].tests)
        groups = [group for group in groups if not others.issuperset(group.tests)]
    planned = [(group, suspect) for group in groups if (suspect := _first_suspect(resources, version, group))]
    return planned[: MOST_GROUPS if state.settings.strategy == "graph" else 1]


def _first_suspect(resources: Resources, version: Version, group: FailureGroup) -> Suspect | None:
    """Tests that reach no code may be waiting for some to be written, so they stand in for it."""
    if group.suspects:
        return group.suspects[0]
    result = next(each for each in resources.store.outcome(version.outcome).results if each.id == group.tests[0])
    test = node_of_test(resources.graph(version.repairs), result)
    return Suspect(test.id, test.file, test.qualname, 1, (), "It reaches no code.") if test else None


def _wanted(settings: Settings, model: Model | None) -> Iterator[Proposer]:
    for name, proposer in proposers().items():
        is_chosen = not proposer.terms.is_baseline if settings.strategy == "graph" else name == settings.strategy
        is_chosen &= proposer.terms.edits_tests if settings.update_tests else proposer.terms.edits_code
        if is_chosen and name not in settings.without and (model or not proposer.terms.asks_model):
            yield proposer


def _question(graph: Graph, version: Version, tests: Sequence[str], suspect: Suspect, proposer: str) -> str:
    # Asking without a model is cheap, and may go better once other code has changed.
    where = version.failures[tests[0]] if proposer_named(proposer).terms.asks_model else version.id
    node = graph.node(suspect.node)
    code = graph.sources[node.file].code[node.start_byte : node.end_byte]
    return hashlib.sha256(ascii((proposer, tests[0], where, node.id, code)).encode()).hexdigest()[:12]


def priority(state: State, hypothesis: Hypothesis) -> float:
    worth = hypothesis.promise * state.versions[hypothesis.version].weight
    if not hypothesis.exchanges:
        return worth * hypothesis.suspect.score / terms_of(hypothesis).first_turn_cost
    # Each attempt is less likely to succeed than the last.
    return worth * hypothesis.suspect.score / (1 + len(hypothesis.exchanges))


def is_worth_a_small_model(state: State, hypothesis: Hypothesis) -> bool:
    """Each try that fails, at any suspect, makes it likelier that the fault is beyond the model."""
    alike = [each for each in state.plan if each.tests[0] == hypothesis.tests[0]]
    lead = max(each.suspect.score for each in alike) or 1
    hope = _TOKENS_THAT_HALVE_HOPE / (_TOKENS_THAT_HALVE_HOPE + sum(each.tokens for each in alike))
    return priority(state, hypothesis) / lead * hope >= _LEAST_WORTH


def after_attempt(hypothesis: Hypothesis) -> Hypothesis:
    """Closes a hypothesis that has had its attempts, or whose answers go round in a circle."""
    answers = [exchange.answer for exchange in hypothesis.exchanges]
    if hypothesis.status != "open":
        return hypothesis
    if not terms_of(hypothesis).is_baseline and answers[-1] and answers[-1] in answers[:-1]:
        return closed(hypothesis, "the model repeated itself")
    if len(answers) >= terms_of(hypothesis).attempts:
        return closed(hypothesis, hypothesis.exchanges[-1].verdict.partition("\n")[0])
    return hypothesis


def closed(hypothesis: Hypothesis, note: str) -> Hypothesis:
    return replace(hypothesis, status="pruned", note=note)


def with_verdict(hypothesis: Hypothesis, verdict: str) -> Hypothesis:
    *earlier, last = hypothesis.exchanges
    return replace(hypothesis, exchanges=(*earlier, replace(last, verdict=verdict)))
