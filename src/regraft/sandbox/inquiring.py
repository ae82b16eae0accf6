"""What the repo's own interpreter says, in the sandbox. regraft's may be older or newer, and has other packages."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from regraft.sandbox.outcome import TestResult
from regraft.sandbox.workspace import Files

Run = Callable[[Files, Sequence[str]], Sequence[TestResult]]


class Complaint(Struct, frozen=True):
    """A syntax error."""

    message: str
    line: int
    # In characters, from 0.
    column: int


class RepoPython:
    def __init__(self, inquire: Callable[[str, Sequence[str]], str], run: Run = lambda files, tests: ()) -> None:
        self._inquire = inquire
        # Runs some tests in a fresh process, with some files changed.
        self.run = run

    def complaints(self, codes: Sequence[str]) -> list[Complaint | None]:
        """None for code that compiles."""
        return self._answers("syntax", codes, Complaint) or [Complaint("it cannot be compiled", 1, 0)] * len(codes)

    def _answers(self, kind: str, subjects: Sequence[str], shape: Any) -> list[Any]:
        answer = self._inquire(kind, subjects) if subjects else ""
        return msgspec.json.decode(answer, type=list[shape | None]) if answer else []
