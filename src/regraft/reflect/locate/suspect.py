"""What locating finds."""

from msgspec import Struct


class Suspect(Struct, frozen=True):
    node: str
    file: str
    qualname: str
    # From 0 to 1.
    score: float
    # The most suspect first.
    lines: tuple[int, ...]
    why: str


class FailureGroup(Struct, frozen=True):
    """Failing tests that seem to share a cause, the clearest first, and the nodes that may be that cause."""

    tests: tuple[str, ...]
    suspects: tuple[Suspect, ...]
