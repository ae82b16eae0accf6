"""What can be measured of the patches that pass for one group of failures. Each measure is a sign in `signs.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

from regraft.asg.patch import Patch
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.evidence import edit, effects, luck, rivals
from regraft.reflect.gate.references import only_resolves
from regraft.reflect.gate.revision import revisions

# By the name of each sign. One that is left out counts as 0.
Evidence = dict[str, float]
# Keeps the logarithm of a share finite.
_LEAST = 0.01


@dataclass(frozen=True)
class Passing:
    patch: Patch
    # As its proposer gave it, and as locating gave its node.
    support: float
    suspicion: float
    # How many candidates its proposer had tried when this one passed.
    tried: int

    @property
    def prior(self) -> float:
        return self.support * max(self.suspicion, _LEAST)


def gather(behaviours: Behaviours, passing: Sequence[Passing]) -> list[Evidence]:
    ground = behaviours.ground
    places = [behaviours.places(each.patch) for each in passing]
    for shared in dict.fromkeys(places):
        behaviours.after([each.patch for each, own in zip(passing, places, strict=True) if own == shared], shared)
    after = [behaviours.after([each.patch], own)[0] for each, own in zip(passing, places, strict=True)]
    shares = rivals.shares([each.prior for each in passing], places, after)
    demands = luck.measures(ground)
    found = []
    for each, own, behaviour, share in zip(passing, places, after, shares, strict=True):
        if only_resolves(ground, each.patch):
            found.append({"reference": 1, "likely name": log(each.support + _LEAST), "only name": share})
            continue
        changed = revisions(ground.graph.sources, each.patch)
        origin = {
            "guess": 1,
            "first try": each.tried == 1,
            "tries": log(each.tried),
            "support": log(each.support + _LEAST),
            "suspicion": log(each.suspicion + _LEAST),
            "no rivals": share,
        }
        done = effects.measures(ground, changed, behaviours.before(own), behaviour)
        found.append(origin | demands | edit.measures(ground, changed) | done)
    return found
