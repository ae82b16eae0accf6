"""Which lines of the repo run, and on request in what order and which calls are made."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from sys import _getframe, settrace
from types import CodeType, FrameType
from typing import Any, Callable

from .paths import RepoPaths

Lines = dict[str, list[int]]


class Tracer:
    """Sees nothing. Those that see something are switched on only around the repo's code, to spare pytest's own."""

    def __init__(self, paths: RepoPaths, with_calls: bool = False) -> None:
        self._paths = paths
        self._with_calls = with_calls
        # For each line that ran, the turn at which it first did.
        self._lines: dict[str, dict[int, int]] = {}
        self._turn = count()
        self._with_order = False
        self._calls: set[tuple[str, int, str, int]] = set()
        self._on = False

    def switch(self, on: bool) -> None:
        self._on = on

    @contextmanager
    def switched(self, on: bool) -> Iterator[None]:
        before = self._on
        self.switch(on)
        try:
            yield
        finally:
            self.switch(before)

    def unseen(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: object, **keywords: object) -> object:
            with self.switched(False):
                return function(*arguments, **keywords)

        return call

    def keep_order(self) -> None:
        """Has the next `take` say in what order the lines first ran, which is of use only for a failure."""
        self._with_order = True

    def take(self) -> dict[str, Any]:
        """What was seen since the last time."""
        lines, turns = {}, {}
        for path, seen in list(self._lines.items()):
            if seen:
                taken = seen.copy()
                seen.clear()
                lines[path] = sorted(filter(None, taken))
                if self._with_order:
                    turns[path] = [taken[line] for line in lines[path]]
        calls, self._calls, self._with_order = self._calls, set(), False
        return {"lines": lines, "turns": turns, "calls": list(calls)}

    def _note_call(self, frame: FrameType) -> None:
        caller = frame.f_back
        source = caller and self._paths[caller.f_code.co_filename]
        target = self._paths[frame.f_code.co_filename]
        if caller and source and target and caller.f_lineno:
            self._calls.add((source, caller.f_lineno, target, frame.f_code.co_firstlineno))


class SettraceTracer(Tracer):
    def __init__(self, paths: RepoPaths, with_calls: bool) -> None:
        super().__init__(paths, with_calls)
        by_file: dict[str, Any] = {}

        def on_call(frame: FrameType, event: str, argument: object) -> Any:
            try:
                return by_file[frame.f_code.co_filename]
            except KeyError:
                name = frame.f_code.co_filename
                return by_file.setdefault(name, self._line_tracer(name))

        def on_call_noted(frame: FrameType, event: str, argument: object) -> Any:
            if local := on_call(frame, event, argument):
                self._note_call(frame)
            return local

        self._on_call = on_call_noted if with_calls else on_call
        threading.settrace(self._on_call)

    def switch(self, on: bool) -> None:
        self._on = on
        settrace(self._on_call if on else None)

    def _line_tracer(self, name: str) -> Any:
        if not (path := self._paths[name]):
            return None
        seen, turn = self._lines.setdefault(path, {}), self._turn

        def on_line(frame: FrameType, event: str, argument: object) -> None:
            if frame.f_lineno not in seen:
                seen[frame.f_lineno] = turn.__next__()

        # Returning None from a local trace function leaves it in place.
        return on_line


class MonitoringTracer(Tracer):
    """Each line reports once, and is then silent until the next test."""

    _TOOL = 4  # The lower numbers are spoken for, by debuggers, coverage and profilers.

    def __init__(self, paths: RepoPaths, with_calls: bool) -> None:
        super().__init__(paths, with_calls)
        self._monitoring = monitoring = vars(sys)["monitoring"]
        monitoring.use_tool_id(self._TOOL, "regraft")
        monitoring.register_callback(self._TOOL, monitoring.events.PY_START, self._on_start)
        monitoring.register_callback(self._TOOL, monitoring.events.LINE, self._on_line)
        monitoring.set_events(self._TOOL, monitoring.events.PY_START)

    def take(self) -> dict[str, Any]:
        taken = super().take()
        self._monitoring.restart_events()
        return taken

    def _on_start(self, code: CodeType, offset: int) -> object:
        if self._paths[code.co_filename]:
            self._monitoring.set_local_events(self._TOOL, code, self._monitoring.events.LINE)
            if self._with_calls:
                if self._on:
                    self._note_call(_getframe(1))
                return None
        return self._monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> object:
        if not self._on:
            return None
        self._lines.setdefault(self._paths[code.co_filename] or "", {}).setdefault(line, self._turn.__next__())
        return self._monitoring.DISABLE


def line_tracer(paths: RepoPaths, with_calls: bool) -> Tracer:
    return (MonitoringTracer if hasattr(sys, "monitoring") else SettraceTracer)(paths, with_calls)
