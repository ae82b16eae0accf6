"""Settles merge conflicts: with both sides, with one of them, or as a model would join them."""

from collections.abc import Sequence
from functools import partial
from itertools import islice, product
from math import prod

from regraft.asg.lines import logical_lines
from regraft.asg.surgery.indentation import leading
from regraft.asg.surgery.specs import EditSpan
from regraft.reflect.causes.conflicts import Conflict, blocking_conflicts
from regraft.reflect.model.protocol import Chat, Model
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.answer.blocks import code_blocks, indented
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.prompt import facts
from regraft.reflect.propose.prompt.asking import AnswerShape, ask, tokens_for, user
from regraft.reflect.propose.proposer import Terms

_MOST_WAYS, _MOST_ASKED = 64, 6
_LINES_AROUND = 15
_BOTH, _JOINED, _ONE_SIDE, _DEAD_SIDE = 0.95, 0.8, 0.6, 0.3


class Sides:
    name = "sides"
    terms = Terms()

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return [Lead(situation.suspect, 20_000)] if _conflicts(situation) else []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        conflicts = _conflicts(situation)
        ways = [_ways(conflict) for conflict in conflicts]
        chosen = dict.fromkeys([*zip(*ways, strict=True), *islice(product(*ways), _MOST_WAYS)])
        found = [_candidate(conflicts, each) for each in chosen]
        return Proposal(tuple(sorted(found, key=lambda candidate: -candidate.support)))


class Joining:
    name = "join"
    terms = Terms(attempts=3, asks_model=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return [Lead(situation.suspect, 2000)] if 0 < len(_conflicts(situation)) <= _MOST_ASKED else []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        conflicts, spent, ways = _conflicts(situation), Tokens(), []
        for conflict in conflicts:
            shape = AnswerShape(tokens_for(conflict.ours + conflict.theirs))
            reply = ask(model, partial(_chat, situation, conflict, attempt), attempt, shape)
            spent += reply.tokens
            margin, blocks = leading((conflict.ours + conflict.theirs).lstrip("\n")), code_blocks(reply)
            if not (
                blocks and (code := indented(blocks[-1].code, margin, situation.graph.sources[conflict.file].indent))
            ):
                return Proposal((), spent, reply.text, "it has no whole code")
            ways.append(("a blend of both sides", code.rstrip("\n") + "\n", _JOINED))
        return Proposal((_candidate(conflicts, ways),), spent, "\n".join(facts.fenced(way[1]) for way in ways))


PROPOSERS = (Sides(), Joining())
# Its name, the lines that it leaves, and its support.
_Way = tuple[str, str, float]


def _conflicts(situation: Situation) -> list[Conflict]:
    found = blocking_conflicts(situation.graph, situation.outcome)
    return [conflict for conflict in found if conflict.file not in situation.protected]


def _ways(conflict: Conflict) -> list[_Way]:
    ours, theirs = conflict.ours, conflict.theirs
    return [
        ("both sides", ours + theirs, _DEAD_SIDE if _leaves(ours) else _BOTH),
        ("both sides", theirs + ours, _DEAD_SIDE if _leaves(theirs) else _BOTH - 0.01),
        ("our side", ours, _ONE_SIDE),
        ("their side", theirs, _ONE_SIDE),
    ]


def _leaves(side: str) -> bool:
    lines = logical_lines(side)
    return bool(lines) and lines[-1].leaves and lines[-1].depth == lines[0].depth


def _candidate(conflicts: Sequence[Conflict], ways: Sequence[_Way]) -> Candidate:
    edits = (EditSpan(each.file, each.start, each.end, way[1]) for each, way in zip(conflicts, ways, strict=True))
    kept = " or ".join(dict.fromkeys(way[0] for way in ways))
    files = ", ".join(dict.fromkeys(conflict.file for conflict in conflicts))
    support = prod(way[2] for way in ways) ** (1 / len(ways))
    return Candidate(tuple(edits), f"keep {kept} of each conflict in {files}", round(support, 3))


def _chat(situation: Situation, conflict: Conflict, attempt: Attempt, scale: float) -> Chat:
    source, around = situation.graph.sources[conflict.file], int(_LINES_AROUND * scale)
    code = source.lines(max(1, source.line_of(conflict.start) - around), source.line_of(conflict.end) + around)
    verdict = facts.clipped(attempt.earlier[-1].verdict, int(600 * scale)) if attempt.earlier else ""
    text = facts.paragraphs(
        f"{conflict.file} has a merge conflict:\n{facts.fenced(code)}",
        f"One side has:\n{facts.fenced(conflict.ours)}\nThe other has:\n{facts.fenced(conflict.theirs)}",
        facts.hint(situation),
        f"An earlier try did not work: {verdict}" if verdict else "",
        "Write the lines that take the conflict's place and do what both sides meant, alone, in one code block.",
    )
    return (user(text),)
