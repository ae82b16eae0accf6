"""Put down the hypothesis in hand, and take up the most promising one that the budgets allow."""

from functools import partial

from msgspec.structs import replace

from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.contest import cheap_rivals, due
from regraft.reflect.engine.keeping import as_only_version, mends_its_group
from regraft.reflect.engine.plan import after_attempt, closed, is_worth_a_small_model, priority, terms_of
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Hypothesis, State, Version, Work
from regraft.reflect.engine.stopping import LIKELY_PATCH, LITTLE_EXPECTED, why_nothing_is_left

# Fewer tokens than this hold no question and answer.
_SMALLEST_ANSWER = 200
# A doubted patch that is this likely ends the search for its failures, once the model has had its say on that node.
_LIKELY = 0.5


def plan(state: State, resources: Resources) -> Change:
    put_down = (after_attempt(state.in_hand[1]),) if state.work else ()
    state = merged(state, Change("", plan=put_down))
    if state.unlocated or due(state):
        first = "see what still fails" if state.unlocated else "weigh the patches that pass"
        return Change(first, plan=put_down, work=None)
    needless = tuple(closed(each, LIKELY_PATCH) for each in _needless(state))
    state = merged(state, Change("", plan=needless))
    change = _next_turn(state, resources)
    return replace(change, plan=(*put_down, *needless, *change.plan))


def _next_turn(state: State, resources: Resources) -> Change:
    live = [each for each in state.plan if each.status == "open"]
    spent = _spent_budget(state)
    affordable = [each for each in live if not (spent and terms_of(each).asks_model)]
    if _stops_early(state, resources):
        affordable = [
            each for each in affordable if not terms_of(each).asks_model or is_worth_a_small_model(state, each)
        ]
    if affordable:
        best = max(cheap_rivals(state) or affordable, key=partial(priority, state))
        return Change(f"{best.proposer} at {best.suspect.node}", work=Work(best.id))
    # Other faults may lie beside or behind a doubted patch, and the offer should mend them too.
    for version in sorted(_doubted(state), key=lambda version: (-version.mended, -version.chance)):
        if state.to_mend(version) and version.mended > state.origin_of(version)[1].mended:
            change = as_only_version(state, version)
            return replace(change, summary="go on from the doubted patch")
    return Change(
        "nothing is left to try", work=None, stop=(spent or LITTLE_EXPECTED) if live else why_nothing_is_left(state)
    )


def _stops_early(state: State, resources: Resources) -> bool:
    """A capable model goes on learning from its failures, and a baseline goes on because such loops do."""
    if state.settings.thorough or state.settings.strategy != "graph" or not state.model or state.model_error:
        return False
    return bool(resources.model) and not resources.fetched_model.is_capable


def _doubted(state: State) -> list[Version]:
    return [
        state.versions[each.version] for each in state.contenders if each.status == "best" and each.version is not None
    ]


def _needless(state: State) -> list[Hypothesis]:
    found = []
    for version in _doubted(state):
        origin, _ = state.origin_of(version)
        alike = [each for each in state.plan if not set(origin.tests).isdisjoint(each.tests)]
        asking = [each for each in alike if terms_of(each).asks_model and each.version == origin.version]
        here = [each for each in asking if each.suspect.node == origin.suspect.node] or asking
        weight = version.repairs[-1].weight
        has_had_its_say = (weight and weight.settles) or any(each.exchanges for each in here)
        if version.chance >= _LIKELY and mends_its_group(state, version) and has_had_its_say:
            found += [each for each in alike if each.status == "open"]
    return found


def _spent_budget(state: State) -> str:
    if state.model_error:
        return state.model_error
    if state.spent.answers >= state.settings.max_answers:
        return f"The budget of {state.settings.max_answers} model answers is spent."
    if state.spent.tokens.total + _SMALLEST_ANSWER > state.settings.max_tokens:
        return f"The budget of {state.settings.max_tokens} tokens is spent."
    return ""
