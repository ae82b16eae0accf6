"""Any model writes the suspect again: whole, or one run of statements if it is long."""

from collections.abc import Sequence
from functools import partial

from regraft.asg.lines import Line, block_end, headers_of, is_clause
from regraft.reflect.model.protocol import Chat, Model, Reply
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.answer.blocks import code_blocks
from regraft.reflect.propose.answer.definitions import offered_in
from regraft.reflect.propose.answer.reading import AnswerReader
from regraft.reflect.propose.candidate import Attempt, Lead, Proposal, Situation
from regraft.reflect.propose.prompt import facts, neighbours
from regraft.reflect.propose.prompt.asking import AnswerShape, ask, tokens_for, user
from regraft.reflect.propose.prompt.excerpt import SuspectCode, Window, heading_of
from regraft.reflect.propose.proposer import Terms

# In characters of code. A small model loses its place in more than this; a capable one may be given three times it.
_WHOLE = 1500
_PART = 600


class Rewriting:
    name = "rewrite"
    terms = Terms(attempts=4, asks_model=True, needs_values=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        """For a small model that cannot branch, this is the only way."""
        return situation.leads(most=3, promise=1.2 if model.can_branch or model.is_capable else 4)

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        return rewrite(situation, model, attempt)


PROPOSERS = (Rewriting(),)


def rewrite(situation: Situation, model: Model, attempt: Attempt) -> Proposal:
    code, node = SuspectCode.of(situation), situation.node
    if not code.lines:
        return Proposal(())
    size = sum(len(line.text) for line in code.lines)
    fits = size <= min(_WHOLE * (3 if model.is_capable else 1), model.context())
    summary = f"rewrite {node.qualname} in {node.file}"
    if fits and node.kind != "module" and not node.instance:
        return AnswerReader(situation, _ask_for_whole(situation, model, attempt, code), [node]).proposal(summary)
    reply, lines = _ask_for_part(situation, model, attempt, code)
    reader = AnswerReader(situation, reply, [node])
    # A model may answer with the whole function all the same.
    offered = (each for block in reader.blocks for each in offered_in(block, block.root))
    if node.kind == "function" and any(each.name == node.name or each.members for each in offered):
        return reader.proposal(summary)
    return reader.proposal_for_lines(lines[0].first, lines[-1].last, summary)


def _ask_for_whole(situation: Situation, model: Model, attempt: Attempt, code: SuspectCode) -> Reply:
    node = situation.node
    old = _with_comments(code, code.lines)
    task = _whole_task(situation, code, old, f"Fix the bug. Answer with the whole {node.kind}, in one code block.")
    opening = old.partition(node.name)[0] + node.name if node.name in old else ""
    return ask(model, partial(_chat, situation, model, attempt, task), attempt, AnswerShape(tokens_for(old), opening))


def _ask_for_part(
    situation: Situation, model: Model, attempt: Attempt, code: SuspectCode
) -> tuple[Reply, Sequence[Line]]:
    node = situation.node
    parts = _parts(code)
    part = parts[len(attempt.earlier) % len(parts)]
    lines = code.lines[part.start : part.stop]
    old = _with_comments(code, lines)
    before = range(max(part.start - 6, 0), part.start)
    outline = Window(
        code, sorted({*before, *(h for i in [*before, part.start] for h in headers_of(code.lines, i))}), ""
    )
    task = facts.paragraphs(
        f"{node.qualname} in {node.file} begins:\n{facts.fenced(outline.text)}" if part.start else "",
        f"The bug is in {'the lines that follow' if part.start else node.file}:\n{facts.fenced(old)}",
        "Fix the bug. Answer with all of these lines and no others, in one code block.",
    )
    return ask(model, partial(_chat, situation, model, attempt, task), attempt, AnswerShape(tokens_for(old))), lines


def _whole_task(situation: Situation, code: SuspectCode, old: str, order: str) -> str:
    purpose = f" ({facts.clipped(code.purpose, 400)})" if code.purpose else ""
    where = f"{situation.node.qualname} of {situation.node.file}{purpose}"
    return f"The bug is in {where}:\n{facts.fenced(heading_of(situation) + old)}\n\n{order}"


def _chat(situation: Situation, model: Model, attempt: Attempt, task: str, scale: float) -> Chat:
    """Feedback helps a large model. A small one only repeats the answer that it is shown."""
    scale *= 2 if model.is_capable else 1
    feedback = ""
    if attempt.earlier and (model.is_capable or not model.can_branch):
        last = attempt.earlier[-1]
        tried = "".join(block.code for block in code_blocks(Reply(last.answer, Tokens()))[-1:])
        shown = f"\n{facts.fenced(facts.clipped(tried, int(1500 * scale)))}" if tried else ""
        feedback = f"An earlier try did not work: {facts.clipped(last.verdict, int(300 * scale))}{shown}"
    known = facts.failure_facts(situation, scale), facts.call_facts(situation, scale)
    return (user(facts.paragraphs(*known, neighbours.used(situation, int(4 * scale)), feedback, task)),)


def _with_comments(code: SuspectCode, lines: Sequence[Line]) -> str:
    """Less docstrings: the model would only copy them."""
    rows = []
    for before, line in zip([None, *lines], lines, strict=False):
        between = code.source.lines(before.last + 1, line.first - 1).split("\n") if before else []
        if all(not row.strip() or row.lstrip().startswith("#") for row in between):
            rows += [row for row in between if row.strip()]
        rows.append(line.text + line.comment)
    return "\n".join(rows)


def _parts(code: SuspectCode) -> list[range]:
    """Runs of whole statements around the most suspect lines."""
    found: list[range] = []
    for centre in code.by_suspicion():
        if len(found) < 3 and not any(centre in part for part in found) and (code.weights[centre] >= 0.5 or not found):
            found.append(_statements_around(code.lines, centre))
    return found


def _statements_around(lines: Sequence[Line], centre: int) -> range:
    def fits(span: range) -> bool:
        return sum(len(line.text) for line in lines[span.start : span.stop]) <= _PART

    start = next((i for i in [centre, *headers_of(lines, centre)] if not is_clause(lines[i])), centre)
    span = range(start, block_end(lines, start))
    while True:
        depth = lines[span.start].depth
        earlier = (i for i in reversed(range(span.start)) if lines[i].depth <= depth and not is_clause(lines[i]))
        wider = [range(i, max(span.stop, block_end(lines, i))) for i in [next(earlier, None)] if i is not None]
        if span.stop < len(lines) and lines[span.stop].depth == depth:
            wider.append(range(span.start, block_end(lines, span.stop)))
        if not (fitting := [each for each in wider if fits(each)]):
            return span
        span = min(fitting, key=lambda each: abs(each.start + each.stop - 1 - 2 * centre))
