"""Exceptions and stacks, in the shape of `regraft.sandbox.outcome.Failure`."""

from __future__ import annotations

from sys import _getframe
from types import CodeType, FrameType
from typing import Any

from .channel import Json
from .paths import RepoPaths
from .reprs import cut, guarded, sides, variables
from .responses import response_among

_MESSAGE_LENGTH = 2000
# A runaway recursion keeps this many frames at each end.
_END_FRAMES = 20
_DEEPEST_CAUSE = 3
_MACHINERY = ("_pytest", "pluggy", "_regraft_probe", "importlib", "_frozen_importlib", "_frozen_importlib_external")
Stack = list[tuple[FrameType, int]]


class Described(Exception):
    """Carries the failure of another process."""


def unwrapped(error: Any) -> BaseException:
    """The exception that pytest wrapped, where it wrapped one."""
    while (
        type(error).__name__ in ("CollectError", "ConftestImportFailure", "PluginImportFailure") and error.__context__
    ):
        error = error.__context__
    found: BaseException = error.failures[0] if type(error).__name__ == "MultipleDoctestFailures" else error
    return found


def stack_of(error: BaseException) -> Stack:
    stack, entry = [], error.__traceback__
    while entry:
        stack.append((entry.tb_frame, entry.tb_lineno))
        entry = entry.tb_next
    return stack


class Failures:
    def __init__(self, paths: RepoPaths) -> None:
        self._paths = paths
        self._comparison: tuple[CodeType | None, list[str]] = (None, [])
        self.with_values = True

    def note_comparison(self, shown: list[str], frame: FrameType) -> None:
        self._comparison = (frame.f_code, shown)

    def of_error(self, raised: BaseException, depth: int = 0) -> Json:
        error = unwrapped(raised)
        if isinstance(error, Described):
            return dict(error.args[0])
        if type(error).__module__ == "doctest" and hasattr(error, "example"):
            return self._of_doctest(error)
        stack = stack_of(error)
        failure: Json = {
            "error": type(error).__name__,
            "message": cut(guarded(str, error), _MESSAGE_LENGTH),
            "frames": self._frames(stack),
        }
        if isinstance(error, SyntaxError) and isinstance(error.filename, str) and error.lineno:
            failure["frames"].append(self._place(error.filename, error.lineno, "<module>"))
        if isinstance(error, AssertionError) and stack:
            failure["compared"] = self._compared(stack)
        own_frames = [frame for frame, _ in stack if self._paths[frame.f_code.co_filename]]
        if own_frames and self.with_values:
            failure["response"] = response_among(own_frames[-1].f_locals.values())
        cause = error.__cause__ or error.__context__
        if cause is not None and depth < _DEEPEST_CAUSE:
            failure["cause"] = self.of_error(cause, depth + 1)
        return failure

    def of_hang(self, frame: FrameType | None, seconds: float, *, waiting: bool) -> Json:
        message = f"still {'waiting' if waiting else 'running'} after {seconds:.1f} seconds"
        return {
            "error": "StillWaiting" if waiting else "Timeout",
            "message": message,
            "frames": self._frames(_stack_at(frame)),
        }

    def innermost(self, frame: FrameType | None) -> list[list[str]]:
        """The file and function of each frame in the repo, from the inside out."""
        codes = (frame.f_code for frame, _ in reversed(_stack_at(frame)))
        return [[path, code.co_name] for code in codes if (path := self._paths[code.co_filename])]

    def _of_doctest(self, error: Any) -> Json:
        test, example = error.test, error.example
        if hasattr(error, "exc_info"):
            failure = self.of_error(error.exc_info[1])
            failure["frames"] = failure["frames"][2:]  # doctest's runner, and the example itself
        else:
            got, wanted = (cut(text.strip(), _MESSAGE_LENGTH // 2) for text in (error.got, example.want))
            message = f"expected {wanted or 'nothing'}, got {got or 'nothing'}"
            failure = {"error": "DocTestFailure", "message": message, "frames": [], "compared": [got, wanted]}
        place = self._place(test.filename or "", (test.lineno or 0) + example.lineno + 1, "<doctest>")
        failure["frames"].insert(0, {**place, "code": cut(example.source.strip(), _MESSAGE_LENGTH)})
        return failure

    def _compared(self, stack: Stack) -> list[str] | None:
        code, shown = self._comparison
        self._comparison = (None, [])
        if stack[-1][0].f_code is code:
            return shown
        for frame, _ in stack if self.with_values else ():
            if "__unittest" in frame.f_globals and {"first", "second"} <= set(frame.f_locals):
                return sides(frame.f_locals["first"], frame.f_locals["second"])
        return None

    def _frames(self, stack: Stack) -> list[Json]:
        shown = [(frame, line) for frame, line in stack if not self._is_machinery(frame)]
        del shown[_END_FRAMES:-_END_FRAMES]
        frames = []
        for frame, line in shown:
            place = self._place(frame.f_code.co_filename, line, frame.f_code.co_name)
            if self.with_values and place["in_repo"] and place["function"] != "<module>":
                place["values"] = variables(frame.f_locals)
            frames.append(place)
        return frames

    def _is_machinery(self, frame: FrameType) -> bool:
        if self._paths[frame.f_code.co_filename]:
            return False
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        return package in _MACHINERY or "__unittest" in frame.f_globals or frame.f_code is _ENTRY

    def _place(self, name: str, line: int | None, function: str) -> Json:
        path = self._paths[name]
        return {"file": path or name, "line": line or 0, "function": function, "in_repo": bool(path)}


def _stack_at(frame: FrameType | None) -> Stack:
    stack = []
    while frame:
        stack.append((frame, frame.f_lineno))
        frame = frame.f_back
    return stack[::-1]


_ENTRY = _stack_at(_getframe())[0][0].f_code
