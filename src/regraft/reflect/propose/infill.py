"""A model that can fill in the middle writes a suspect statement afresh, as one statement or as several."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from textwrap import indent

from regraft.asg.lines import Line
from regraft.asg.patch import replace_lines
from regraft.asg.surgery.performing import edit_spans
from regraft.reflect.model.protocol import Model, Reply, Request
from regraft.reflect.propose.branching.names import NamesAtHand
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.prompt import facts
from regraft.reflect.propose.prompt.asking import tokens_for, user
from regraft.reflect.propose.prompt.excerpt import SuspectCode, heading_of
from regraft.reflect.propose.proposer import Terms

# In statements. What follows the gap is read anew for each gap, and what comes before it stays in the cache.
_BEFORE, _AFTER = 30, 8
_MOST_LINES = 6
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
    gap, following = code.lines[gaps[0]], code.lines[gaps[0] + 1 :][:_AFTER]
    before, after = _before(situation, code.lines[: gaps[0]]), "\n" + _text(following)
    expected = tokens_for(gap.text) // 3
    if model.count((user(before + after),)) + 2 * expected > min(attempt.tokens_left, model.context()):
        return Proposal(())
    # A model seldom ends where the gap does. It goes on with the old code, or past the end of the function.
    ends = ("\n\n", *(f"\n{line.text}\n" for line in following))
    # The last space of an indent belongs to the next token.
    opening = gap.indent[:-1]
    around = user(before).content, after
    reply = model.answer(
        Request((), expected, 2 * expected, 0, attempt.seed, attempt.deadline, opening, cut_at=ends, around=around)
    )
    candidates = tuple(_candidates(situation, gap, _new_lines(reply, following)))
    return Proposal(candidates, reply.tokens, f"{gap.first}: {reply.text}", is_last=len(gaps) == 1)


def _new_lines(reply: Reply, following: Sequence[Line]) -> list[str]:
    lines = reply.text.split("\n")[: None if reply.ending == "whole" else -1]
    old = {line.text for line in following}
    return list(takewhile(lambda line: line.strip() and line not in old, lines))[:_MOST_LINES]


def _candidates(situation: Situation, gap: Line, lines: Sequence[str]) -> Iterator[Candidate]:
    """The fix may end after any of the lines."""
    node, names = situation.node, NamesAtHand(situation.graph, situation.node)
    source = situation.graph.sources[node.file]
    texts = ("\n".join(lines[:count]) + "\n" for count in range(len(lines), 0, -1))
    patches = [patch for text in texts if (patch := replace_lines(source, gap.first, gap.last, text))]
    for patch in names.compiling(situation.python, patches):
        if (imports := names.imports_needed(patch)) is not None:
            summary = f"rewrite line {gap.first} of {node.qualname} in {node.file}"
            yield Candidate((*imports, *edit_spans(patch)), summary, _SUPPORT)


def _before(situation: Situation, lines: Sequence[Line]) -> str:
    shown = lines if len(lines) <= _BEFORE else [lines[0], *lines[-_BEFORE:]]
    failure = indent(facts.failure_facts(situation), "# ", lambda _: True)
    return f"{failure}\n# With the bug fixed:\n{heading_of(situation)}{_text(shown)}"


def _text(lines: Sequence[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)
