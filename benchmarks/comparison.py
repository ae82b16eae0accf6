"""Two strategies or rankings on the cases that both ran, with 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt
from statistics import mean, stdev

import numpy as np

from benchmarks.record import Record

Z_95 = 1.96
RESAMPLES = 10_000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Budget:
    """A limit laid on finished runs afterwards: each is taken to have stopped when it reached it."""

    answers: float = inf
    tokens: float = inf

    def repairs(self, record: Record) -> bool:
        return record.passes and len(record.answers) <= self.answers and record.tokens.total <= self.tokens

    def spent(self, record: Record, kind: str) -> float:
        """Of the answer that crosses a limit on tokens, only the part within the limit counts."""
        left, used = self.tokens, 0.0
        for answer in record.answers[: None if self.answers == inf else int(self.answers)]:
            used += getattr(answer, kind) * min(1, left / answer.total)
            left = max(0, left - answer.total)
        return used


@dataclass(frozen=True)
class Comparison:
    repairs: tuple[int, int]
    # Ours less theirs, as a share of the cases.
    lead: Estimate
    # The share of their tokens that we do without. None where we repair fewer, or they spend none.
    sent_saved: Estimate | None
    computed_saved: Estimate | None
    # Computed and written together.
    worked_saved: Estimate | None


def paired(records: Sequence[Record], ours: str, theirs: str) -> list[tuple[Record, Record]]:
    others = {record.case: record for record in records if record.strategy == theirs}
    return [(record, others[record.case]) for record in records if record.strategy == ours and record.case in others]


def compare(pairs: Sequence[tuple[Record, Record]], budget: Budget) -> Comparison:
    """Intervals come from a seeded bootstrap over the cases, which keeps each pair together."""
    draws = np.random.default_rng(0).integers(len(pairs), size=(RESAMPLES, len(pairs)))
    won = np.array([[budget.repairs(record) for record in pair] for pair in pairs], dtype=int)
    ours, theirs = map(int, won.sum(axis=0))
    lead = won[:, 0] - won[:, 1]

    def saved(kind: str) -> Estimate | None:
        tokens = np.array([[budget.spent(record, kind) for record in pair] for pair in pairs])
        if ours < theirs or not tokens[:, 1].any():
            return None
        sums = tokens[draws].sum(axis=1)
        sums = sums[sums[:, 1] > 0]
        return _estimate(1 - tokens[:, 0].sum() / tokens[:, 1].sum(), 1 - sums[:, 0] / sums[:, 1])

    return Comparison(
        (ours, theirs),
        _estimate(lead.mean(), lead[draws].mean(axis=1)),
        saved("sent"),
        saved("computed"),
        saved("worked"),
    )


def wilson(successes: int, trials: int) -> Estimate:
    centre = (successes + Z_95**2 / 2) / (trials + Z_95**2)
    margin = Z_95 * sqrt(successes * (trials - successes) / trials + Z_95**2 / 4) / (trials + Z_95**2)
    return Estimate(successes / trials, max(0, centre - margin), min(1, centre + margin))


def _estimate(value: float, resampled: np.ndarray) -> Estimate:
    return Estimate(float(value), *map(float, np.quantile(resampled, [0.025, 0.975])))


def lead_interval(chances: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """In points, the 95% interval of how far the first of two rankings leads on the same cases."""
    leads = [100 * (ours - theirs) for ours, theirs in chances]
    margin = Z_95 * stdev(leads) / sqrt(len(leads))
    return round(mean(leads) - margin, 1), round(mean(leads) + margin, 1)
