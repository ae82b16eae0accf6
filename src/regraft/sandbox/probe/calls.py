"""One call of a sampled function, in the shape of `regraft.sandbox.outcome.Sample`."""

from __future__ import annotations

from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import CodeType
from zlib import adler32, crc32

from .channel import Json
from .reprs import VALUE_LENGTH, cut
from .spelling import fields, spelled
from .variations import Arguments

_MOST_ATTRIBUTES = 30
_IMMUTABLE = (type(None), bool, int, float, str, bytes)


def digest(*texts: object) -> str:
    data = ascii(texts).encode()
    return f"{crc32(data):08x}{adler32(data):08x}"


def parameter_names(code: CodeType) -> tuple[str, ...]:
    starred = bool(code.co_flags & CO_VARARGS) + bool(code.co_flags & CO_VARKEYWORDS)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]


class Call:
    """Made before the call, so that it can tell what the call changed."""

    def __init__(self, function: str, arguments: Arguments, origin: str = "") -> None:
        self._function, self._arguments, self._origin = function, arguments, origin
        self._spelled = {name: spelled(value) for name, value in arguments.items()}
        self._before = self._state()
        self.key = digest(function, bool(origin), list(self._spelled.values()))
        self.lines: set[int] = set()

    def _state(self) -> dict[str, str]:
        state = {}
        for name, value in self._arguments.items():
            if type(value) not in _IMMUTABLE:
                attributes = list(fields(value).items())[:_MOST_ATTRIBUTES]
                state.update({f"{name}.{attribute}": spelled(part) for attribute, part in attributes})
                if not attributes or isinstance(value, (list, dict)):
                    state[name] = spelled(value)
        return state

    def ended(self, returned: str = "", raised: str = "", printed: str = "") -> Json:
        changed = {name: now for name, now in self._state().items() if now != self._before.get(name)}
        return {
            "function": self._function,
            "key": self.key,
            "origin": self._origin,
            "arguments": {name: cut(text, VALUE_LENGTH) for name, text in self._spelled.items()},
            "returned": cut(returned, VALUE_LENGTH),
            "raised": raised,
            "printed": cut(printed, VALUE_LENGTH),
            "changed": {name: cut(text, VALUE_LENGTH) for name, text in changed.items()},
            "result": digest(returned, raised, printed),
            "effect": digest(sorted(changed.items())),
            "lines": sorted(self.lines),
        }
