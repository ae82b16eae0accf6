"""Whether a test uses something that an earlier test may have changed."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from .paths import RepoPaths

_UNCHANGING = (ModuleType, type(None), bool, int, float, str, bytes, tuple, frozenset)


def shares_state(item: Any, paths: RepoPaths) -> bool:
    """Through a fixture of the repo that outlives it, or a mutable object in its module or class."""
    fixtures = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    for definitions in fixtures.values():
        code = getattr(definitions[-1].func, "__code__", None)
        if definitions[-1].scope != "function" and code and paths[code.co_filename]:
            return True
    code = getattr(getattr(item, "function", None), "__code__", None)
    if not code or not hasattr(item, "module"):
        return False
    scopes: list[Any] = [vars(item.module), vars(item.cls) if item.cls else {}]
    values = (scope[name] for scope in scopes for name in code.co_names if name in scope and name.isidentifier())
    return any(not issubclass(type(value), _UNCHANGING) and not callable(value) for value in values)
