"""The one call that tells passing patches apart, or a patch from the code without it."""

import re
from collections.abc import Sequence

from msgspec import Struct

from regraft.asg.patch import Patch
from regraft.reflect.gate.behaviour import Behaviours, differ
from regraft.reflect.gate.wording import Worded
from regraft.sandbox.outcome import Sample

# Each costs a run of the whole suite, and more would be no simple question.
_MOST_CHOICES = 3
# A person is surest of what an ordinary input should give.
_ODD_VALUE = re.compile(r"(?<![\w)'\"])(-\d|0\b|''|\[\]|\{\}|\(\)|iter\()")


class Choice(Struct, frozen=True):
    # The patch's place among those compared.
    index: int
    result: str
    # Python that asserts the result, or "" if the call cannot be written with literals.
    test: str


class Question(Struct, frozen=True):
    call: str
    # The first is that of the best patch.
    choices: tuple[Choice, ...]


def question_between(behaviours: Behaviours, patches: Sequence[Patch]) -> Question | None:
    """Parts the first patch from the first of the others that behaves differently, and from more if it can."""
    graph = behaviours.context.graph
    for rival in patches[1:]:
        places = tuple(sorted({*behaviours.places(patches[0]), *behaviours.places(rival)}))
        best, other = behaviours.after([patches[0], rival], places)
        if pair := _plainest(behaviours, best.differences(other)):
            results: dict[int, Sample] = {}
            for index, behaviour in enumerate(behaviours.after(patches, places)):
                sample = behaviour.samples.get(pair[0].key)
                if sample and all(differ(sample, known) for known in results.values()):
                    results[index] = sample
            worded = {index: Worded(graph, sample) for index, sample in results.items()}
            choices = [Choice(index, each.result, each.test) for index, each in worded.items()]
            return Question(worded[0].call, tuple(choices[:_MOST_CHOICES]))
    return None


def settling_test(behaviours: Behaviours, patch: Patch) -> str:
    """What to test, so as to know whether a patch with no rival is right."""
    graph, (comparison,) = behaviours.context.graph, behaviours.comparisons([patch])
    untested = [pair for pair in comparison.after.differences(comparison.before) if pair[0].origin]
    if pair := _plainest(behaviours, untested):
        new, old = (Worded(graph, sample) for sample in pair)
        return f"Test `{new.call}`: it {new.result} with the patch, and {old.result} without it."
    names = " or ".join(f"`{qualname}`" for _, qualname in comparison.places) or "the changed code"
    return f"Test {names} with other input, against an exact result."


def _plainest(behaviours: Behaviours, pairs: Sequence[tuple[Sample, Sample]]) -> tuple[Sample, Sample] | None:
    def awkwardness(pair: tuple[Sample, Sample]) -> tuple[bool, int, bool, int]:
        one, other = (Worded(behaviours.context.graph, sample) for sample in pair)
        odd = len(_ODD_VALUE.findall(" ".join(pair[0].arguments.values()))) + sum(bool(each.raised) for each in pair)
        return not (one.test and other.test), odd, pair[0].result == pair[1].result, len(one.call + one.result)

    graph = behaviours.context.graph
    visible = [pair for pair in pairs if Worded(graph, pair[0]).result != Worded(graph, pair[1]).result]
    return min(visible, key=awkwardness, default=None)
