"""Sending a question, cut to fit the model's context and the run's budgets."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from zlib import crc32

from msgspec.structs import replace

from regraft.reflect.model.protocol import Chat, Message, Model, Reply, Request
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.candidate import Attempt

# A question at a scale: 1 is all that is worth saying, and less leaves out what matters least.
Wording = Callable[[float], Chat]
# A small model's likeliest answer is often the old code, so only the first try stays close to it.
_FIRST_TEMPERATURE, _LATER_TEMPERATURE = 0.2, 0.8
# Thinking goes round in circles at a lower one.
_THINKING_TEMPERATURE = 0.6
_ROOM_TO_THINK, _SHORTEST_THOUGHT, _CLOSING_TOKENS = 4096, 400, 128
_SHORTEST_QUESTION, _FIRST_QUESTION, _GROWTH, _LONGEST_QUESTION = 1200, 4000, 1000, 12_000
_SMALLEST_SCALE = 0.02


def user(text: str) -> Message:
    # A repr may hold half of a surrogate pair, which nothing can send.
    return Message("user", text.encode(errors="backslashreplace").decode())


def fitted(model: Model, question: Wording, room: int) -> tuple[Chat, int] | None:
    """The fullest form of the question that has at most `room` tokens, and its length."""
    scale = 1.0
    while scale > _SMALLEST_SCALE and room > 0:
        chat = question(scale)
        if (length := model.count(chat)) <= room:
            return chat, length
        scale *= max(0.95 * room / length, 0.5)
    return None


@dataclass(frozen=True)
class AnswerShape:
    """Of the answer that is wanted."""

    tokens: int
    # An embedded model is made to start a block of code with this, and stops at its end. None leaves it free.
    opening: str | None = ""
    cut_at: tuple[str, ...] = ()


def ask(model: Model, question: Wording, attempt: Attempt, shape: AnswerShape, longest: float = inf) -> Reply:
    """One answer, to a question of at most `longest` tokens if it can be cut to that."""
    # A plain answer comes first: it is quick, it is often enough, and it shows how fast a server is.
    spent, may_think = Tokens(), model.can_think and bool(attempt.earlier or attempt.all_earlier)
    opening = "" if shape.opening is None else f"```python\n{shape.opening}".rstrip()
    while time.monotonic() < attempt.deadline:
        total = min(model.context(), attempt.tokens_left - spent.total) - len(opening.encode())
        room = total - min(shape.tokens, total // 2)
        # A question that cannot be made short is better than none.
        if not (fit := fitted(model, question, int(min(longest, room))) or fitted(model, question, room)):
            break
        chat, length = fit
        thinking = _room_to_think(model, attempt, length, shape.tokens, total) if may_think else 0
        temperature = _LATER_TEMPERATURE if attempt.earlier else _FIRST_TEMPERATURE
        request = Request(
            chat,
            expected_tokens=shape.tokens,
            # A model may think however it is told not to.
            max_tokens=min(total - length, 2 * shape.tokens + (thinking or _ROOM_TO_THINK)),
            temperature=_THINKING_TEMPERATURE if thinking and not attempt.earlier else temperature,
            seed=crc32(f"{attempt.seed} {len(attempt.earlier)}".encode()) >> 1,
            deadline=attempt.deadline,
            opening=opening,
            closing="\n```" if opening else "",
            cut_at=shape.cut_at,
            thinking_tokens=thinking,
        )
        reply = model.answer(request)
        spent += reply.tokens
        if reply.ending == "thinking" and thinking:
            may_think = False
        elif reply.ending != "overflow":
            return replace(reply, tokens=spent)
    return Reply("", spent, "cut")


def _room_to_think(model: Model, attempt: Attempt, prompt: int, answer: int, total: int) -> int:
    """Up to half of the time that the question and a long answer leave."""
    if not (pace := model.pace()):
        return 0
    seconds = attempt.deadline - time.monotonic() - prompt / pace.reading - 2 * answer / pace.writing
    room = min(_ROOM_TO_THINK, total - prompt - answer - _CLOSING_TOKENS, seconds / 2 * pace.writing)
    return int(room) if room >= _SHORTEST_THOUGHT else 0


def question_size(model: Model, attempt: Attempt) -> float:
    """For a capable model, in tokens: more with each try, as far as it reads that in a fifth of the time left."""
    wanted = min(_FIRST_QUESTION + _GROWTH * len(attempt.all_earlier), _LONGEST_QUESTION, 0.7 * model.context())
    pace = model.pace()
    readable = (attempt.deadline - time.monotonic()) * pace.reading / 5 if pace else inf
    return min(wanted, max(readable, _SHORTEST_QUESTION))


def tokens_for(code: str) -> int:
    """Enough to write this code again with a fix in it."""
    return len(code.encode()) // 3 + 96
