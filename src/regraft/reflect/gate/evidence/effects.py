"""What pins an edit, and what else the edit changes."""

from collections.abc import Sequence
from math import log1p

from regraft.reflect.gate.behaviour import Behaviour, differ
from regraft.reflect.gate.ground import Ground
from regraft.reflect.gate.revision import Revision


def measures(ground: Ground, revisions: Sequence[Revision], before: Behaviour, after: Behaviour) -> dict[str, float]:
    pairs = [(old, after.samples[key]) for key, old in before.samples.items() if key in after.samples and old.origin]
    return {
        "changes": sum(differ(*pair) for pair in pairs) / max(1, len(pairs)),
        "suite": log1p(len(ground.outcome.passed)),
    }
