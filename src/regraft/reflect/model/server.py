"""A model behind an OpenAI-style server: llama-server, Ollama, LM Studio, vLLM."""

import math
import os
import re
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from regraft.errors import RegraftError
from regraft.reflect.model.dialect import Dialect
from regraft.reflect.model.limits import by_deadline, read_within_limits
from regraft.reflect.model.protocol import SMALLEST_CAPABLE, Chat, Pace, Reply, Request
from regraft.reflect.model.tokens import Tokens

if TYPE_CHECKING:
    import openai

# Where a server does not list its context, this is assumed until it shows that it has less.
_ASSUMED_CONTEXT = 8192
_SMALLEST_CONTEXT = 512
_LISTING_SECONDS = 2
_RETRY_PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
# However much time is left, a server that is silent for this long has hung.
_LONGEST_WAIT = 1800.0
_OVERFLOW = re.compile(r"context[ _](size|length|window)|\bn_ctx\b|maximum.{0,20}length|too (long|many tokens)", re.I)
_SIZE_IN_NAME = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)([bm])\b", re.IGNORECASE)
_ADVICE = {
    401: "set REGRAFT_API_KEY to its key",
    403: "set REGRAFT_API_KEY to a key that may use this model",
    404: "check --model-name, and that the URL ends in /v1",
}


class _Text(Struct):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(Struct):
    message: _Text
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Meta(Struct):
    n_ctx: int | None = None
    n_params: int | None = None


class _Listed(Struct):
    id: str
    # vLLM says the first, and llama-server the second.
    max_model_len: int | None = None
    meta: _Meta | None = None


class _Listing(Struct):
    data: list[_Listed]


