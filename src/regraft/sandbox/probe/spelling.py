"""Values as text that is the same in every process, so that two versions of the code can be compared by it."""

from __future__ import annotations

import re
from collections import deque
from copy import copy
from enum import Enum
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-f]+| id='\d+'")
_NAMED = (type, FunctionType, BuiltinFunctionType, MethodType, ModuleType)
_SCALARS = (bool, int, str, bytes, complex)
_LIST_ITERATOR: type = type(iter([0]))
_MOST_PARTS = 300
_DEEPEST = 6


def fields(value: object) -> dict[str, Any]:
    """An object's own attributes, read without running any of its code."""
    if isinstance(value, _NAMED):
        return {}
    try:
        found = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        found = {}
    slotted = [kind for kind in type(value).__mro__ if "__slots__" in vars(kind)]
    for kind in slotted:
        for name, slot in vars(kind).items():
            if type(slot) is MemberDescriptorType:
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return found


def spelled(value: object) -> str:
    """A literal where the value has one. An object reads like a call of its class with its attributes."""
    try:
        return _Speller().spell(value, _DEEPEST)
    except Exception:
        return f"<{type(value).__name__}>"


class _Speller:
    def __init__(self) -> None:
        self._left = _MOST_PARTS
        self._open: set[int] = set()

    def spell(self, value: Any, depth: int) -> str:
        self._left -= 1
        if value is None or type(value) in _SCALARS:
            return repr(value)
        if type(value) is float:
            return repr(float(f"{value:.12g}"))  # The order of a sum may change its last digits.
        if self._left < 0 or not depth or id(value) in self._open:
            return "..."
        self._open.add(id(value))
        text = self._compound(value, depth - 1)
        self._open.discard(id(value))
        return text

    def _compound(self, value: Any, depth: int) -> str:
        kind: Any = type(value)
        if issubclass(kind, _NAMED):
            return str(getattr(value, "__name__", kind.__name__))
        if issubclass(kind, Enum):
            return f"{kind.__name__}.{value.name}"
        if kind is _LIST_ITERATOR:
            return f"iter({self.spell(list(copy(value)), depth)})"
        content = self._content(value, depth)
        if kind in (list, tuple, set, dict):
            return content
        # A path keeps caches in its slots, and its repr says all there is to say.
        attributes = {} if kind.__module__.startswith("pathlib") else fields(value)
        parts = [content] if content else []
        parts += [f"{name}={self.spell(attributes[name], depth)}" for name in sorted(attributes, key=str)]
        if parts or kind.__repr__ is object.__repr__:
            return f"{kind.__name__}({', '.join(parts)})"
        return _ADDRESS.sub("", repr(value))

    def _content(self, value: Any, depth: int) -> str:
        """What it holds as a builtin type, whatever its own class overrides."""
        kind = type(value)
        if issubclass(kind, dict):
            pairs = islice(dict.items(value), _MOST_PARTS)
            items = [f"{self.spell(key, depth)}: {self.spell(item, depth)}" for key, item in pairs]
            return f"{{{', '.join(items)}}}"
        for base in (list, deque, tuple, set, frozenset):
            if issubclass(kind, base):
                items = [self.spell(item, depth) for item in islice(base.__iter__(value), _MOST_PARTS)]
                return _bracketed(base, items)
        for scalar in (str, bytes, int, float):
            if issubclass(kind, scalar):
                return scalar.__repr__(value)
        return self.spell(value.args, depth) if issubclass(kind, BaseException) else ""


def _bracketed(base: type, items: list[str]) -> str:
    if base is tuple:
        return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
    if base in (set, frozenset):
        return f"{{{', '.join(sorted(items))}}}" if items else "set()"
    return f"[{', '.join(items)}]"
