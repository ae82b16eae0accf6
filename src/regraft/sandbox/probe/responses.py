"""What the HTTP response that a failing test holds has to say."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .reprs import cut

_LENGTH = 500
_FIRST_ERROR = 400
_MARKUP = re.compile(r"<(style|script)\b.*?</\1>|<[^>]*>", re.DOTALL)


def response_among(values: Iterable[Any]) -> str:
    """Its status and body. pytest keeps the parts of a failed assertion among the variables too."""
    for value in reversed(list(values)):
        with suppress(Exception):
            if "Response" in type(value).__name__ and isinstance(value.status_code, int):
                return cut(f"{int(value.status_code)} {_form_errors(value) or _body(value)}".strip(), _LENGTH)
    return ""


def _form_errors(response: Any) -> str:
    """Django shows a form that did not validate again, with 200."""
    with suppress(Exception):
        errors = response.context["form"].errors
        return str({field: list(messages) for field, messages in errors.items()}) if errors else ""
    return ""


def _body(response: Any) -> str:
    body = response.content if hasattr(response, "content") else response.data
    text: str = body[: 20 * _LENGTH].decode(errors="replace").strip()
    if text.startswith("<"):
        text = _MARKUP.sub(" ", text) if response.status_code >= _FIRST_ERROR else ""
    return " ".join(text.split())
