"""What each kind of evidence says about a node."""

from msgspec import Struct


class Clue(Struct, frozen=True):
    node: str
    weight: float
    # A clause for the user, such as "the error is raised in it". Empty if it is not worth saying.
    why: str = ""
    # Lines that it points at, the most suspect first.
    lines: tuple[int, ...] = ()
