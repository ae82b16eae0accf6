"""From an operation that may be refused to a candidate."""

from collections.abc import Callable

from regraft.asg.surgery import Operation
from regraft.errors import RegraftError
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.protected import Protected

# A rename is more likely meant than not, so finishing it comes before undoing it.
UNDOING = 0.6


def offer(situation: Situation, operate: Callable[[], Operation], summary: str, support: float) -> list[Candidate]:
    """One candidate, or none if the operation cannot be done or would edit a test."""
    try:
        patch = operate().patch
    except RegraftError:
        return []
    protected = Protected(situation.graph, situation.outcome)
    if not patch or any(edit.file in protected for edit in patch):
        return []
    return [Candidate(patch, summary, round(min(support, 0.99), 3))]
