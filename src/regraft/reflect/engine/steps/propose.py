"""Ask the proposer of the hypothesis in hand for candidates. They are saved before any is tried."""

import dataclasses
import time

from msgspec.structs import replace

from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.contest import to_weigh_again
from regraft.reflect.engine.plan import PROPOSERS, closed, situation
from regraft.reflect.engine.state import Spent, Stage, State
from regraft.reflect.propose.candidate import Attempt, Exchange, Proposal, Situation
from regraft.sandbox.outcome import Call
from regraft.sandbox.session import OutOfTime


def fetch(state: State, bench: Bench) -> Change:
    name = bench.fetched_model.name
    # Once it has answered, its odds are evidence too.
    return Change(f"the model is {name}", model=name, contenders=to_weigh_again(state.contenders))


def propose(state: State, bench: Bench) -> Change:
    work, hypothesis, stage = state.in_hand
    terms, deadline = PROPOSERS[hypothesis.proposer], bench.proposing_deadline(stage)
    if time.monotonic() >= deadline:
        raise OutOfTime
    graph, outcome = bench.graph(stage.operations), bench.store.outcome(stage.outcome)
    facts = situation(graph, outcome, hypothesis.tests, hypothesis.suspect, state.settings.hint)
    if terms.needs_values:
        facts = dataclasses.replace(facts, calls=_watch(bench, stage, facts))
    if terms.asks_model:
        tokens_left = state.settings.max_tokens - state.spent.tokens.total
        attempt = Attempt(hypothesis.exchanges, state.settings.seed + state.spent.answers, deadline, tokens_left)
        proposal = terms.asks_model(facts, bench.fetched_model, attempt)
    else:
        assert terms.without_model
        proposal = Proposal(tuple(terms.without_model(facts)))
    verdict = "nothing in the answer could be used" if terms.asks_model else "nothing to propose"
    exchanges = (*hypothesis.exchanges, Exchange(proposal.answer, verdict))
    hypothesis = replace(hypothesis, exchanges=exchanges, values=_describe(facts.calls))
    answered = bool(proposal.tokens.total)
    if terms.asks_model and not (answered or proposal.candidates):
        if time.monotonic() >= deadline:
            raise OutOfTime
        hypothesis = closed(hypothesis, "nothing more can be asked within the budgets")
    return Change(
        f"{hypothesis.proposer} at {hypothesis.suspect.node} proposes {len(proposal.candidates)}",
        plan=(hypothesis,),
        work=replace(work, candidates=proposal.candidates),
        spent=Spent(tokens=proposal.tokens, answers=int(answered)),
    )


def _watch(bench: Bench, stage: Stage, facts: Situation) -> tuple[Call, ...]:
    node, test = facts.node, facts.failing[0]
    if node.kind != "function" or test.kind == "collection":
        return ()
    if (key := (stage.outcome, test.id, node.id)) not in bench.watched:
        place = node.file, node.start_line, node.end_line
        files = bench.files(stage.operations)
        bench.watched[key] = bench.sandbox.watch(files, test.id, *place, known=facts.outcome, deadline=bench.deadline)
    return bench.watched[key]


def _describe(calls: tuple[Call, ...]) -> str:
    if not calls:
        return ""
    call = calls[-1]
    arguments = ", ".join(f"{name}={value}" for name, value in call.arguments.items())
    ending = f" raised {call.raised}" if call.raised else f" returned {call.returned}" if call.returned else ""
    return f"({arguments}){ending}"
