import pytest

from regraft.reflect.propose.infill import infill
from tests.scripted_model import ScriptedModel, attempt, results, situation

CODE = "def area(radius):\n    scale = 2\n    size = radius * scale\n    return size\n"


def test_the_most_suspect_statement_may_become_several():
    given = situation(CODE, "shop.area", lines=[3, 2])
    model = ScriptedModel("    square = radius**scale\n    size = math.pi * square")
    (after,) = results(given, infill(given, model, attempt()))
    assert after.startswith("import math\n") and model.reply + "\n    return size\n" in after
    before, following = model.requests[0].around
    assert "# AssertionError" in before and before.endswith("    scale = 2\n") and following == "\n    return size\n"


def test_a_later_turn_takes_the_next_statement():
    given = situation(CODE, "shop.area", lines=[3, 2])
    proposal = infill(given, ScriptedModel("    scale = 3"), attempt([("", "")]))
    assert results(given, proposal) == [CODE.replace("2", "3")]


@pytest.mark.parametrize("rest", ["    return size\n    size = 0\n", "\n# Test it\nprint(area(1))\n", "    size = rad"])
def test_an_answer_that_runs_on_ends_where_the_gap_does(rest):
    given = situation(CODE, "shop.area", lines=[3])
    model = ScriptedModel("    size = radius**scale\n" + rest, "cut")
    assert results(given, infill(given, model, attempt())) == [CODE.replace("radius * scale", "radius**scale")]
    assert model.requests[0].cut_at == ("\n\n", "\n    return size\n")


def test_what_is_cut_short_or_no_code_or_beyond_the_budget_gives_nothing():
    given = situation(CODE, "shop.area", lines=[3])
    for model in (ScriptedModel("    size = 1", "cut"), ScriptedModel("    size = ("), ScriptedModel("    size = who")):
        assert infill(given, model, attempt()).candidates == ()
    model = ScriptedModel("    size = 1")
    assert infill(given, model, attempt(tokens_left=20)).candidates == () and not model.requests
