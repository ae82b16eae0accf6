"""The questions that a server is working on while the run does other things."""

from collections.abc import Callable, Container
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, cast

from regraft.reflect.engine.state import Spent
from regraft.reflect.model.limits import in_background
from regraft.reflect.model.protocol import Model, Reply, Request
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.candidate import Proposal


class _Metered:
    """A model, with what has been sent to it through here. An answer that nobody waits for has still been paid for."""

    def __init__(self, model: Model) -> None:
        self._model, self.spent = model, Tokens()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def answer(self, request: Request) -> Reply:
        before = self.spent
        self.spent = before + Tokens(prompt=self._model.count(request.chat))
        reply = self._model.answer(request)
        self.spent = before + reply.tokens
        return reply


@dataclass(frozen=True)
class _Question:
    proposal: Future[Proposal]
    model: _Metered
    tokens_reserved: int


class Questions(dict[int, _Question]):
    """By the id of each one's hypothesis."""

    @property
    def tokens_reserved(self) -> int:
        return sum(question.tokens_reserved for question in self.values())

    def put(self, hypothesis: int, ask: Callable[[Model], Proposal], model: Model, tokens: int) -> None:
        metered = _Metered(model)
        self[hypothesis] = _Question(in_background(lambda: ask(cast(Model, metered))), metered, tokens)

    def answer(self, hypothesis: int) -> Proposal:
        return self.pop(hypothesis).proposal.result()

    def give_up(self, but: Container[int] = ()) -> Spent:
        """What they have cost so far."""
        dropped = [self.pop(hypothesis).model.spent for hypothesis in list(self) if hypothesis not in but]
        return Spent(tokens=sum(dropped, Tokens()), answers=sum(bool(tokens.total) for tokens in dropped))
