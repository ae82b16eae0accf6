from itertools import permutations
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.comparison import lead_interval
from benchmarks.ranks import chance_in_top, site_holding

SITES = [("m.py", "f0"), ("m.py", "f1")]


@given(st.lists(st.integers(0, 2), min_size=1, max_size=5), st.integers(1, 5))
def test_the_chance_is_the_mean_over_every_order_of_ties(scores, top):
    scored = [(("m.py", f"f{n}"), score) for n, score in enumerate(scores)]
    orders = (sorted(order, key=lambda entry: -entry[1]) for order in permutations(scored))
    expected = mean(any(site in SITES for site, _ in order[:top]) for order in orders)
    assert chance_in_top(scored, SITES, top) == pytest.approx(expected)


def test_a_fault_that_is_not_ranked_is_a_miss():
    assert chance_in_top([(("m.py", "g"), 1)], SITES, 5) == 0


def test_only_a_nested_function_counts_for_its_holder():
    assert site_holding(("m.py", "f0.inner"), SITES) == ("m.py", "f0")
    assert site_holding(("m.py", "f00"), SITES) not in SITES
    assert site_holding(("n.py", "f0"), SITES) not in SITES


def test_the_interval_of_a_lead_keeps_each_pair_together():
    assert lead_interval([(1, 1), (0, 0)] * 10) == (0, 0)
    assert lead_interval([(1, 0), (1, 1)] * 50) == (40.2, 59.8)
