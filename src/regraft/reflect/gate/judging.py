"""A weight for each passing patch: by its evidence, unless it is the user's to choose."""

from collections.abc import Sequence

from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.decisions import is_decided_unweighed, unweighed, with_doubt_of_undoing
from regraft.reflect.gate.evidence import Passing, gather
from regraft.reflect.gate.evidence.odds import Odds
from regraft.reflect.gate.weighing import Weight, fitted_weights, weighed


def weights_of(
    behaviours: Behaviours, passing: Sequence[Passing], mends: Sequence[Sequence[str]], odds: Odds | None
) -> dict[int, Weight]:
    """By each one's index, the best first. `mends` has the tests that each makes pass."""
    context = behaviours.context
    decided = [index for index, each in enumerate(passing) if is_decided_unweighed(context, each.patch)]
    weights = {index: unweighed(context, passing[index].patch, passing[index].support) for index in decided}
    others = [index for index in range(len(passing)) if index not in decided]
    measured = gather(behaviours, [passing[index] for index in others], odds) if others else []
    for place, weight in weighed(measured, fitted_weights()).items():
        index = others[place]
        weights[index] = with_doubt_of_undoing(context, mends[index], weight)
    return dict(sorted(weights.items(), key=lambda pair: (not pair[1].believed, -pair[1].chance)))
