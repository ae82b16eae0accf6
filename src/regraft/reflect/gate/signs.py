"""The signs that a patch is right or wrong, and how each is put to a user. `weights.json` says how much each counts."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Sign:
    # 1 if more of it speaks for a patch, -1 if against, and 0 for one that only sets a level. The fit keeps to this.
    direction: int
    # What to say when it is the main thing against a patch, or for it.
    against: str = ""
    backing: str = ""


BY_CHANCE = "it was one of many edits tried, and the failing tests check so little that a wrong one could pass"
_NO_CLUE = "little says that this is the name that was meant, and the old one may have been deleted"
_RESOLVES = "it only makes a broken reference resolve"

_OF_A_REFERENCE = {
    "reference": Sign(0),
    "likely name": Sign(1, _NO_CLUE, _RESOLVES),
    "only name": Sign(1, "another name would pass the tests too", _RESOLVES),
}
_OF_ANY_OTHER = {
    "guess": Sign(0),
    "few tries": Sign(1, backing="it passed within a few tries"),
    "removes": Sign(-1, "it takes code away, and no test says that this code was not needed"),
    "replaces": Sign(-1, "it rewrites code, and no test says that all of it still works"),
    "drops a value": Sign(-1, "it leaves a variable unused"),
    "pinned": Sign(1, "hardly any passing test runs the lines that it changes", "passing tests run its lines"),
    "mends the call": Sign(1, backing="the changed function itself now gives the failing test another result"),
    "strands code": Sign(-1, "some code that used to run is no longer reached"),
    "constant": Sign(-1, "it gives the same result for every input that was tried"),
    "steers round": Sign(-1, "it steers round the line that failed, and does not mend it"),
}
# These count as far as a patch took few tries.
_AFTER_FEW_TRIES = {
    "large suite": Sign(1, "the tests are too few to show what else it changes", "other tests still pass"),
}
# These tell of luck, and count as far as it was picked from many.
_AFTER_MANY_TRIES = {
    "exact result": Sign(1, BY_CHANCE, "the failing test asks for an exact result"),
    "demanding checks": Sign(1, BY_CHANCE, "the failing tests ask for results that are hard to hit by chance"),
    "called for": Sign(1, "nothing in the failure points to this edit", "the failure points to this edit"),
    "likely place": Sign(1, "little says that the fault is in this function", "the failure points to this function"),
    "long way": Sign(-1, "the failing test runs so much code that this edit may only make up for a fault elsewhere"),
    "new value": Sign(-1, "it brings in a value that may fit only this test"),
    "flips a condition": Sign(-1, "turning a condition round passes a weak test all too easily"),
    "changes much": Sign(-1, "it changes the result for many inputs that no test checks"),
    "no rival": Sign(1, "other patches pass too, and behave differently", "no likely rival behaves differently"),
    "many pass": Sign(-1, "many different edits pass these tests"),
    "wider than a rival": Sign(-1, "another patch passes too, and changes less"),
    "confirmed alone": Sign(1, backing="it meets more than one check"),
    "confirmed bound": Sign(1, backing="it only moves a bound"),
}
SIGNS = _OF_A_REFERENCE | _OF_ANY_OTHER | _AFTER_FEW_TRIES | _AFTER_MANY_TRIES
# Added to the weight of all the others, once a model has read the patch.
MODEL_SIGNS = {
    "read": Sign(0),
    "natural": Sign(1, "the model finds the new code less natural than the old", "the model finds it natural"),
    "longer": Sign(1),
}


def relevance(name: str, evidence: Mapping[str, float]) -> float:
    """How far a sign counts for a patch, from 0 to 1."""
    few = evidence.get("few tries", 0)
    return few if name in _AFTER_FEW_TRIES else 1 - few if name in _AFTER_MANY_TRIES else 1


def counted(name: str, evidence: Mapping[str, float]) -> float:
    return relevance(name, evidence) * evidence.get(name, 0)
