import pytest

from regraft.reflect.propose.missing import MissingCode
from regraft.sandbox.outcome import Failure, Frame
from tests.scripted_model import ScriptedModel, attempt, results, situation
from tests.scripted_server import fenced

write_missing = MissingCode().propose
STATS = "def spread(values):\n    centre = _middle(values)\n    return [v - centre for v in values]\n"


def undefined():
    failure = Failure("NameError", "name '_middle' is not defined", (Frame("shop.py", 2, "spread", True),))
    return situation(STATS, "shop.spread", failure=failure)


def loaded(given, model):
    [after] = results(given, write_missing(given, model, attempt()))
    names = {}
    exec(after, names)
    return names


def test_a_missing_function_is_written_from_its_uses():
    model = ScriptedModel(
        fenced("def _middle(values):\n    return statistics.median(values)\n\ndef spread(v):\n    return 0")
    )
    assert loaded(undefined(), model)["spread"]([9, 1, 4]) == [5, -3, 0]
    assert "centre = _middle(values)" in model.prompt
    assert model.requests[0].opening.endswith("def _middle(values):")


def test_the_neighbour_with_the_most_alike_name_is_shown_whole():
    code = STATS + "def total(values):\n    return sum(values)\ndef _midpoint(a, b):\n    return (a + b) / 2\n"
    model = ScriptedModel()
    write_missing(situation(code, "shop.spread", failure=undefined().failing[0].failure), model, attempt())
    assert "return (a + b) / 2" in model.prompt and "sum(values)" not in model.prompt


def test_a_missing_method_goes_into_its_class():
    failure = Failure("AttributeError", "'Box' object has no attribute '_weigh'", (Frame("shop.py", 3, "cost", True),))
    given = situation(
        "class Box:\n    def cost(self):\n        return self._weigh() * 2\n", "shop.Box.cost", failure=failure
    )
    assert loaded(given, ScriptedModel(fenced("def _weigh(self):\n    return 4")))["Box"]().cost() == 8


@pytest.mark.parametrize("body", ["pass", "...", "raise NotImplementedError()", "return no_such_name(values)"])
def test_a_stub_is_turned_down(body):
    model = ScriptedModel(fenced(f"def _middle(values):\n    {body}"))
    assert write_missing(undefined(), model, attempt()).candidates == ()


def test_nothing_is_asked_when_nothing_is_missing():
    model = ScriptedModel()
    assert write_missing(situation("def f():\n    return 1\n", "shop.f"), model, attempt()).candidates == ()
    assert not model.requests
