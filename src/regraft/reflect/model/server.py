"""A model behind an OpenAI-style server: llama-server, Ollama, LM Studio, vLLM."""

import os
import re
import time
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from regraft.errors import RegraftError
from regraft.reflect.model.limits import by_deadline, read_within_limits
from regraft.reflect.model.protocol import Chat, Reply, Request
from regraft.reflect.model.tokens import Tokens

if TYPE_CHECKING:
    import openai

# The API cannot tell a model's context. This is assumed until the server shows that it has less.
_ASSUMED_CONTEXT = 8192
_SMALLEST_CONTEXT = 512
_RETRY_PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
# However much time is left, a server that is silent for this long has hung.
_LONGEST_WAIT = 1800.0
_OVERFLOW = re.compile(r"context[ _](size|length|window)|\bn_ctx\b|maximum.{0,20}length|too (long|many tokens)", re.I)
_ADVICE = {
    401: "set REGRAFT_API_KEY to its key",
    403: "set REGRAFT_API_KEY to a key that may use this model",
    404: "check --model-name, and that the URL ends in /v1",
}


class _Text(Struct):
    content: str | None = None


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


class _Listed(Struct):
    id: str


class _Listing(Struct):
    data: list[_Listed]


class ServerModel:
    can_branch = False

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
        self.name = name or self._url

    def fetch(self) -> None:
        if self._named:
            return
        body = self._send(lambda wait: self._client.models.with_raw_response.list(timeout=wait), time.monotonic() + 30)
        if body is None:
            raise RegraftError(f"The model server at {self._url} did not list its models: give --model-name.")
        names = [listed.id for listed in self._decoded(body, _Listing).data]
        if len(names) != 1:
            listed = ", ".join(names[:8]) or "none"
            raise RegraftError(f"Choose a model of {self._url} with --model-name (it lists: {listed}).")
        self.name, self._named = names[0], True

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    def context(self) -> int:
        return self._context

    def count(self, chat: Chat) -> int:
        return sum(_estimate(message.content) + 8 for message in chat)

    def answer(self, request: Request) -> Reply:
        self.fetch()
        sent = self.count(request.chat)
        try:
            body = self._send(lambda wait: self._post(request, wait), request.deadline)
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
        cut = any(choice.finish_reason == "length" for choice in completion.choices)
        return Reply(text, tokens, "cut" if cut else "whole")

    def _overflow(self, context: int, spent: Tokens) -> Reply:
        if context < _SMALLEST_CONTEXT:
            raise RegraftError(f"The context of {self.name} is too small: give it 4096 tokens or more on the server.")
        self._context = context
        self._notify(f"The prompt did not fit the context of {self.name}, so prompts now keep to {context} tokens.")
        return Reply("", spent, "overflow")

    def _post(self, request: Request, wait: float) -> Any:
        return self._client.chat.completions.with_raw_response.create(
            model=self.name,
            messages=msgspec.to_builtins(request.chat),
            max_tokens=request.max_tokens,
            temperature=request.temperature,
            seed=request.seed,
            timeout=wait,
        )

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
        if pause is not None and (status in (408, 429) or status >= 500):
            asked = error.response.headers.get("retry-after", "")
            pause = min(float(asked), 60.0) if asked.isdecimal() else pause
            if time.monotonic() + pause < deadline:
                return pause
        advice = _ADVICE.get(status, "see the server's log")
        raise RegraftError(f"The model server at {self._url} answered {status} ({_one_line(said)}): {advice}.")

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
