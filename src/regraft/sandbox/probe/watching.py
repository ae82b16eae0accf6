"""The values that go into and come out of one function."""

from __future__ import annotations

import threading
from collections import deque
from dis import findlinestarts, opmap
from inspect import CO_NEWLOCALS
from sys import settrace
from types import CodeType, FrameType
from typing import Any

from .channel import Json
from .paths import RepoPaths
from .reprs import VALUE_LENGTH, brief, cut, guarded, variables
from .tracing import Tracer

# The last calls are those nearest to the failure.
_KEPT_CALLS = 20
# Describing a call is slow, so a hot function is let go.
_MOST_CALLS = 2000
_ORDERLY_EXITS = {opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST", "YIELD_VALUE", "YIELD_FROM", "RESUME")}


def ends_in_order(frame: FrameType) -> bool:
    """Whether a frame that is being left returns or yields, and does not raise."""
    return frame.f_code.co_code[frame.f_lasti] in _ORDERLY_EXITS


class Watcher(Tracer):
    def __init__(self, paths: RepoPaths, file: str, first_line: int, last_line: int) -> None:
        super().__init__(paths)
        self._file, self._span = file, range(first_line, last_line + 1)
        self._watched: deque[Json] = deque(maxlen=_KEPT_CALLS)
        self._count = 0
        self._outermost = last_line
        threading.settrace(self._on_call)

    def switch(self, on: bool) -> None:
        self._on = on
        settrace(self._on_call if on else None)

    def take(self) -> dict[str, Any]:
        watched = list(self._watched)
        self._watched.clear()
        self._count = 0
        return {"watched": watched}

    def _is_watched(self, code: CodeType) -> bool:
        if self._paths[code.co_filename] != self._file or code.co_name[0] == "<" or not code.co_flags & CO_NEWLOCALS:
            return False
        if (
            code.co_firstlineno > self._outermost
            or max(line or 0 for _, line in findlinestarts(code)) not in self._span
        ):
            return False
        self._outermost = code.co_firstlineno
        return True

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_trace or self._count >= _MOST_CALLS or not self._is_watched(frame.f_code):
            return frame.f_trace  # A generator that resumes is still the same call.
        self._count += 1
        free = frame.f_code.co_freevars
        call: Json = {"arguments": variables({name: v for name, v in frame.f_locals.items() if name not in free})}
        self._watched.append(call)

        def on_event(frame: FrameType, event: str, argument: Any) -> None:
            if event == "exception":
                call["raised"] = cut(f"{argument[0].__name__}: {guarded(str, argument[1])}", VALUE_LENGTH)
            elif event == "return":
                call["values"] = variables(frame.f_locals)
                if ends_in_order(frame):
                    call.update(returned=brief(argument), raised=None)

        frame.f_trace_lines = False
        return on_event
