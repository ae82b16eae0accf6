"""The one place that says whether a patch which passes the tests is to be believed."""

from collections.abc import Sequence
from math import exp
from pathlib import Path

from msgspec import Struct

from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.evidence import Passing, gather
from regraft.reflect.gate.evidence.odds import Odds

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
MOST_WEIGHED = 6


class Weight(Struct, frozen=True):
    chance: float
    believed: bool
    reason: str
    resolves: bool = False
    test: str = ""


W = {
    "guess": -1.5,
    "no rivals": 2.86,
    "only adds": -0.98,
    "first try": 1.84,
    "other failures": 0.92,
    "changes": -1.29,
    "removed": -1.3,
    "uses a value": 3,
    "drops a value": -3,
    "suite": 0.4,
    "added": 1.0,
    "later checks": 0.5,
    "first failure": 0.1,
    "reference": 3,
    "likely name": 1.5,
}


def weighed(behaviours: Behaviours, passing: Sequence[Passing], odds: Odds | None) -> dict[int, Weight]:
    chosen = sorted(range(len(passing)), key=lambda index: -passing[index].prior)[:MOST_WEIGHED]
    out = {}
    for i, e in zip(chosen, gather(behaviours, [passing[i] for i in chosen])):
        p = 1 / (1 + exp(-sum(W.get(k, 0) * v for k, v in e.items())))
        out[i] = Weight(p, p > 0.85, f"{p:.2f}", "reference" in e)
    return dict(sorted(out.items(), key=lambda x: -x[1].chance))
