"""The patches that pass for one group of failures, and where they stand in the plan."""

from collections.abc import Sequence

from msgspec.structs import replace

from regraft.reflect.engine.plan import PROPOSERS
from regraft.reflect.engine.state import Contender, Hypothesis, State


def contest_of(state: State, hypothesis: Hypothesis) -> list[Contender]:
    return [each for each in state.contenders if _is_same_group(state.plan[each.hypothesis], hypothesis)]


def cheap_rivals(state: State) -> list[Hypothesis]:
    """The open hypotheses that cost no tokens, and may yield a rival to a patch that waits to be weighed."""
    waiting = [state.plan[each.hypothesis] for each in state.contenders if each.status == "new"]
    return [
        hypothesis
        for hypothesis in state.plan
        if hypothesis.status == "open"
        and not PROPOSERS[hypothesis.proposer].asks_model
        and any(_is_same_group(hypothesis, other) for other in waiting)
    ]


def due(state: State) -> Contender | None:
    """A patch to weigh now. One that only mends a reference does not wait for rivals."""
    awaited = [] if state.stop else cheap_rivals(state)
    for each in state.contenders:
        waits = any(_is_same_group(hypothesis, state.plan[each.hypothesis]) for hypothesis in awaited)
        if each.status == "new" and (each.finalist.resolves or not waits):
            return each
    return None


def tried_for(state: State, hypothesis: Hypothesis) -> int:
    """How many candidates its proposer has had tried for the same failures."""
    same = (each for each in state.plan if each.proposer == hypothesis.proposer and _is_same_group(each, hypothesis))
    return sum(each.tried for each in same)


def exchanged(state: State, old: Sequence[Contender], new: Sequence[Contender]) -> tuple[Contender, ...]:
    return (*(each for each in state.contenders if each not in old), *new)


def to_weigh_again(contenders: Sequence[Contender]) -> tuple[Contender, ...]:
    return tuple(replace(each, status="new") for each in contenders)


def _is_same_group(one: Hypothesis, other: Hypothesis) -> bool:
    return (one.stage, one.tests[0]) == (other.stage, other.tests[0])
