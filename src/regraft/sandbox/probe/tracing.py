"""Which lines of the repo run, which calls are made on import, and on request the order and the other calls."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import CO_OPTIMIZED
from itertools import count
from sys import _getframe, settrace
from types import CodeType, FrameType
from typing import Any, Callable

from .paths import RepoPaths

# By file, each line that ran and the turn at which it first did.
Seen = dict[str, dict[int, int]]
Calls = set[tuple[str, int, str, int]]


class Tracer:
    """Sees nothing. Those that see something are switched on only around the repo's code, to spare pytest's own."""

    def __init__(self, paths: RepoPaths, with_calls: bool = False) -> None:
        self._paths = paths
        self._with_calls = with_calls
        self._lines: Seen = {}
        self._turn = count()
        self._with_order = False
        self._calls: Calls = set()
        self._import_calls: Calls = set()
        self._importing = True
        self._on = self.is_retired = False

    def imports_are_over(self) -> None:
        self._importing = False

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

    def retire(self) -> None:
        """It sees nothing from now on, and costs nothing."""
        self.switch(False)
        self.is_retired = True

    def caught(self) -> BaseException | None:
        return None

    def keep_order(self) -> None:
        """Has the next `take` say in what order the lines first ran, which is of use only for a failure."""
        self._with_order = True

    def take(self) -> dict[str, Any]:
        """What was seen since the last time."""
        seen = self.take_lines()
        lines = {path: sorted(filter(None, seen[path])) for path in seen}
        turns = {path: [seen[path][line] for line in lines[path]] for path in seen if self._with_order}
        calls, import_calls = self._calls, self._import_calls
        self._calls, self._import_calls, self._with_order = set(), set(), False
        return {"lines": lines, "turns": turns, "calls": list(calls), "import_calls": list(import_calls)}

    def take_lines(self) -> Seen:
        taken = {}
        for path, seen in list(self._lines.items()):
            if seen:
                taken[path] = seen.copy()
                seen.clear()
        return taken

    def add_lines(self, earlier: Seen) -> None:
        """Counts lines that were taken before as seen again, at their old turns."""
        for path, turns in earlier.items():
            self._lines.setdefault(path, {}).update(turns)

    def _note_call(self, frame: FrameType) -> None:
        caller = frame.f_back
        if self._with_calls:
            self._note_in(self._calls, caller, frame)
        if self._importing and frame.f_code.co_flags & CO_OPTIMIZED:
            # A metaclass or a dataclass calls back into the repo from another library's frame.
            while caller and not self._paths[caller.f_code.co_filename]:
                caller = caller.f_back
            self._note_in(self._import_calls, caller, frame)

    def _note_in(self, calls: Calls, caller: FrameType | None, frame: FrameType) -> None:
        source = caller and self._paths[caller.f_code.co_filename]
        target = self._paths[frame.f_code.co_filename]
        if caller and source and target and caller.f_lineno:
            calls.add((source, caller.f_lineno, target, frame.f_code.co_firstlineno))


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

        self._on_call, self._on_call_in_tests = on_call_noted, on_call_noted if with_calls else on_call
        threading.settrace(self._on_call_in_tests)

    def imports_are_over(self) -> None:
        super().imports_are_over()
        self._on_call = self._on_call_in_tests

    def switch(self, on: bool) -> None:
        self._on = on
        settrace(self._on_call if on and not self.is_retired else None)

    def retire(self) -> None:
        super().retire()
        threading.settrace(None)  # type: ignore[arg-type,unused-ignore]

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

    def take_lines(self) -> Seen:
        taken = super().take_lines()
        if not self.is_retired:
            self._monitoring.restart_events()
        return taken

    def _on_start(self, code: CodeType, offset: int) -> object:
        if self._paths[code.co_filename] and not self.is_retired:
            self._monitoring.set_local_events(self._TOOL, code, self._monitoring.events.LINE)
            if self._with_calls or self._importing:
                if self._on:
                    self._note_call(_getframe(1))
                return None
        return self._monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> object:
        if self.is_retired:
            return self._monitoring.DISABLE
        if not self._on:
            return None
        self._lines.setdefault(self._paths[code.co_filename] or "", {}).setdefault(line, self._turn.__next__())
        return self._monitoring.DISABLE


def line_tracer(paths: RepoPaths, with_calls: bool) -> Tracer:
    return (MonitoringTracer if hasattr(sys, "monitoring") else SettraceTracer)(paths, with_calls)
