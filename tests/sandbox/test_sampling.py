import pytest
from hypothesis import given
from hypothesis import strategies as st

from regraft.sandbox.outcome import ENDLESS
from regraft.sandbox.probe.spelling import spelled
from regraft.sandbox.probe.variations import varied_arguments
from regraft.sandbox.session import Trial

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.binary(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=5,
)


def sampled(open_sandbox, code, test, line=1, **policy):
    sandbox = open_sandbox({"m.py": code, "test_m.py": f"from m import *\ndef test_f():\n    {test}\n"}, **policy)
    trial = Trial({}, (), ("test_m.py::test_f",), {"m.py": {line: "f"}})
    ((result,),) = sandbox.try_each({}, sandbox.run({}), [trial])
    assert result.status == "passed"
    return {", ".join(sample.arguments.values()): sample for sample in result.samples}


@given(VALUES)
def test_a_plain_value_is_spelled_as_its_literal(value):
    assert spelled(value) == repr(value) or "..." in spelled(value)


@given(st.dictionaries(st.sampled_from("abc"), VALUES))
def test_varying_leaves_the_arguments_as_they_were(arguments):
    before = repr(arguments)
    assert all(varied.keys() == arguments.keys() for varied in varied_arguments(arguments))
    assert repr(arguments) == before


def test_a_call_is_varied_in_size_kind_and_flags(open_sandbox):
    code = "def f(items, *, twice=False):\n    return len(items) * (1 + twice)\n"
    samples = sampled(open_sandbox, code, "assert f([5, 7]) == 2")
    assert (samples["[5, 7], False"].origin, samples["[5, 7], False"].returned) == ("", "2")
    assert samples["[], False"].returned == "0"
    assert samples["[5, 7], True"].returned == "4"
    assert samples["iter([5, 7]), False"].raised == "TypeError"


def test_an_object_is_varied_and_the_test_goes_on_undisturbed(open_sandbox):
    code = "class Line:\n    def get(self):\n        return self.items.pop()\n"
    test = "line = Line(); line.items = [1, 2]; assert line.get() == 2 and line.items == [1]"
    sample = sampled(open_sandbox, code, test, line=2)["Line(items=[2, 1])"]
    assert (sample.returned, sample.changed) == ("1", {"self.items": "[2]"})


def test_a_variation_that_never_ends_is_stopped(open_sandbox):
    code = "def f(n):\n    while n:\n        n -= 2\n    return n\n"
    assert sampled(open_sandbox, code, "assert f(4) == 0")["5"].raised == ENDLESS


def test_generators_closures_and_output_are_seen(open_sandbox):
    code = "def make(step):\n    def f(n):\n        print(n)\n        yield from range(0, n, step)\n    return f\n"
    sample = sampled(open_sandbox, code, "assert list(make(2)(4)) == [0, 2]", line=2)["5"]
    assert (sample.returned, sample.printed) == ("iter([0, 2, 4])", "5\n")


@pytest.mark.parametrize("policy", [{"backend": "none"}, {"network": True}])
def test_no_call_is_made_up_where_it_could_reach_outside(open_sandbox, policy):
    assert list(sampled(open_sandbox, "def f(n):\n    return n\n", "assert f(4) == 4", **policy)) == ["4"]
