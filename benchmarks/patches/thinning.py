"""Suites of several strengths, each inside the next."""

import random
from collections.abc import Sequence

from msgspec.structs import replace

from regraft.sandbox.outcome import Outcome

# In tests. The whole suite is the last strength.
_SIZES = (1, 3, 10)


def suites(outcome: Outcome, near: Sequence[str], seed: str) -> list[tuple[str, ...]]:
    """One failing test, then more and more of those that run the faulty code, then all."""
    chance = random.Random(seed)
    failing = [result.id for result in outcome.failing]
    first = chance.choice(failing)
    known = {result.id for result in outcome.results if result.kind != "collection"}
    others = sorted(known.intersection([*near, *failing]) - {first})
    order = [first, *chance.sample(others, len(others))]
    whole = (*order, *(result.id for result in outcome.results if result.id in known and result.id not in order))
    thin = {tuple(order[:size]) for size in _SIZES}
    return sorted(thin | {whole}, key=len)


def thinned(outcome: Outcome, tests: Sequence[str]) -> Outcome:
    """As if the suite had only these tests."""
    wanted, trace = set(tests), outcome.trace
    lines = {test: trace.lines[test] for test in trace.lines if test in wanted}
    turns = {test: trace.turns[test] for test in trace.turns if test in wanted}
    results = tuple(result for result in outcome.results if result.id in wanted)
    return replace(outcome, results=results, trace=replace(trace, lines=lines, turns=turns))
