"""Whether other patches pass too, and behave differently."""

from collections.abc import Sequence, Set
from math import log1p

from regraft.reflect.gate.behaviour import Comparison


class Contest:
    def __init__(
        self, comparisons: Sequence[Comparison], priors: Sequence[float], names: Sequence[Set[str] | None], passing: int
    ) -> None:
        """`names` are those that each patch respells, if it only mends a reference. `passing` counts them all."""
        self._comparisons, self._priors, self._names, self._passing = comparisons, priors, names, passing
        places = range(len(comparisons))
        self._agrees = [[one == other or self._agree(one, other) for other in places] for one in places]

    def _agree(self, one: int, other: int) -> bool:
        """To finish a rename and to undo it come to the same."""
        if self._names[one] is not None and self._names[other] is not None:
            differences = self._comparisons[one].after.differences(self._comparisons[other].after)
            return self._names[one] == self._names[other] and not differences
        return self._comparisons[one].agrees_with(self._comparisons[other])

    def first_like(self, place: int) -> int:
        return self._agrees[place].index(True)

    def share(self, place: int) -> float:
        """How much of the prior belief in all of them goes to those that do the same."""
        backing = sum(prior for prior, same in zip(self._priors, self._agrees[place], strict=True) if same)
        return backing / sum(self._priors)

    def measures(self, place: int) -> dict[str, float]:
        own, agrees = self._comparisons[place], self._agrees[place]
        rivals = [other for other, same in zip(self._comparisons, agrees, strict=True) if not same]
        narrowest = min((rival.changed_share for rival in rivals if rival.places == own.places), default=None)
        return {
            "no rival": self.share(place),
            # Those that were not measured are taken to differ as often as those that were.
            "many pass": log1p(self._passing * len(rivals) / len(agrees)),
            "wider than a rival": 0 if narrowest is None else own.changed_share - narrowest,
        }
