"""The optional parameters of a request. Servers differ in which they take, so one that is refused is dropped."""

import re
from typing import Any

from regraft.reflect.model.protocol import Request

# Ollama and llama-server take the first, and llama-server and vLLM the second.
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
_VAGUE_REFUSAL = re.compile(
    r"unknown|unsupported|unrecogni[sz]ed|unexpected|extra|not permitted|invalid", re.IGNORECASE
)


class Dialect:
    def __init__(self) -> None:
        self._refused: set[str] = set()

    def parameters(self, request: Request) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        wanted = {limit: request.max_tokens, "temperature": request.temperature, "seed": request.seed}
        wanted_too = {} if request.thinking_tokens else _NO_THINKING
        return {name: value for name, value in {**wanted, **wanted_too}.items() if name not in self._refused}

    def drop_refused(self, sent: dict[str, Any], complaint: str) -> bool:
        """Whether there is now another request to try. A refusal that names nothing is taken to mean the rarest."""
        named = {name for name in sent if re.search(rf"\b{name}\b", complaint)}
        if not named and (_VAGUE_REFUSAL.search(complaint) or "think" in complaint):
            named = sent.keys() & _NO_THINKING.keys()
        self._refused |= named
        return bool(named)
