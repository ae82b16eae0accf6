"""Repairs that the error and the graph name between them. They cost no tokens."""

from collections.abc import Callable, Iterable
from itertools import islice

from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural.import_cycle import cut_cycles
from regraft.reflect.propose.structural.missing_import import add_imports, restore_exports
from regraft.reflect.propose.structural.missing_node import MissingNode, missing_node
from regraft.reflect.propose.structural.moved_module import follow_module
from regraft.reflect.propose.structural.signature_drift import align_keywords
from regraft.reflect.propose.structural.stale_local import rewire_local
from regraft.reflect.propose.structural.stale_member import rewire_member
from regraft.reflect.propose.structural.stale_name import follow_name, rewire_name
from regraft.reflect.propose.structural.symptoms import Kind, Symptom, symptoms
from regraft.reflect.propose.structural.syntax_error import mend_syntax
from regraft.reflect.protected import Protected

__all__ = ["MissingNode", "missing_node", "propose"]

# Beyond this, a candidate that passes is more likely luck than the fix.
_MOST_CANDIDATES = 12
# After a candidate this well supported, each other kind of repair adds only its best few.
_ALL_BUT_SURE = 0.9
_RESERVES = 3
_REPAIRS: dict[Kind, tuple[Callable[[Situation, Symptom], Iterable[Candidate]], ...]] = {
    "syntax": (mend_syntax,),
    "cycle": (cut_cycles,),
    "module": (follow_module,),
    "name": (add_imports, rewire_local, rewire_name),
    "export": (restore_exports, follow_module, follow_name, rewire_name),
    "member": (rewire_member,),
    "keyword": (align_keywords,),
}


def propose(situation: Situation) -> list[Candidate]:
    """Best first. There are none when the failure is not structural."""
    protected = Protected(situation.graph, situation.outcome)
    for symptom in symptoms(situation.graph, situation.outcome, situation.failing):
        found: list[Candidate] = []
        for repair in _REPAIRS[symptom.kind]:
            settled = any(one.support >= _ALL_BUT_SURE for one in found)
            found += islice(repair(situation, symptom), _RESERVES if settled else None)
        allowed = [one for one in found if one.patch and not any(edit.file in protected for edit in one.patch)]
        distinct: dict[object, Candidate] = {}
        for candidate in sorted(allowed, key=lambda one: -one.support):
            distinct.setdefault(candidate.patch, candidate)
        if distinct:
            return list(distinct.values())[:_MOST_CANDIDATES]
    return []
