"""Questions that only the repo's own interpreter can answer."""

from __future__ import annotations

import warnings
from typing import Any, Callable

from . import libraries
from .channel import Json


def syntax_error(code: str) -> Json | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(code, "<repo>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return {"message": error.msg, "line": error.lineno or 1, "column": max(0, (error.offset or 1) - 1)}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"message": str(error), "line": 1, "column": 0}
    return None


_KINDS: dict[str, Callable[[str], Any]] = {
    "syntax": syntax_error,
    "object": libraries.describe,
    "homes": libraries.homes,
    "class": libraries.class_named,
}


def answer(kind: str, subjects: list[str]) -> list[Any]:
    return [_KINDS[kind](subject) for subject in subjects]
