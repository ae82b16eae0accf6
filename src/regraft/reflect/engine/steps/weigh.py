"""Weigh the patches that pass for one group of failures. The best is kept if it is believed, and else only offered."""

from collections.abc import Sequence
from itertools import takewhile
from math import prod
from typing import cast

from msgspec.structs import replace

from regraft.asg.patch import between, files_of, patched, source_at
from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.contest import contest_of, due, exchanged, to_weigh_again, tried_for
from regraft.reflect.engine.keeping import as_only_version, as_partial, mends_its_group
from regraft.reflect.engine.plan import with_verdict
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Contender, Spent, State, Version
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.evidence import Passing
from regraft.reflect.gate.evidence.odds import Odds
from regraft.reflect.gate.judging import weights_of
from regraft.reflect.gate.question import Question, question_between, settling_test
from regraft.reflect.gate.weighing import Weight
from regraft.reflect.model.protocol import BranchingModel

# Each costs a run of the suite, and then a traced one.
_MOST_RESOLVING_VERSIONS = 3


def weigh(state: State, resources: Resources) -> Change:
    first = due(state)
    assert first
    contest = contest_of(state, state.plan[first.hypothesis])
    guesses = _guesses_under(state, first)
    origin = state.origin_of(guesses[-1])[0] if guesses else state.plan[first.hypothesis]
    behaviours = resources.behaviours(state.versions[origin.version], origin)
    running = _in_the_running(state, resources, contest)
    if not running:
        return Change("no patch is left to weigh", contenders=exchanged(state, contest, []))
    passing = [_as_passing(state, resources, behaviours, guesses, each) for each in running]
    odds = _odds(state, resources)
    weights = weights_of(behaviours, passing, [each.finalist.mends for each in running], odds)
    ranked = [running[index] for index in weights]
    patches, best = [passing[index].patch for index in weights], next(iter(weights.values()))
    is_open = not (best.believed or best.test)
    question = question_between(behaviours, patches) if is_open else None
    spent = Spent(tokens=odds.spent) if odds else Spent()
    wanted = [ranked[choice.index] for choice in question.choices] if question else ranked[:1]
    if unproven := next((each for each in wanted if each.version is None), None):
        asked = exchanged(state, [unproven], [replace(unproven, status="to prove")])
        return Change(f"the likeliest change so far: {unproven.finalist.repair.summary}", contenders=asked, spent=spent)
    if is_open and not question:
        weights[next(iter(weights))] = replace(best, test=settling_test(behaviours, patches[0]))
    versions = [
        _with_weight(state.versions[each.version], weight, len(guesses) + 1)
        for each, weight in zip(ranked, weights.values(), strict=True)
        if each.version is not None
    ]
    state = merged(state, Change("", versions=tuple(versions), contenders=exchanged(state, contest, running)))
    if best.believed:
        change = _believe(state, versions[0], ranked[0], running)
    else:
        change = _doubt(state, replace(versions[0], question=_by_version(question, ranked)), ranked[0], running)
    return replace(change, versions=(*versions, *change.versions), spent=spent)


def _guesses_under(state: State, contender: Contender) -> list[Version]:
    """The partial versions that it builds on, the latest first. They are weighed with it, as one patch."""
    lineage = state.lineage(state.versions[state.plan[contender.hypothesis].version])
    return list(takewhile(lambda version: version.repairs and not version.repairs[-1].weight, lineage))


def _in_the_running(state: State, resources: Resources, contest: Sequence[Contender]) -> list[Contender]:
    """One for each resulting code, less those that were rejected, are outdone, or lean on an unstable test."""
    hypothesis = state.plan[contest[0].hypothesis]
    parent = state.versions[hypothesis.version]
    context = resources.context(parent, hypothesis)
    if hypothesis.tests[0] in state.excused:
        return []
    any_complete = any(each.finalist.complete for each in contest)
    distinct: dict[str, Contender] = {}
    for each in sorted(contest, key=lambda each: (tried_for(state, state.plan[each.hypothesis]), each.version is None)):
        digest = context.digest(context.files_after(each.finalist.repair.patch))
        if digest not in state.rejected and (each.finalist.complete or not any_complete):
            distinct.setdefault(digest, each)
    return list(distinct.values())


def _as_passing(
    state: State, resources: Resources, behaviours: Behaviours, guesses: Sequence[Version], contender: Contender
) -> Passing:
    hypothesis, repair = state.plan[contender.hypothesis], contender.finalist.repair
    alone = Passing(repair.patch, repair.support, hypothesis.suspect.score, max(1, tried_for(state, hypothesis)))
    if not guesses:
        return alone
    sources = resources.graph(guesses[0].repairs).sources
    files = {file for each in guesses for file in files_of(each.repairs[-1].patch)}
    after = {file: source_at(sources, file) for file in files} | patched(sources, repair.patch)
    return Passing(
        patch=between(behaviours.context.graph.sources, after),
        support=alone.support * prod(each.repairs[-1].support for each in guesses),
        suspicion=alone.suspicion,
        tried=alone.tried + sum(tried_for(state, state.origin_of(each)[0]) for each in guesses),
        in_steps=True,
    )


def _odds(state: State, resources: Resources) -> Odds | None:
    """Only once the model has been asked for its own answer, so that a plain case never waits for it to load."""
    if not state.model or state.model_error or not resources.fetched_model.can_branch:
        return None
    tokens_left = state.settings.max_tokens - state.spent.tokens.total
    return Odds(cast(BranchingModel, resources.fetched_model), resources.proposing_deadline, tokens_left)


def _with_weight(version: Version, weight: Weight, count: int) -> Version:
    """On its last `count` repairs."""
    weighed = tuple(replace(repair, weight=weight) for repair in version.repairs[-count:])
    return replace(version, repairs=(*version.repairs[:-count], *weighed), question=None)


def _by_version(question: Question | None, ranked: Sequence[Contender]) -> Question | None:
    if not question:
        return None
    return replace(
        question, choices=tuple(replace(each, index=ranked[each.index].version) for each in question.choices)
    )


def _believe(state: State, version: Version, best: Contender, running: Sequence[Contender]) -> Change:
    if mends_its_group(state, version):
        return as_only_version(state, version)
    partial = [each for each in state.versions if each.origin == version.origin and each.weight]
    has_room = len(partial) + 1 < _MOST_RESOLVING_VERSIONS
    rest = to_weigh_again([each for each in running if each != best and has_room])
    change = as_partial(state, version, resolves=best.finalist.resolves)
    return replace(change, contenders=exchanged(state, running, rest))


def _doubt(state: State, version: Version, best: Contender, running: Sequence[Contender]) -> Change:
    repair = version.repairs[-1]
    assert repair.weight
    settled = [replace(each, status="best" if each == best else "weighed") for each in running]
    return Change(
        f"passes, but may be wrong: {repair.summary}",
        versions=(version,),
        plan=(with_verdict(state.plan[best.hypothesis], f"it passes, but {repair.weight.reason}"),),
        contenders=exchanged(state, running, settled),
    )
