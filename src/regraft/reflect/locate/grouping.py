"""Which failures share a cause: the fewest faulty lines that explain who failed and who passed."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import lgamma

from regraft.reflect.causes import errors
from regraft.reflect.locate.code_index import CodeIndex, Spot
from regraft.reflect.locate.coverage import Spectrum
from regraft.reflect.locate.failure_trace import FailureTrace, editable_stack

# The log of the odds against one more fault, at one given line. Two groups stay apart only on stronger evidence.
ANOTHER_FAULT = 8.0
_NAMES_WHAT_IS_MISSING = {"NameError", "AttributeError", "ImportError", "ModuleNotFoundError"}


def grouped(code: CodeIndex, spectrum: Spectrum, failure_traces: Sequence[FailureTrace]) -> list[list[FailureTrace]]:
    """The largest group first, and in each the clearest failure first."""
    alike: dict[Hashable, list[FailureTrace]] = defaultdict(list)
    for failure_trace in failure_traces:
        alike[_signature(code, failure_trace)].append(failure_trace)
    groups: list[_Group] = []
    for members in sorted(alike.values(), key=len, reverse=True):
        new = _Group(spectrum, members, _suspect_spots(code, members))
        joined = [(group.joined(new), place) for place, group in enumerate(groups) if group.spots & new.spots]
        gains = [(both.fit + ANOTHER_FAULT - groups[place].fit - new.fit, both, place) for both, place in joined]
        gain, both, place = max(gains, key=lambda option: option[0], default=(0, new, 0))
        if gain > 0:
            groups[place] = both
        else:
            groups.append(new)
    ordered = sorted(groups, key=lambda group: (not group.spots, -len(group.failure_traces)))
    return [sorted(group.failure_traces, key=_obscurity) for group in ordered]


class _Group:
    """Failures, and the lines that every one of them runs."""

    def __init__(self, spectrum: Spectrum, failure_traces: list[FailureTrace], spots: frozenset[Spot]) -> None:
        self._spectrum, self.failure_traces, self.spots = spectrum, failure_traces, spots
        failing, passing = len(failure_traces), min(map(spectrum.passing, spots), default=0)
        # The log of the chance that just these tests fail, if the best line fails a test at some unknown rate.
        self.fit = lgamma(failing + 1) + lgamma(passing + 1) - lgamma(failing + passing + 2)

    def joined(self, other: "_Group") -> "_Group":
        return _Group(self._spectrum, self.failure_traces + other.failure_traces, self.spots & other.spots)


def _signature(code: CodeIndex, failure_trace: FailureTrace) -> Hashable:
    """Equal for failures that are plainly one: the same name is missing, or one line raises the same error."""
    for failure in failure_trace.failures[:1]:
        if failure.error in _NAMES_WHAT_IS_MISSING and not errors.is_about_none(failure):
            return failure.error, failure.message
        for node, line in editable_stack(code, failure)[:1]:
            return failure.error, node.file, line
        if not failure_trace.spots or failure_trace.result.kind == "collection":
            return failure.error, failure.message
    return failure_trace


def _suspect_spots(code: CodeIndex, failure_traces: Sequence[FailureTrace]) -> frozenset[Spot]:
    """Lines that could explain all of these failures. Any two files share imports, which says nothing."""
    shared = frozenset.intersection(*(failure_trace.spots for failure_trace in failure_traces))
    if failure_traces[0].result.kind == "collection":
        stacks = [
            editable_stack(code, failure) for failure_trace in failure_traces for failure in failure_trace.failures
        ]
        return frozenset((node.file, line) for stack in stacks for node, line in stack)
    return frozenset(spot for spot in shared if code.runner(spot).kind in ("function", "variable")) or shared


def _obscurity(failure_trace: FailureTrace) -> tuple[bool, bool, int]:
    """A test that ends by itself, says what it wanted, and runs little code is the easiest to learn from."""
    compares = any(failure.compared for failure in failure_trace.failures)
    return failure_trace.result.status != "failed", not compares, len(failure_trace.spots)
