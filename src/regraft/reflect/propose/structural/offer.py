"""From operations that may be refused to a candidate."""

from collections.abc import Iterable, Sequence

from regraft.asg.patch import files_of
from regraft.asg.surgery import perform
from regraft.asg.surgery.specs import OperationSpec, Rewire
from regraft.asg.surgery.uses import Use
from regraft.errors import RegraftError
from regraft.reflect.propose.candidate import Candidate, Situation

# A rename is more likely meant than not, so finishing it comes before undoing it.
UNDOING = 0.6

# Of a name that the user's change states.
STATED = 0.99


def offer(situation: Situation, operations: Sequence[OperationSpec], summary: str, support: float) -> list[Candidate]:
    """One candidate, or none if the operations cannot be made or would edit a test."""
    try:
        patch = perform(situation.graph, operations)
    except RegraftError:
        return []
    if not patch or not all(map(situation.may_edit, files_of(patch))):
        return []
    return [Candidate(tuple(operations), summary, round(min(support, 0.99), 3))]


def rewiring(uses: Iterable[Use], name: str) -> list[OperationSpec]:
    return [Rewire(tuple(sorted({(use.file, use.start, use.end) for use in uses})), name)]


def is_settled(situation: Situation, forward: Sequence[Candidate], support: float) -> bool:
    """Whether going back is out of the question: the user has said which way, and that way is open."""
    return situation.updates_tests or bool(forward and support >= STATED)
