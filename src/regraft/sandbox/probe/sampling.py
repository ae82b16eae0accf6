"""What chosen functions do in a test: with the arguments that it gives them, and with small changes of those."""

from __future__ import annotations

from sys import settrace
from types import FrameType
from typing import Any

from .calls import Call, parameter_names
from .channel import Json
from .paths import RepoPaths
from .replaying import replayed
from .spelling import spelled
from .watching import ends_in_order

# For each function in each test.
_MOST_CALLS, _MOST_VARIED = 40, 4
# The first calls are varied, and then those whose key says so, which picks the same ones in every version of the code.
_ALWAYS_VARIED, _VARIED_KEYS = 2, "012"


class Sampler:
    def __init__(self, paths: RepoPaths, functions: dict[str, dict[str, str]], varies: bool) -> None:
        """`functions` has the name of each, by its file and first line."""
        self._paths, self._functions, self._varies = paths, functions, varies
        self._samples: list[Json] = []
        self._keys: dict[str, list[str]] = {}
        self._varied: list[str] = []

    def start(self) -> None:
        if self._functions:
            settrace(self._on_call)

    def take(self) -> list[Json]:
        if self._functions:
            settrace(None)
        samples = self._samples
        self._samples, self._keys, self._varied = [], {}, []
        return samples

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        by_line = self._functions.get(self._paths[code.co_filename] or "")
        function = by_line and by_line.get(str(code.co_firstlineno))
        if not function or code.co_name[0] == "<" or frame.f_trace:
            return frame.f_trace  # A generator that resumes is still the same call.
        keys = self._keys.setdefault(function, [])
        if len(keys) >= _MOST_CALLS:
            return None
        given = frame.f_locals
        call = Call(function, {name: given.get(name) for name in parameter_names(code)})
        is_new = call.key not in keys
        keys.append(call.key)
        if is_new and self._is_to_vary(function, call.key):
            self._varied.append(function)
            self._samples += replayed(function, frame, call.key)
        return self._follower(call if is_new else None)

    def _is_to_vary(self, function: str, key: str) -> bool:
        varied = self._varied.count(function)
        return self._varies and varied < _MOST_VARIED and (varied < _ALWAYS_VARIED or key[0] in _VARIED_KEYS)

    def _follower(self, call: Call | None) -> Any:
        """Of a generator, only the first step is sampled here."""
        raised = ""

        def on_event(frame: FrameType, event: str, argument: Any) -> None:
            nonlocal call, raised
            if call and event == "line":
                call.lines.add(frame.f_lineno)
            elif event == "exception":
                raised = argument[0].__name__
            elif call and event == "return":
                self._samples.append(call.ended(spelled(argument)) if ends_in_order(frame) else call.ended("", raised))
                call = None

        return on_event
