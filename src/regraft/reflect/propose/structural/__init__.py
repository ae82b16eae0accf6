"""Repairs that the error and the graph name between them. They cost no tokens."""

from collections.abc import Callable, Iterable
from itertools import islice

from regraft.asg.patch import Patch
from regraft.asg.surgery import perform
from regraft.reflect.causes.errors import SymptomKind
from regraft.reflect.causes.symptoms import Symptom
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.proposer import Terms
from regraft.reflect.propose.structural.import_cycle import cut_cycles
from regraft.reflect.propose.structural.missing_import import add_imports, restore_exports
from regraft.reflect.propose.structural.moved_module import follow_module
from regraft.reflect.propose.structural.offer import offer
from regraft.reflect.propose.structural.signature_drift import align_keywords
from regraft.reflect.propose.structural.stale_local import rewire_local
from regraft.reflect.propose.structural.stale_member import rewire_member
from regraft.reflect.propose.structural.stale_name import follow_name, rewire_name
from regraft.reflect.propose.structural.syntax_error import mend_syntax

# Beyond this, a candidate that passes is more likely luck than the fix.
_MOST_CANDIDATES = 12
# After a candidate this well supported, each other kind of repair adds only its best few.
_ALL_BUT_SURE = 0.9
_RESERVES = 3
_REPAIRS: dict[SymptomKind, tuple[Callable[[Situation, Symptom], Iterable[Candidate]], ...]] = {
    "syntax": (mend_syntax,),
    "cycle": (cut_cycles,),
    "module": (follow_module,),
    "name": (add_imports, rewire_local, rewire_name),
    "export": (restore_exports, follow_module, follow_name, rewire_name),
    "member": (rewire_member,),
    "keyword": (align_keywords,),
}


class Structural:
    name = "structural"
    terms = Terms(edits_tests=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return [Lead(situation.suspect, promise=10_000)]

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        return Proposal(tuple(candidates(situation)))


PROPOSERS = (Structural(),)


def candidates(situation: Situation) -> list[Candidate]:
    """Best first. There are none when the failure is not structural."""
    for symptom in situation.symptoms:
        found: list[Candidate] = []
        for repair in _REPAIRS[symptom.kind]:
            settled = any(one.support >= _ALL_BUT_SURE for one in found)
            found += islice(repair(situation, symptom), _RESERVES if settled else None)
        distinct: dict[Patch, Candidate] = {}
        for candidate in sorted(found, key=lambda one: -one.support):
            if offer(situation, candidate.operations, candidate.summary, candidate.support):
                distinct.setdefault(perform(situation.graph, candidate.operations), candidate)
        if distinct:
            return list(distinct.values())[:_MOST_CANDIDATES]
    return []
