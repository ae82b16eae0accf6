"""Sending a question, cut to fit the model's context and the run's budgets."""

import time
from collections.abc import Callable
from zlib import crc32

from msgspec.structs import replace

from regraft.reflect.model.protocol import Chat, Message, Model, Reply, Request
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.candidate import Attempt

# A question at a scale: 1 is all that is worth saying, and less leaves out what matters least.
Question = Callable[[float], Chat]
# A small model's likeliest answer is often the old code, so only the first try stays close to it.
_FIRST_TEMPERATURE, _LATER_TEMPERATURE = 0.2, 0.8
_ROOM_TO_THINK = 4096
_SMALLEST_SCALE = 0.02


def user(text: str) -> Message:
    # A repr may hold half of a surrogate pair, which nothing can send.
    return Message("user", text.encode(errors="backslashreplace").decode())


def fitted(model: Model, question: Question, room: int) -> tuple[Chat, int] | None:
    """The fullest form of the question that has at most `room` tokens, and its length."""
    scale = 1.0
    while scale > _SMALLEST_SCALE and room > 0:
        chat = question(scale)
        if (length := model.count(chat)) <= room:
            return chat, length
        scale *= max(0.95 * room / length, 0.5)
    return None


def ask(
    model: Model, question: Question, attempt: Attempt, expected: int, opening: str = "", cut_at: tuple[str, ...] = ()
) -> Reply:
    """One answer of about `expected` tokens. An embedded model is made to start a block of code with `opening`."""
    spent = Tokens()
    opening = "```python\n" + opening.rstrip() if opening else "```python"
    while time.monotonic() < attempt.deadline:
        total = min(model.context(), attempt.tokens_left - spent.total) - len(opening.encode())
        if not (fit := fitted(model, question, total - min(expected, total // 2))):
            break
        chat, length = fit
        request = Request(
            chat,
            expected_tokens=expected,
            max_tokens=min(total - length, expected + _ROOM_TO_THINK),
            temperature=_LATER_TEMPERATURE if attempt.earlier else _FIRST_TEMPERATURE,
            seed=crc32(f"{attempt.seed} {len(attempt.earlier)}".encode()) >> 1,
            deadline=attempt.deadline,
            opening=opening,
            closing="\n```",
            cut_at=cut_at,
        )
        reply = model.answer(request)
        spent += reply.tokens
        if reply.ending != "overflow":
            return replace(reply, tokens=spent)
    return Reply("", spent, "cut")


def tokens_for(code: str) -> int:
    """Enough to write this code again with a fix in it."""
    return len(code.encode()) // 3 + 96
