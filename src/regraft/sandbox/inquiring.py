"""What the repo's own interpreter says, in the sandbox. regraft's may be older or newer, and has other packages."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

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


class LibraryObject(Struct, frozen=True):
    # As much of the path that was asked about as is there.
    path: str
    # As pip knows it, or "Python".
    distribution: str = ""
    version: str = ""
    # What it raised or warned of when it was looked up.
    advice: str = ""
    is_module: bool = False
    members: tuple[str, ...] = ()
    doc: str = ""
    # The name, the kind as `inspect` numbers them, and the default. None if they cannot be known.
    parameters: tuple[tuple[str, int, str | None], ...] | None = None
    # For a name's new home, how that stands to the old one.
    relation: Literal["own", "required", "standard", "vendored"] = "own"


class RepoPython:
    def __init__(self, inquire: Callable[[str, Sequence[str]], str], run: Run = lambda files, tests: ()) -> None:
        self._inquire = inquire
        # Runs some tests in a fresh process, with some files changed.
        self.run = run

    def complaints(self, codes: Sequence[str]) -> list[Complaint | None]:
        """None for code that compiles."""
        return self._answers("syntax", codes, Complaint) or [Complaint("it cannot be compiled", 1, 0)] * len(codes)

    def describe(self, paths: Sequence[str]) -> list[LibraryObject]:
        """If the interpreter dies over them, they are taken to be there."""
        return self._answers("object", paths, LibraryObject) or [LibraryObject(path) for path in paths]

    def homes(self, path: str) -> list[LibraryObject]:
        """Where the last name of a path that is gone can be found now."""
        return next(iter(self._answers("homes", [path], list[LibraryObject])), [])

    def class_named(self, name: str, modules: Sequence[str]) -> LibraryObject | None:
        return next(iter(self._answers("class", [" ".join([name, *modules])], LibraryObject)), None)

    def _answers(self, kind: str, subjects: Sequence[str], shape: Any) -> list[Any]:
        answer = self._inquire(kind, subjects) if subjects else ""
        return msgspec.json.decode(answer, type=list[shape | None]) if answer else []
