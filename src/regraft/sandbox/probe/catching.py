"""The error that a web framework caught, and turned into a status code."""

from __future__ import annotations

import threading
from collections import deque
from sys import settrace
from types import FrameType
from typing import Any

from .paths import RepoPaths
from .tracing import Tracer

_MOST_KEPT = 50
_NO_FAULT = (AssertionError, StopIteration, StopAsyncIteration)


class Catcher(Tracer):
    def __init__(self, paths: RepoPaths) -> None:
        super().__init__(paths)
        self._raised: deque[BaseException] = deque(maxlen=_MOST_KEPT)
        threading.settrace(self._on_call)

    def switch(self, on: bool) -> None:
        self._on = on
        settrace(self._on_call if on else None)

    def take(self) -> dict[str, Any]:
        self._raised.clear()
        return super().take()

    def caught(self) -> BaseException | None:
        """A traceback starts at the frame that caught its error."""
        for error in reversed(self._raised):
            catcher = error.__traceback__ and error.__traceback__.tb_frame
            is_fault = isinstance(error, Exception) and not isinstance(error, _NO_FAULT)
            if is_fault and catcher and not self._paths[catcher.f_code.co_filename] and not _is_pytests(catcher):
                return error
        return None

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        if not self._paths[frame.f_code.co_filename]:
            return None
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "exception":
            self._raised.append(argument[1])


def _is_pytests(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(("_pytest", "unittest"))
