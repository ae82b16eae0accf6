"""Short descriptions of values, safe against a repr that is huge, raises or never ends."""

from __future__ import annotations

import reprlib
from _signal import signal  # type: ignore[import-not-found]  # Its wrapper is slow in a new fork.
from _thread import get_ident
from signal import ITIMER_REAL, SIGALRM, setitimer
from types import FunctionType, ModuleType
from typing import Any, Callable

VALUE_LENGTH = 240
_MOST_VALUES = 24
_AROUND_A_DIFFERENCE = 50
_PATIENCE_SECONDS = 0.25
_MAIN_THREAD = get_ident()
_PLAIN = (type(None), bool, int, float, str)
_too_slow: set[tuple[object, type]] = set()

_short = reprlib.Repr()
_short.maxstring = _short.maxother = VALUE_LENGTH
_short.maxlist = _short.maxtuple = _short.maxset = _short.maxdict = 12
_short.maxlevel = 3


class _TooSlow(BaseException):
    pass


def _give_up(*_: object) -> None:
    raise _TooSlow


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def guarded(describe: Callable[[Any], str], value: object) -> str:
    kind = type(value)
    try:
        if (describe, kind) not in _too_slow:
            return describe(value) if kind in _PLAIN or get_ident() != _MAIN_THREAD else _timed(describe, value)
    except _TooSlow:
        _too_slow.add((describe, kind))
    except BaseException:
        pass
    return f"<{kind.__name__}>"


def _timed(describe: Callable[[Any], str], value: object) -> str:
    handler = signal(SIGALRM, _give_up)
    timer = setitimer(ITIMER_REAL, _PATIENCE_SECONDS)
    try:
        return describe(value)
    finally:
        setitimer(ITIMER_REAL, *timer)
        signal(SIGALRM, handler)


def brief(value: object) -> str:
    return cut(guarded(_short.repr, value), VALUE_LENGTH)


def sides(left: Any, right: Any) -> list[str]:
    """Of a comparison. Long values lose what they share at each end, or the cut might hide where they differ."""
    if type(left) is type(right) is str and max(len(repr(left)), len(repr(right))) > VALUE_LENGTH:
        return [brief(text) for text in _around_difference(left, right)]
    shown = [brief(left), brief(right)]
    if shown[0] == shown[1] and (whole := guarded(repr, left)) != (other := guarded(repr, right)):
        return [cut(text, VALUE_LENGTH) for text in _around_difference(whole, other)]
    return shown


def _around_difference(left: str, right: str) -> list[str]:
    head = _shared(left, right)
    tail = _shared(left[head:][::-1], right[head:][::-1])
    head, tail = max(0, head - _AROUND_A_DIFFERENCE), max(0, tail - _AROUND_A_DIFFERENCE)
    return ["..." * bool(head) + text[head : len(text) - tail] + "..." * bool(tail) for text in (left, right)]


def _shared(left: str, right: str) -> int:
    return next((at for at, (one, other) in enumerate(zip(left, right)) if one != other), min(len(left), len(right)))


def variables(scope: dict[str, Any]) -> dict[str, str]:
    """Leaves out definitions, and the names that pytest's rewritten asserts add."""
    named = [
        (name, value)
        for name, value in list(scope.items())
        if str(name).isidentifier() and not name.startswith("__") and type(value) not in (ModuleType, FunctionType)
    ]
    return {name: brief(value) for name, value in named[:_MOST_VALUES]}
