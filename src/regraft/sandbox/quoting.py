"""Adds to each frame in the repo the line of code that it stands at."""

from contextlib import suppress
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path

from msgspec.structs import replace

from regraft.sandbox.outcome import Failure, Frame, TestResult
from regraft.sandbox.workspace import Files

_LINE_LENGTH = 300


@lru_cache(maxsize=16)
def _lines(data: bytes) -> list[str]:
    return decode_source(data).split("\n")


class Quoter:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._read = lru_cache(maxsize=64)(self._read_inside)

    def _read_inside(self, path: str) -> bytes:
        """The path comes from the sandbox, and must not fetch what lies outside it."""
        real = (self._root / path).resolve()
        return real.read_bytes() if real.is_relative_to(self._root) else b""

    def result(self, result: TestResult, files: Files) -> TestResult:
        return replace(result, failure=self._failure(result.failure, files)) if result.failure else result

    def _failure(self, failure: Failure, files: Files) -> Failure:
        frames = tuple(self._frame(frame, files) for frame in failure.frames)
        return replace(failure, frames=frames, cause=failure.cause and self._failure(failure.cause, files))

    def _frame(self, frame: Frame, files: Files) -> Frame:
        if frame.in_repo and frame.line > 0 and not frame.code:
            with suppress(OSError, SyntaxError, ValueError, IndexError):
                lines = _lines((files[frame.file] or b"") if frame.file in files else self._read(frame.file))
                return replace(frame, code=lines[frame.line - 1].strip()[:_LINE_LENGTH])
        return frame
