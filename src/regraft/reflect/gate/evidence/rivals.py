"""Whether other patches pass too, and behave differently."""

from collections.abc import Sequence

from regraft.reflect.gate.behaviour import Behaviour, Place


def shares(priors: Sequence[float], places: Sequence[Sequence[Place]], behaviours: Sequence[Behaviour]) -> list[float]:
    """For each patch, how much of the prior belief in all of them goes to those that do the same."""

    def agree(one: int, other: int) -> bool:
        is_same_place = places[one] == places[other] or not set(places[one]).isdisjoint(places[other])
        return is_same_place and not behaviours[one].differences(behaviours[other])

    every = range(len(priors))
    return [sum(priors[other] for other in every if agree(one, other)) / sum(priors) for one in every]
