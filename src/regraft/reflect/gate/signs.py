"""The signs that a patch is right or wrong, and how each is put to a user. `weights.json` says how much each counts."""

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

SIGNS = {
    # A patch that only makes a broken reference resolve.
    "reference": Sign(0),
    "likely name": Sign(1, _NO_CLUE, "it only makes a broken reference resolve"),
    "only name": Sign(1, _NO_CLUE, "it only makes a broken reference resolve"),
    # Luck.
    "guess": Sign(0),
    "few tries": Sign(1, backing="it passed within a few tries"),
    "large suite": Sign(1, "the tests are too few to show what else it changes", "many other tests still pass"),
    "exact result": Sign(1, BY_CHANCE, "the failing test asks for an exact result"),
    "demanding checks": Sign(1, BY_CHANCE, "the failing tests ask for results that are hard to hit by chance"),
    "called for": Sign(1, "nothing in the failure points to this edit", "the failure points to this edit"),
    "long way": Sign(-1, "the failing test runs so much code that this edit may only make up for a fault elsewhere"),
    "likely place": Sign(1, "little says that the fault is in this function", "the failure points to this function"),
    "new value": Sign(-1, "it brings in a value that may fit only this test"),
    "flips a condition": Sign(-1, "turning a condition round passes a weak test all too easily"),
    # Rivals.
    "no rival": Sign(1, "other patches pass too, and behave differently", "no likely rival behaves differently"),
    "confirmed alone": Sign(1, backing="it alone meets several checks"),
    "confirmed bound": Sign(1, backing="it only moves a bound"),
    "many pass": Sign(-1, "many different edits pass these tests"),
    "wider than a rival": Sign(-1, "another patch passes too, and changes less"),
    # The edit.
    "removes": Sign(-1, "it takes code away, and no test says that this code was not needed"),
    "replaces": Sign(-1, "it rewrites code, and no test says that all of it still works"),
    "drops a value": Sign(-1, "it leaves a variable unused"),
    # What it does.
    "pinned": Sign(1, "hardly any passing test runs the lines that it changes", "passing tests run its lines"),
    "mends the call": Sign(1, backing="the changed function itself now gives the failing test another result"),
    "changes much": Sign(-1, "it changes the result for many inputs that no test checks", "it changes little else"),
    "strands code": Sign(-1, "some code that used to run is no longer reached"),
    "constant": Sign(-1, "it gives the same result for every input that was tried"),
    "steers round": Sign(-1, "it steers round the line that failed, and does not mend it"),
}
# Added to the weight of all the others, once a model has read the patch.
MODEL_SIGNS = {
    "read": Sign(0),
    "natural": Sign(1, "the model finds the new code less natural than the old", "the model finds it natural"),
    "longer": Sign(1),
}
