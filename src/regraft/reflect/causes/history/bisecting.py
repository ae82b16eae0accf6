"""Searches by halves: for the commit at which a test stopped passing, and for the pieces that stopped it."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

# "unlike": it fails in another way than today, as when what it tests was not written yet.
Verdict = Literal["passes", "fails", "unlike"]
T = TypeVar("T")
# One such version may be a broken commit. Several in a row are from before the test's time.
_MOST_UNLIKE = 2


def any_passing(count: int, verdict: Callable[[int], Verdict]) -> int | None:
    """Among versions that are numbered from the newest, which does not pass. Each step back is twice the last."""
    newer, unlike = 0, 0
    while newer < count - 1 and unlike < _MOST_UNLIKE:
        older = min(max(2 * newer, 1), count - 1)
        if verdict(older) == "passes":
            return older
        if (verdict(newer), verdict(older)) == ("fails", "unlike") and (found := _between(newer, older, verdict)):
            return found
        newer, unlike = older, unlike + 1 if verdict(older) == "unlike" else 0
    return None


def newest_passing(passing: int, verdict: Callable[[int], Verdict]) -> int:
    failing = 0
    while passing - failing > 1:
        middle = (failing + passing) // 2
        if verdict(middle) == "unlike" and middle - 1 > failing:
            middle -= 1
        failing, passing = (failing, middle) if verdict(middle) == "passes" else (middle, passing)
    return passing


def fewest(parts: Sequence[T], first_enough: Callable[[list[list[T]]], int | None], kept: Sequence[T] = ()) -> list[T]:
    """Of parts that are enough together with `kept`. `first_enough` says which of some choices is, if any."""
    if len(parts) < 2:
        return list(parts)
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    if (enough := first_enough([[*kept, *half] for half in halves])) is not None:
        return fewest(halves[enough], first_enough, kept)
    needed = fewest(halves[0], first_enough, [*kept, *halves[1]])
    return needed + fewest(halves[1], first_enough, [*kept, *needed])


def _between(failing: int, unlike: int, verdict: Callable[[int], Verdict]) -> int | None:
    """A test passes, if ever, after its code was written and before it broke."""
    while unlike - failing > 1:
        middle = (failing + unlike) // 2
        if verdict(middle) == "passes":
            return middle
        failing, unlike = (middle, unlike) if verdict(middle) == "fails" else (failing, middle)
    return None
