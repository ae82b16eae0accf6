"""The patches that pass for one group of failures, and where they stand in the plan."""

from collections.abc import Sequence

from msgspec.structs import replace

from regraft.reflect.engine.plan import is_same_group, terms_of, turns_beside
from regraft.reflect.engine.state import Contender, Hypothesis, State
from regraft.reflect.gate.evidence import A_FEW

_REMOTE = 0.01


def contest_of(state: State, hypothesis: Hypothesis) -> list[Contender]:
    return [each for each in state.contenders if is_same_group(state.plan[each.hypothesis], hypothesis)]


def cheap_rivals(state: State) -> list[Hypothesis]:
    """The open hypotheses that cost no tokens, and may yield a rival to a patch that waits to be weighed."""
    waiting = [state.plan[each.hypothesis] for each in state.contenders if each.status == "new"]
    return [
        hypothesis
        for hypothesis in state.plan
        if hypothesis.status == "open"
        and not terms_of(hypothesis).asks_model
        and any(_may_rival(state, hypothesis, other) for other in waiting)
    ]


def _may_rival(state: State, hypothesis: Hypothesis, other: Hypothesis) -> bool:
    """Where the suite is long, so is a search at every suspect."""
    is_remote = state.has_long_suite and hypothesis.suspect.score < _REMOTE * other.suspect.score
    return is_same_group(hypothesis, other) and not is_remote


def due(state: State) -> Contender | None:
    """A patch to weigh now. A mended reference, and one of a model's first answers, do not wait for rivals."""
    awaited = [] if state.stop else cheap_rivals(state)
    for each in state.contenders:
        waits = any(is_same_group(hypothesis, state.plan[each.hypothesis]) for hypothesis in awaited)
        is_plain = (
            each.finalist.resolves
            or each.finalist.is_decision
            or (
                terms_of(state.plan[each.hypothesis]).asks_model
                and tried_for(state, state.plan[each.hypothesis]) <= A_FEW
            )
        )
        if each.status == "new" and (is_plain or not waits):
            return each
    return None


def tried_for(state: State, hypothesis: Hypothesis) -> int:
    """How many candidates its proposer has had tried for the same failures."""
    return sum(each.tried for each in turns_beside(state, hypothesis))


def exchanged(state: State, old: Sequence[Contender], new: Sequence[Contender]) -> tuple[Contender, ...]:
    return (*(each for each in state.contenders if each not in old), *new)


def to_weigh_again(contenders: Sequence[Contender]) -> tuple[Contender, ...]:
    return tuple(replace(each, status="new") for each in contenders)
