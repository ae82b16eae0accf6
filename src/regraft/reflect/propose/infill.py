"""A model that can fill in the middle writes a suspect statement afresh, as one statement or as several."""

from collections.abc import Sequence
from textwrap import indent

from regraft.asg.lines import Line
from regraft.asg.patch import replace_lines
from regraft.asg.surgery.performing import edit_spans
from regraft.reflect.model.protocol import Model, Request
from regraft.reflect.propose.branching.names import NamesAtHand
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.prompt import facts
from regraft.reflect.propose.prompt.asking import tokens_for, user
from regraft.reflect.propose.prompt.excerpt import SuspectCode, heading_of
from regraft.reflect.propose.proposer import Terms

# In statements. What follows the gap is read anew for each gap, and what comes before it stays in the cache.
_BEFORE, _AFTER = 30, 8
_SUPPORT = 0.6


class Infill:
    name = "infill"
    terms = Terms(attempts=4, asks_model=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return situation.leads(most=3, promise=1.5) if model.can_fill else []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        return infill(situation, model, attempt)


PROPOSERS = (Infill(),)


def infill(situation: Situation, model: Model, attempt: Attempt) -> Proposal:
    """Each turn takes the next most suspect statement."""
    code, node = SuspectCode.of(situation), situation.node
    gaps = [index for index in code.by_suspicion() if index or node.kind != "function"][len(attempt.earlier) :]
    if not gaps:
        return Proposal(())
    gap = code.lines[gaps[0]]
    before, after = _before(situation, code.lines[: gaps[0]]), "\n" + _text(code.lines[gaps[0] + 1 :][:_AFTER])
    expected = tokens_for(gap.text) // 2
    if model.count((user(before + after),)) + 2 * expected > min(attempt.tokens_left, model.context()):
        return Proposal(())
    around = user(before).content, after
    reply = model.answer(Request((), expected, 2 * expected, 0, attempt.seed, attempt.deadline, around=around))
    patch = replace_lines(code.source, gap.first, gap.last, reply.text.rstrip() + "\n")
    names = NamesAtHand(situation.graph, node)
    is_code = reply.ending == "whole" and reply.text.strip() and names.compiling(situation.python, [patch])
    imports = names.imports_needed(patch) if is_code else None
    candidates = []
    if imports is not None:
        summary = f"rewrite line {gap.first} of {node.qualname} in {node.file}"
        candidates.append(Candidate((*imports, *edit_spans(patch)), summary, _SUPPORT))
    return Proposal(tuple(candidates), reply.tokens, f"{gap.first}: {reply.text}", is_last=len(gaps) == 1)


def _before(situation: Situation, lines: Sequence[Line]) -> str:
    shown = lines if len(lines) <= _BEFORE else [lines[0], *lines[-_BEFORE:]]
    failure = indent(facts.failure_facts(situation), "# ", lambda _: True)
    return f"{failure}\n# With the bug fixed:\n{heading_of(situation)}{_text(shown)}"


def _text(lines: Sequence[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)
