"""What can be measured of the patches that pass for one group of failures. Each measure is a sign in `signs.py`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log, log1p, tanh

from regraft.asg.patch import Patch
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.evidence import edit, effects, luck, rivals
from regraft.reflect.gate.evidence.odds import Odds
from regraft.reflect.gate.references import respelled
from regraft.reflect.gate.revision import Revision, revisions
from regraft.sandbox.outcome import COMMAND

# By the name of each sign. One that is left out counts as 0. "bits" is no sign: it limits what they add up to.
Evidence = dict[str, float]
# Each is run on the tests' calls and their variations.
_MOST_MEASURED = 6
# Among a few candidates none passes by chance. In a crowd of this many, one may as well as among hundreds.
A_FEW, A_CROWD = 3, 12
# Keeps a logarithm finite.
_LEAST = 0.003
# In log odds. Which way the model leans says much, and how far beyond this says little.
_SURE = 4


@dataclass(frozen=True)
class Passing:
    patch: Patch
    # As its proposer gave it, and as locating gave its node.
    support: float
    suspicion: float
    # How many candidates its proposer has had tried for these failures.
    tried: int
    # Whether it was found in several steps. Each was then led by a check of its own, and none was met unseen.
    in_steps: bool = False

    @property
    def prior(self) -> float:
        return self.support * self.suspicion + _LEAST


@dataclass(frozen=True)
class Measured:
    # Its place among the passing patches, and that of the first one that behaves like it.
    index: int
    like: int
    evidence: Evidence


def gather(behaviours: Behaviours, passing: Sequence[Passing], odds: Odds | None) -> list[Measured]:
    """For the likeliest few, in that order."""
    context, chosen = behaviours.context, _likeliest(passing)
    comparisons = behaviours.comparisons([passing[index].patch for index in chosen])
    names = [respelled(context, passing[index].patch) for index in chosen]
    contest = rivals.Contest(comparisons, [passing[index].prior for index in chosen], names, len(passing))
    demands = luck.demands(context)
    any_resolves = any(each is not None for each in names)
    found = []
    for place, (index, comparison) in enumerate(zip(chosen, comparisons, strict=True)):
        each, changed = passing[index], revisions(context.graph.sources, passing[index].patch)
        if names[place] is not None:
            evidence = {"reference": 1, "likely name": each.support, "only name": contest.share(place)}
        else:
            evidence = {"guess": 1, **edit.measures(changed), **effects.measures(context, changed, comparison)}
            # Taking a broken reference away always ends its error. So beside one that mends it, passing proves little.
            tried = A_CROWD if evidence["removes"] and any_resolves else each.tried
            if tried < A_CROWD:
                evidence["few tries"] = min(1, log(A_CROWD / tried) / log(A_CROWD / A_FEW))
                evidence["large suite"] = log1p(len(context.outcome.passed))
            if tried > A_FEW:
                evidence |= contest.measures(place) | edit.fitting(context, changed) | effects.breadth(comparison)
                evidence |= _by_luck(each, demands, contest.share(place), changed)
            if context.targets == (COMMAND,):
                # An exit code is one yes or no, and any way round the crash gets the yes.
                evidence["bits"] = 1
            else:
                evidence |= _by_model(odds, changed)
        found.append(Measured(index, chosen[contest.first_like(place)], evidence))
    return found


def _by_luck(passing: Passing, demands: luck.Demands, share: float, changed: Sequence[Revision]) -> Evidence:
    demands = replace(demands, beyond=0) if passing.in_steps else demands
    # Against a single check, the only patch that passes may still be the wrong one.
    is_confirmed = demands.beyond > 0
    return {
        **demands.measures(),
        "bits": demands.first + demands.beyond,
        "called for": log(passing.support + _LEAST),
        "likely place": log(passing.suspicion + _LEAST),
        "confirmed alone": is_confirmed * share,
        "confirmed bound": is_confirmed and edit.moves_a_bound(changed),
    }


def _likeliest(passing: Sequence[Passing]) -> list[int]:
    """The last place goes to the one from the fewest tries, so that a model's answer is never crowded out."""
    order = sorted(range(len(passing)), key=lambda index: -passing[index].prior)
    rest = sorted(order[_MOST_MEASURED - 1 :], key=lambda index: passing[index].tried)
    return order[: _MOST_MEASURED - 1] + rest[:1]


def _by_model(odds: Odds | None, changed: Sequence[Revision]) -> Evidence:
    """A fix often adds to code that was natural already, so each added token is forgiven some of its cost."""
    gain = odds.gain(changed) if odds else None
    if gain is None:
        return {}
    return {"read": 1, "natural": tanh(gain / _SURE), "longer": log1p(edit.growth(changed))}
