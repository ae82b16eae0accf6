"""Where the true fault stands in a ranking."""

from collections.abc import Collection, Iterable
from math import comb

# A file and a qualified name.
Site = tuple[str, str]


def site_holding(place: Site, sites: Collection[Site]) -> Site:
    """A nested function counts for the fault site that holds it. Any other place stands for itself."""
    file, qualname = place
    return next((site for site in sites if site[0] == file and f"{qualname}.".startswith(f"{site[1]}.")), place)


def chance_in_top(scored: Iterable[tuple[Site, float]], sites: Collection[Site], top: int) -> float:
    """The chance that a fault site is among the first `top`, if equal scores are put in a random order."""
    scores = [(round(score, 12), site_holding(place, sites) in sites) for place, score in scored]
    best = max((score for score, faulty in scores if faulty), default=None)
    if best is None:
        return 0.0
    tied = [faulty for score, faulty in scores if score == best]
    seats = min(max(top - sum(score > best for score, _ in scores), 0), len(tied))
    return 1 - comb(tied.count(False), seats) / comb(len(tied), seats)
