"""Code that is not written yet. The nodes are added first, as stubs, and the model then fills them in."""

from regraft.reflect.causes.unfinished import stubs_needed
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Lead, Proposal, Situation
from regraft.reflect.propose.missing.definition import write_missing
from regraft.reflect.propose.missing.skeleton import skeletons
from regraft.reflect.propose.missing.stubs import fill_stubs
from regraft.reflect.propose.proposer import Terms
from regraft.reflect.propose.structural.missing_node import missing_node

_PROMISE = 1500
# Low enough that a draft is corrected before a second one is asked for.
_STUBS = 400
# A failure that ran into a stub and went on may be about something else.
_IN_PASSING = 10


class MissingCode:
    name = "missing"
    terms = Terms(attempts=6, asks_model=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        if missing_node(situation) or skeletons(situation):
            return [Lead(situation.suspect, _PROMISE)]
        stubs = stubs_needed(situation.graph, situation.outcome, situation.failing[0])
        is_blamed = {suspect.node for suspect in situation.suspects[:3]} & {stub.id for stub in stubs}
        # Failures that need fewer stubs go first, so that the others can build on them.
        return [Lead(situation.suspect, (_STUBS if is_blamed else _IN_PASSING) * (1 + 1 / len(stubs)))] if stubs else []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        if untried := skeletons(situation)[len(attempt.earlier) :]:
            return Proposal((untried[0],))
        if missing := missing_node(situation):
            return write_missing(situation, missing, model, attempt)
        stubs = stubs_needed(situation.graph, situation.outcome, situation.failing[0])
        return fill_stubs(situation, stubs, model, attempt) if stubs else Proposal(())


PROPOSERS = (MissingCode(),)