class ServerModel:
    can_branch = can_fill = False
    is_served = can_think = True

    def __init__(self, url: str, name: str | None, notify: Callable[[str], None]) -> None:
        try:
            parts = urlsplit(url)
            self._host, _ = parts.hostname, parts.port  # The port is checked only when it is read.
        except ValueError as error:
            raise RegraftError(f"The model server's URL is not valid: {error}.") from error
        if not self._host or "@" in parts.netloc:
            raise RegraftError("The model server's URL needs a host and no password: a key goes in REGRAFT_API_KEY.")
        self._url = url.rstrip("/").removesuffix("/chat/completions")
        self._named = bool(name)
        self._notify = notify
        self._context = _ASSUMED_CONTEXT
        self._dialect = Dialect()
        self._is_fetched = False
        self._parameters: float | None = None
        self._pace: Pace | None = None
        self.name = name or self._url

    @property
    def is_capable(self) -> bool:
        """Unless the server, or a name such as `qwen2.5-coder:1.5b`, says that it is small."""
        size = _SIZE_IN_NAME.search(self.name) if self._named else None
        by_name = float(size[1]) * (1e9 if size[2] in "bB" else 1e6) if size else math.inf
        return (self._parameters or by_name) >= SMALLEST_CAPABLE

    def pace(self) -> Pace | None:
        return self._pace

    def fetch(self) -> None:
        if self._is_fetched:
            return
        # With a name given, the list only adds detail, and a server need not have one.
        with suppress(RegraftError) if self._named else nullcontext():
            self._choose(self._listing(_LISTING_SECONDS if self._named else 30))
        self._is_fetched = True

    def _listing(self, seconds: float) -> list[_Listed]:
        deadline = time.monotonic() + seconds
        body = self._send(lambda wait: self._client.models.with_raw_response.list(timeout=wait), deadline)
        if body is None:
            raise RegraftError(f"The model server at {self._url} did not list its models: give --model-name.")
        return list(self._decoded(body, _Listing).data)

    def _choose(self, listed: list[_Listed]) -> None:
        fitting = [each for each in listed if each.id == self.name or len(listed) == 1]
        if not fitting:
            names = ", ".join(each.id for each in listed[:8]) or "none"
            raise RegraftError(f"Choose a model of {self._url} with --model-name (it lists: {names}).")
        meta = fitting[0].meta or _Meta()
        self.name, self._named = self.name if self._named else fitting[0].id, True
        self._context = fitting[0].max_model_len or meta.n_ctx or self._context
        self._parameters = meta.n_params

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    def context(self) -> int:
        return self._context

    def count(self, chat: Chat) -> int:
        return sum(_estimate(message.content) + 8 for message in chat)

    def answer(self, request: Request) -> Reply:
        if not self._named:
            self.fetch()
        sent, started = self.count(request.chat), time.monotonic()
        try:
            body = self._completion(request)
        except _Overflow:
            return self._overflow(min(self._context, sent + request.max_tokens) // 2, Tokens())
        if body is None:
            return Reply("", Tokens(prompt=sent), "cut")
        completion = self._decoded(body, _Completion)
        text = "".join(choice.message.content or "" for choice in completion.choices[:1])
        usage = completion.usage or _Usage()
        cached = (usage.prompt_tokens_details or _Details()).cached_tokens or 0
        tokens = Tokens(usage.prompt_tokens or sent, cached, usage.completion_tokens or _estimate(text))
        if _was_truncated(request.chat, tokens.prompt):
            return self._overflow(tokens.prompt, tokens)
        # The wait for the prompt to be read counts as writing, which errs on the slow side.
        self._pace = Pace(math.inf, max(1, tokens.completion) / (time.monotonic() - started))
        return Reply(text, tokens, _ending(completion.choices[0]) if completion.choices else "whole")

    def _completion(self, request: Request) -> bytes | None:
        while True:
            parameters = self._dialect.parameters(request)
            try:
                return self._send(partial(self._post, request.chat, parameters), request.deadline)
            except _BadRequest as error:
                if not self._dialect.drop_refused(parameters, error.complaint):
                    raise

    def _overflow(self, context: int, spent: Tokens) -> Reply:
        if context < _SMALLEST_CONTEXT:
            raise RegraftError(f"The context of {self.name} is too small: give it 4096 tokens or more on the server.")
        self._context = context
        self._notify(f"The prompt did not fit the context of {self.name}, so prompts now keep to {context} tokens.")
        return Reply("", spent, "overflow")

    def _post(self, chat: Chat, parameters: dict[str, Any], wait: float) -> Any:
        create = self._client.chat.completions.with_raw_response.create
        return create(model=self.name, messages=msgspec.to_builtins(chat), extra_body=parameters, timeout=wait)

    def _send(self, call: Callable[[float], Any], deadline: float) -> bytes | None:
        """The response's body, or None if time ran out. The client's own retries would ignore the deadline."""
        import openai

        pauses = iter(_RETRY_PAUSES)
        while (left := deadline - time.monotonic()) > 0:
            try:
                response = by_deadline(partial(call, min(left, _LONGEST_WAIT)), deadline)
                return bytes(response.content) if response else None
            except openai.APIConnectionError as error:
                if isinstance(error.__cause__, RegraftError):
                    raise error.__cause__ from None
                if time.monotonic() >= deadline:
                    break
                cause = _one_line(str(error.__cause__ or error))
                raise RegraftError(f"Cannot reach the model server at {self._url} ({cause}).") from error
            except openai.APIStatusError as error:
                time.sleep(self._pause_after(error, next(pauses, None), deadline))
        return None

    def _pause_after(self, error: "openai.APIStatusError", pause: float | None, deadline: float) -> float:
        status = error.status_code
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        if status == 413 or (status in (400, 422, 500) and _OVERFLOW.search(said)):
            raise _Overflow from error
        if status in (400, 422):
            raise _BadRequest(self._refusal(status, said), str(error.body))
        if pause is not None and (status in (408, 429) or status >= 500):
            asked = error.response.headers.get("retry-after", "")
            pause = min(float(asked), 60.0) if asked.isdecimal() else pause
            if time.monotonic() + pause < deadline:
                return pause
        raise RegraftError(self._refusal(status, said))

    def _refusal(self, status: int, said: str) -> str:
        advice = _ADVICE.get(status, "see the server's log")
        return f"The model server at {self._url} answered {status} ({_one_line(said)}): {advice}."

    def _decoded(self, body: bytes, shape: type[Any]) -> Any:
        try:
            return msgspec.json.decode(body, type=shape)
        except (msgspec.DecodeError, RecursionError) as error:
            raise RegraftError(f"{self._url} does not answer like an OpenAI-style server ({error}).") from error

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        if not (key := _key()).isascii() or not key.isprintable():
            raise RegraftError("REGRAFT_API_KEY holds characters that a key cannot have.")
        # Code goes to the given URL only: not where a redirect points, and not through a proxy to this machine.
        local = self._host in ("localhost", "127.0.0.1", "::1")
        hooks = {"response": [read_within_limits]}
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not local, event_hooks=hooks)
        # The client would send keys, ids and headers from these variables to whatever server this is.
        hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
        try:
            return openai.OpenAI(base_url=self._url, api_key=key or "none", max_retries=0, http_client=http)
        finally:
            os.environ.update(hidden)


class _Overflow(Exception):
    """The server turned the prompt down as too long."""


class _BadRequest(RegraftError):
    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self.complaint = complaint


def _ending(choice: _Choice) -> Literal["whole", "cut", "thinking"]:
    message = choice.message
    text = (message.content or "").strip()
    has_only_thought = bool(message.reasoning or message.reasoning_content) and not text
    if has_only_thought or (text.startswith("<think>") and "</think>" not in text):
        return "thinking"
    return "cut" if choice.finish_reason == "length" else "whole"


def _key() -> str:
    return os.environ.get("REGRAFT_API_KEY", "").strip()


def _one_line(text: str) -> str:
    """Short, and without the key, which some servers quote."""
    return " ".join((text.replace(_key(), "***") if _key() else text).split())[:200].rstrip(".")


def _estimate(text: str) -> int:
    """On the high side: code has three to four bytes a token."""
    return -(-len(text.encode()) // 3)


def _was_truncated(chat: Chat, reported: int) -> bool:
    """Ollama drops part of a long prompt and still answers. Each word or run of signs takes about a token at least."""
    pieces = sum(len(re.findall(r"\w+|[^\w\s]+", message.content)) for message in chat)
    # A count below any real context comes from a server that leaves out what it had cached.
    return 2 * _SMALLEST_CONTEXT - 64 <= reported < 0.8 * pieces
