"""The usual ways to use a model, to measure against: a retry loop in a growing chat, and its first prompt repeated."""

import re
from collections.abc import Callable, Sequence

from regraft.asg.schema import Node
from regraft.asg.source import Source
from regraft.reflect.model.protocol import Chat, Message, Model
from regraft.reflect.propose.answer.reading import AnswerReader
from regraft.reflect.propose.candidate import Attempt, Exchange, Lead, Proposal, Situation
from regraft.reflect.propose.prompt import facts
from regraft.reflect.propose.prompt.asking import AnswerShape, ask, fitted, tokens_for, user
from regraft.reflect.propose.proposer import Terms

# The file may fill this much of the context. The rest is for answers and feedback.
_FILE_SHARE = 0.6


class Baseline:
    # It goes on until a budget stops it, as such loops do.
    terms = Terms(attempts=10_000, asks_model=True, is_baseline=True)

    def __init__(self, name: str, answer: Callable[[Situation, Model, Attempt], Proposal]) -> None:
        self.name, self._answer = name, answer

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return situation.leads(most=1, promise=1)

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        return self._answer(situation, model, attempt)


def linear(situation: Situation, model: Model, attempt: Attempt) -> Proposal:
    return _answer(situation, model, attempt, attempt.earlier)


def resample(situation: Situation, model: Model, attempt: Attempt) -> Proposal:
    return _answer(situation, model, attempt, ())


PROPOSERS = (Baseline("linear", linear), Baseline("resample", resample))


def _answer(situation: Situation, model: Model, attempt: Attempt, earlier: Sequence[Exchange]) -> Proposal:
    node = situation.node
    source = situation.graph.sources[node.file]
    # A small file may come back whole. Of a large one, the suspect and a neighbour or two.
    expected = min(tokens_for(source.code.decode()), tokens_for(source.lines(node.start_line, node.end_line)) + 512)
    expected = min(expected, model.context() // 4)

    def question(scale: float) -> Chat:
        """Old turns go first. The first message stays the same as long as it can, and so stays in the cache."""
        share = _FILE_SHARE * min(1.0, scale / _FILE_SHARE)
        fit = fitted(model, lambda part: _opening(situation, model.context(), part), int(share * model.context()))
        opening = fit[0] if fit else _opening(situation, model.context(), 0)
        chats = (opening + _turns(earlier[start:], node) for start in range(len(earlier)))
        return next((chat for chat in chats if model.count(chat) <= scale * model.context() - expected), opening)

    reply = ask(model, question, attempt, AnswerShape(expected, *_bounds_of_answer(source, node)))
    return AnswerReader(situation, reply).proposal(f"rewrite code in {node.file}")


def _order(suspect: Node) -> str:
    wanted = "only the functions that you change" if suspect.kind == "function" else "what you change, or the file"
    return f"Answer with {wanted}, whole, in one code block."


def _bounds_of_answer(source: Source, suspect: Node) -> tuple[str, tuple[str, ...]]:
    """From the suspect's `def` to the next definition. Left alone, a small model copies on through the file."""
    code = source.lines(suspect.start_line, suspect.end_line)
    header = re.search(rf"^([ \t]*)(async\s+)?def\s+{re.escape(suspect.name)}\b", code, re.MULTILINE)
    if not header or suspect.kind != "function":
        return "", ()
    starts = ("def ", "async def ", "class ", "@")
    return code[: header.end()], tuple(f"\n{indent}{start}" for indent in (header[1], "") for start in starts)


def _opening(situation: Situation, context: int, scale: float) -> Chat:
    node = situation.node
    source = situation.graph.sources[node.file]
    centre = next(iter(situation.suspect.lines), node.start_line)
    code = _around(source, centre, int(4 * _FILE_SHARE * context * scale))
    title = node.file if len(code.encode()) == len(source.code) else f"Part of {node.file}"
    text = facts.paragraphs(
        f"{title}:\n{facts.fenced(code)}",
        _traceback(situation, scale),
        facts.hint(situation),
        f"Fix the bug, which is probably in {node.qualname}. {_order(node)}",
    )
    return (user(text),)


def _around(source: Source, centre: int, size: int) -> str:
    start = max(0, min(source.line_start(centre) - size // 2, len(source.code) - size))
    return source.lines(source.line_of(start), source.line_of(start + size))


def _traceback(situation: Situation, scale: float) -> str:
    result = situation.failing[0]
    rows = [f"{facts.clipped(result.id, 200)} fails."]
    if test := facts.test_code(situation, result, int(1000 * scale)):
        rows.append(facts.fenced(test))
    if result.failure:
        frames = [frame for frame in result.failure.frames if frame.in_repo][-max(1, int(10 * scale)) :]
        rows.append("Traceback (most recent call last):")
        rows += [f'  File "{f.file}", line {f.line}, in {f.function}\n    {facts.clipped(f.code, 200)}' for f in frames]
        rows.append(facts.error_line(result.failure, int(1000 * scale)))
    return "\n".join(rows)


def _turns(earlier: Sequence[Exchange], suspect: Node) -> Chat:
    turns: Chat = ()
    for exchange in earlier:
        feedback = f"That did not work: {facts.clipped(exchange.verdict, 1000)}\nTry again. {_order(suspect)}"
        turns += (Message("assistant", exchange.answer), user(feedback))
    return turns
