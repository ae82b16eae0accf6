"""What every model can do, and what one with open logits can do besides."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

from regraft.reflect.model.tokens import Tokens


class Message(Struct, frozen=True):
    role: Literal["user", "assistant"]
    content: str


Chat = tuple[Message, ...]
# In parameters. A smaller model loses its place in a long question, and only copies.
SMALLEST_CAPABLE = 2.5e9


class Request(Struct, frozen=True):
    chat: Chat
    # How long the answer should need to be, and how long it may be if the model thinks aloud first.
    expected_tokens: int
    max_tokens: int
    temperature: float
    seed: int
    # On the clock of time.monotonic().
    deadline: float
    # An embedded model starts its answer with `opening`, and ends it at `closing`. A server does neither.
    opening: str = ""
    closing: str = ""
    # An embedded model's answer is also cut as soon as it holds one of these.
    cut_at: tuple[str, ...] = ()
    # How much of `max_tokens` may go on thinking. At 0 the model is told not to think.
    thinking_tokens: int = 0
    # In place of a chat, for a model that can fill in the middle: the code before the answer, and after it.
    around: tuple[str, str] | None = None


class Reply(Struct, frozen=True):
    text: str
    tokens: Tokens
    # "cut": a limit ended it. "thinking": one did so before it had stopped thinking.
    # "overflow": the prompt did not fit, and the model's `context` is now smaller.
    ending: Literal["whole", "cut", "thinking", "overflow"] = "whole"


class Pace(Struct, frozen=True):
    """In tokens a second."""

    reading: float
    writing: float


class NextToken(Struct, frozen=True):
    """A token that could come next. One that ends the answer has no text."""

    token: int
    text: bytes
    log_odds: float


class ReadToken(Struct, frozen=True):
    """One token of a text that the model read, and the likeliest tokens for its place, best first."""

    taken: NextToken
    likeliest: tuple[NextToken, ...]


class Reading(Struct, frozen=True):
    """A text, scored as if it were the model's own answer. `prefix` is the whole prompt, and ends with the steps."""

    prefix: tuple[int, ...] = ()
    steps: tuple[ReadToken, ...] = ()


class Continuation(Struct, frozen=True):
    """The first `at` tokens of a prefix, and then other tokens."""

    at: int
    tokens: tuple[int, ...]


NextTokens = tuple[NextToken, ...]


class Model(Protocol):
    name: str
    # A served model is at hand with no download, and takes several questions at once.
    is_served: bool

    @property
    def can_branch(self) -> bool:
        """True for a BranchingModel."""

    @property
    def is_capable(self) -> bool:
        """Whether it can follow a question about several nodes."""

    @property
    def can_think(self) -> bool: ...

    @property
    def can_fill(self) -> bool:
        """Whether it takes a request with `around`."""

    def fetch(self) -> None:
        """Get the model on disk, or find it on its server. Until then its name and what it can do are guesses."""

    def pace(self) -> Pace | None:
        """None until it is known."""

    def close(self) -> None: ...

    def context(self) -> int:
        """How many tokens a prompt and its answer may have together."""

    def count(self, chat: Chat) -> int:
        """How many tokens a chat has as a prompt."""

    def answer(self, request: Request) -> Reply: ...


class BranchingModel(Model, Protocol):
    """Asking the same thing twice costs no tokens. Past the deadline, the results are empty."""

    def read(self, chat: Chat, opening: str, text: str, deadline: float) -> tuple[Reading, Tokens]:
        """The odds at each token of `text`, in an answer that starts with `opening`. With no chat, in a bare text."""

    def extend(
        self, prefix: tuple[int, ...], continuations: Sequence[Continuation], deadline: float
    ) -> tuple[list[NextTokens], Tokens]:
        """The likeliest next tokens of each continuation, from one batch."""
