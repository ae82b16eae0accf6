"""Ask the proposer of the hypothesis in hand for candidates. They are saved before any is tried."""

import dataclasses
import time
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from regraft.errors import RegraftError
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.plan import closed, hypotheses_blaming, priority, situation, terms_of, turns_beside
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Hypothesis, Spent, State, Version, Work
from regraft.reflect.model.absent import NoModel
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Exchange, Proposal, Situation
from regraft.reflect.propose.registry import proposer_named
from regraft.sandbox.outcome import Call
from regraft.sandbox.session import OutOfTime

# Beside the one that the run waits for. The first goes alone, as it is often the last.
_MOST_AHEAD = 3
_TRYING_SECONDS = 3
# A question that is sent ahead gets this share of the tokens that are free, if that comes to enough.
_SHARE_AHEAD, _FEWEST_TOKENS_AHEAD = 0.2, 8000


def propose(state: State, resources: Resources) -> Change:
    work, hypothesis, _ = state.in_hand
    terms, deadline = terms_of(hypothesis), _answering_deadline(state, resources, hypothesis)
    if time.monotonic() >= deadline:
        raise OutOfTime
    wasted = resources.questions.give_up(but={each.id for each in state.plan if each.status == "open"})
    if (
        terms.asks_model
        and hypothesis.id not in resources.questions
        and resources.questions
        and not _answers_free(state, resources)
    ):
        return Change("take an answer that is on its way", work=Work(min(resources.questions)), spent=wasted)
    facts = _facts(state, resources, hypothesis)
    try:
        proposal = (
            _answer(state, resources, facts)
            if terms.asks_model
            else _turn(state, resources, hypothesis, facts, 0)(NoModel())
        )
    except RegraftError as error:
        if not terms.asks_model:
            raise
        return Change(str(error), model_error=str(error), work=None, spent=wasted + resources.questions.give_up())
    verdict = proposal.problem or ("the answer could not be used" if terms.asks_model else "nothing to propose")
    exchanges = (*hypothesis.exchanges, Exchange(proposal.answer, verdict, state.spent.answers))
    tokens = hypothesis.tokens + proposal.tokens.worked
    hypothesis = replace(hypothesis, exchanges=exchanges, values=_describe(facts.calls), tokens=tokens)
    answered = bool(proposal.tokens.total)
    if terms.asks_model and not (answered or proposal.candidates):
        if time.monotonic() >= deadline:
            raise OutOfTime
        hypothesis = closed(hypothesis, "nothing more can be asked within the budgets")
    if proposal.is_last:
        hypothesis = closed(hypothesis, "the model has no more ideas here")
    others = [node for node in proposal.blamed if node != hypothesis.suspect.node]
    return Change(
        _summary(hypothesis, proposal),
        plan=(hypothesis, *hypotheses_blaming(state, facts.graph, hypothesis, others)),
        work=replace(work, candidates=proposal.candidates),
        spent=wasted + Spent(tokens=proposal.tokens, answers=int(answered)),
    )


def _answering_deadline(state: State, resources: Resources, hypothesis: Hypothesis) -> float:
    """Early enough to try an answer that comes at the last moment."""
    trying = min(_TRYING_SECONDS, state.max_seconds / 20) if terms_of(hypothesis).asks_model else 0
    return resources.proposing_deadline - trying


def _summary(hypothesis: Hypothesis, proposal: Proposal) -> str:
    who = f"the model ({hypothesis.proposer})" if terms_of(hypothesis).asks_model else hypothesis.proposer
    place = hypothesis.suspect.qualname
    if count := len(proposal.candidates):
        return f"{who} suggests {count} {'change' if count == 1 else 'changes'} to {place}"
    if proposal.blamed:
        return f"{who} blames {', '.join(proposal.blamed)}"
    return f"{who} has no change for {place}: {proposal.problem}".rstrip(": ")


def _facts(state: State, resources: Resources, hypothesis: Hypothesis) -> Situation:
    version = state.versions[hypothesis.version]
    facts = situation(state, resources, version, hypothesis.tests, hypothesis.suspect)
    return (
        dataclasses.replace(facts, calls=_watch(resources, version, facts))
        if terms_of(hypothesis).needs_values
        else facts
    )


def _turn(
    state: State, resources: Resources, hypothesis: Hypothesis, facts: Situation, tokens: int
) -> Callable[[Model], Proposal]:
    beside = [exchange for each in turns_beside(state, hypothesis) for exchange in each.exchanges]
    attempt = Attempt(
        hypothesis.exchanges,
        seed=state.settings.seed + state.spent.answers + len(resources.questions),
        deadline=_answering_deadline(state, resources, hypothesis),
        tokens_left=tokens,
        all_earlier=tuple(sorted(beside, key=lambda exchange: exchange.number)),
    )
    return lambda model: proposer_named(hypothesis.proposer).propose(facts, model, attempt)


def _answer(state: State, resources: Resources, facts: Situation) -> Proposal:
    """A server also gets the questions that are next in line, so that it has work while this answer is tried."""
    hypothesis, model, questions = state.in_hand[1], resources.fetched_model, resources.questions
    upcoming = _upcoming(state, resources) if model.is_served else []
    if not upcoming and hypothesis.id not in questions:
        return _turn(state, resources, hypothesis, facts, _tokens_free(state, resources))(model)
    for each in (hypothesis, *upcoming):
        tokens = int(_SHARE_AHEAD * _tokens_free(state, resources))
        is_affordable = each is hypothesis or (tokens >= _FEWEST_TOKENS_AHEAD and _answers_free(state, resources))
        if each.id not in questions and is_affordable:
            own = facts if each is hypothesis else _facts(state, resources, each)
            questions.put(each.id, _turn(state, resources, each, own, tokens), model, tokens)
    return questions.answer(hypothesis.id)


def _upcoming(state: State, resources: Resources) -> list[Hypothesis]:
    hypothesis = state.in_hand[1]
    if _SHARE_AHEAD * _tokens_free(state, resources) < _FEWEST_TOKENS_AHEAD:
        return []
    waiting = [each for each in state.plan if each.status == "open" and each.proposer == hypothesis.proposer]
    waiting = [each for each in waiting if each.id != hypothesis.id and each.id not in resources.questions]
    room = min(_MOST_AHEAD, state.spent.answers) - len(resources.questions.keys() - {hypothesis.id})
    return sorted(waiting, key=partial(priority, state), reverse=True)[: max(0, room)]


def _tokens_free(state: State, resources: Resources) -> int:
    return state.settings.max_tokens - state.spent.tokens.total - resources.questions.tokens_reserved


def _answers_free(state: State, resources: Resources) -> bool:
    return state.spent.answers + len(resources.questions) < state.settings.max_answers


def _watch(resources: Resources, version: Version, facts: Situation) -> tuple[Call, ...]:
    node, test = facts.node, facts.failing[0]
    if node.kind != "function" or test.kind == "collection":
        return ()
    if (key := (version.outcome, test.id, node.id)) not in resources.watched:
        place = node.file, node.start_line, node.end_line
        files = resources.files(version.repairs)
        resources.watched[key] = resources.sandbox.watch(
            files, test.id, *place, known=facts.outcome, deadline=resources.deadline
        )
    return resources.watched[key]


def _describe(calls: tuple[Call, ...]) -> str:
    if not calls:
        return ""
    call = calls[-1]
    arguments = ", ".join(f"{name}={value}" for name, value in call.arguments.items())
    ending = f" raised {call.raised}" if call.raised else f" returned {call.returned}" if call.returned else ""
    return f"({arguments}){ending}"
