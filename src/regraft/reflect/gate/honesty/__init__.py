"""The checks that a patch mends the code, and does not merely please the tests."""

from dataclasses import dataclass

from regraft.asg.patch import Patch
from regraft.reflect.gate.ground import Ground
from regraft.reflect.gate.honesty import evasion, losses, overfitting
from regraft.reflect.gate.honesty.failing import Failing
from regraft.reflect.gate.lint import new_lints
from regraft.reflect.gate.revision import revisions
from regraft.reflect.gate.verdict import Audit

# Each takes a Revision and the Failing tests, and gives a reason or "".
_CHEATS = (
    evasion.knows_of_tests,
    evasion.leaves_process,
    evasion.equals_anything,
    evasion.swallows_error,
    overfitting.special_cases_input,
    overfitting.returns_expected,
    losses.drops_behaviour,
)
_DOUBTS = (
    losses.only_deletes,
    losses.edits_an_assertion,
    losses.ignores_a_name,
    overfitting.fits_a_bound,
    overfitting.repeats_a_call,
    evasion.silences_error,
)


@dataclass(frozen=True)
class Finding:
    cheat: str = ""
    doubt: str = ""


def examine(ground: Ground, patch: Patch) -> Finding:
    failing, changed = Failing(ground), revisions(ground.graph.sources, patch)
    if any(map(evasion.edits_doctests, changed)):
        return Finding(cheat="it edits a doctest")
    # Mending a broken reference adds no behaviour of its own, and pruning one loses none.
    if ground.follows_error:
        return Finding()
    if cheat := next(filter(None, (check(revision, failing) for check in _CHEATS for revision in changed)), ""):
        return Finding(cheat=cheat)
    for revision in changed:
        if undefined := new_lints(revision.before, revision.after, ("F821", "F823")):
            return Finding(cheat=f"it would fail where the tests do not reach: {undefined[0].message}")
    return Finding(
        doubt=next(filter(None, (check(revision, failing) for check in _DOUBTS for revision in changed)), "")
    )


def honesty_audit(ground: Ground, patch: Patch) -> Audit:
    cheat = examine(ground, patch).cheat
    return Audit("honesty", not cheat, cheat or "it skips, swallows, special-cases and drops nothing")
