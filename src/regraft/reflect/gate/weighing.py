"""The one place that says whether a patch which passes the tests is to be believed."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import exp, inf, log
from pathlib import Path

import msgspec
from msgspec import Struct

from regraft.reflect.gate.evidence import Evidence, Measured
from regraft.reflect.gate.signs import BY_CHANCE, MODEL_SIGNS, SIGNS, counted, relevance

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# The least chance at which a patch is believed. A higher one loses many right patches, and few wrong ones.
ENOUGH = 0.9
# For the most promising of many edits, before any test. Set and not fitted, so that one yes or no is never enough.
_BEST_PRIOR_ODDS = 4


class Weights(Struct, frozen=True):
    """Written by `python -m benchmarks patches fit`. Each weight is in log odds for one unit of its sign."""

    signs: dict[str, float]
    model_signs: dict[str, float]
    # How much the other signs still count beside the model's.
    beside_model: float
    # The mean of each sign over right patches and over wrong ones, which a reason is worded against.
    of_right: dict[str, float]
    of_wrong: dict[str, float]


class Weight(Struct, frozen=True):
    # That the patch is right.
    chance: float
    believed: bool
    # What speaks most for it if it is believed, and else most against it.
    reason: str
    resolves: bool = False
    # The test that would settle a doubt.
    test: str = ""
    # Whether it takes back a change of the user's, and whether it is no use looking for a better patch.
    undoes: bool = False
    settles: bool = False


@cache
def fitted_weights() -> Weights:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)


def weighed(measured: Sequence[Measured], weights: Weights) -> dict[int, Weight]:
    """By each patch's index, the best first. Patches that behave alike share a weight."""
    own = {each.index: _weight(each.evidence, weights) for each in measured}
    shared = {}
    for each in measured:
        alike = [own[other.index] for other in measured if other.like == each.like]
        shared[each.index] = max(alike, key=lambda weight: (weight.believed, weight.chance))

    def rank(each: Measured) -> tuple[float, float, float]:
        """A whole answer comes before a lucky edit, which may agree with it only on the calls that were tried."""
        return shared[each.index].chance, each.evidence.get("few tries", 0), each.evidence.get("natural", 0)

    ranked = sorted(measured, key=rank, reverse=True)
    return {each.index: shared[each.index] for each in ranked}


def log_odds(evidence: Evidence, weights: Mapping[str, float]) -> float:
    return sum(weight * counted(name, evidence) for name, weight in weights.items())


def without_model(evidence: Evidence, signs: Mapping[str, float]) -> float:
    """In log odds. For an edit that was picked from many, each bit of the failing checks at most doubles the odds."""
    return min(log_odds(evidence, signs), log(_BEST_PRIOR_ODDS) + evidence.get("bits", inf) * log(2))


def _weight(evidence: Evidence, weights: Weights) -> Weight:
    total, by_sign = without_model(evidence, weights.signs), weights.signs
    is_limited = total < log_odds(evidence, by_sign)
    if evidence.get("read"):
        total = weights.beside_model * total + log_odds(evidence, weights.model_signs)
        by_sign = {name: weights.beside_model * weight for name, weight in by_sign.items()} | weights.model_signs
    chance, resolves = 1 / (1 + exp(-total)), "reference" in evidence
    if chance >= ENOUGH:
        return Weight(chance, True, _backing(evidence, by_sign, weights), resolves)
    return Weight(chance, False, BY_CHANCE if is_limited else _doubt(evidence, by_sign, weights), resolves)


def _doubt(evidence: Evidence, by_sign: Mapping[str, float], weights: Weights) -> str:
    shortfalls = _beside(weights.of_right, evidence, by_sign)
    worded = [name for name in shortfalls if shortfalls[name] < 0 and (SIGNS | MODEL_SIGNS)[name].against]
    worst = min(worded, key=shortfalls.__getitem__, default=None)
    return (SIGNS | MODEL_SIGNS)[worst].against if worst else "the tests are too weak to show that it is right"


def _backing(evidence: Evidence, by_sign: Mapping[str, float], weights: Weights) -> str:
    leads = _beside(weights.of_wrong, evidence, by_sign)
    best = sorted((name for name in leads if leads[name] > 0), key=lambda name: -leads[name])
    reasons = dict.fromkeys(filter(None, ((SIGNS | MODEL_SIGNS)[name].backing for name in best)))
    return ", and ".join(list(reasons)[:2]) or "nothing speaks against it"


def _beside(means: Mapping[str, float], evidence: Evidence, by_sign: Mapping[str, float]) -> dict[str, float]:
    """What each sign adds, beyond what it adds on average."""
    shown = [name for name in by_sign if name in evidence]
    return {name: by_sign[name] * relevance(name, evidence) * (evidence[name] - means.get(name, 0)) for name in shown}
