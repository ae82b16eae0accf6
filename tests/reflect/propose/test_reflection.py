import math
import time

import pytest

from regraft.reflect.model.protocol import Pace
from regraft.reflect.propose.reflection import Reflection
from tests.scripted_model import ScriptedModel, attempt, changed_files, situation, text
from tests.scripted_server import fenced

SHOP = text('''
    from tax import rate

    if rate():
        MODE = "a"


    class Cart:
        def __init__(self):
            self.lines = []

        def total(self):
            """The sum.

            With tax, rounded down.
            """
            def price(line):
                return line[0]
            amounts = map(price, self.lines)
            net = sum(amounts)
            return net * rate()
''')
TAX = "BASE = 1\n\n\ndef rate():\n    return BASE\n"
FILES = {"shop.py": SHOP, "tax.py": TAX, "test_shop.py": "def test_it():\n    assert 1 == 2\n"}


def reflected(answer, node="shop.Cart.total", model=None, **limits):
    given = situation(FILES, node, ran=range(8, 21))
    model = model or ScriptedModel(answer)
    proposal = Reflection().propose(given, model, attempt(**limits))
    return changed_files(given, proposal), proposal


@pytest.mark.parametrize(
    ("answer", "changed"),
    [
        (fenced("def rate():\n    return BASE + 1"), {"tax.py": TAX.replace("n BASE", "n BASE + 1")}),
        (f"In `tax.py`:\n{fenced('BASE = 2')}<|im_end|>", {"tax.py": TAX.replace("1", "2")}),
        ("```python tax.py\nBASE = 2\n```", {"tax.py": TAX.replace("1", "2")}),
        (fenced("def price(line):\n    return line[1]"), {"shop.py": SHOP.replace("[0]", "[1]")}),
        (fenced("class Cart(list):\n    ..."), {"shop.py": SHOP.replace("Cart:", "Cart(list):")}),
        (fenced(SHOP.replace('"a"', '"b"')), {"shop.py": SHOP.replace('"a"', '"b"')}),
        (fenced("from vat import rate"), {"shop.py": SHOP.replace("tax import", "vat import")}),
        (
            fenced("amounts = map(price, self.lines)\nnet = max(amounts)\nreturn net * rate()"),
            {"shop.py": SHOP.replace("sum(a", "max(a")},
        ),
        (
            fenced("class Cart:\n    def __len__(self):\n        return len(self.lines)")
            + "\n"
            + fenced("cart = Cart()"),
            {"shop.py": SHOP + "\n    def __len__(self):\n        return len(self.lines)\n"},
        ),
        (
            fenced("# fees.py\nFEE = 3")
            + "\n"
            + fenced("# tax.py\nfrom fees import FEE\n\ndef rate():\n    return FEE"),
            {"fees.py": "FEE = 3\n", "tax.py": "from fees import FEE\n\n" + TAX.replace("n BASE", "n FEE")},
        ),
    ],
)
def test_an_answer_may_change_any_nodes(answer, changed):
    assert reflected(answer)[0] == [changed]


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ("Hmm.", "the answer held no code"),
        (fenced(TAX), "its code changes nothing"),
        (fenced("def rate(:\n    return 2"), "line 1 of its code is not valid Python"),
        (fenced("def rate():\n    return fetch_it()"), "it uses `fetch_it`, which tax.py neither defines nor imports"),
        (fenced("# test_shop.py\ndef test_it():\n    pass"), "tests may not be changed"),
        (fenced("def total(self):\n    # ... as before\n    return 1"), "leaves out some of `Cart.total`"),
    ],
)
def test_an_answer_that_cannot_be_used_says_why(answer, problem):
    changed, proposal = reflected(answer)
    assert changed == [] and problem in proposal.problem


def test_the_question_has_what_a_person_would_need():
    model = ScriptedModel()
    reflected("", "shop.Cart.total.price", model)
    assert "With tax, rounded down." in model.prompt and "class Cart:" in model.prompt
    reflected("", model=model)
    assert "self.lines = []" in model.prompt and "return BASE" in model.prompt


@pytest.mark.parametrize(("writing", "seconds", "thinks"), [(50, math.inf, True), (50, 300, True), (5, 100, False)])
def test_a_model_thinks_only_where_the_time_allows(writing, seconds, thinks):
    model = ScriptedModel()
    model.can_think, model.pace = True, lambda: Pace(500, writing)
    reflected("", model=model, earlier=[("", "")], deadline=time.monotonic() + seconds)
    (request,) = model.requests
    assert bool(request.thinking_tokens) == thinks
    assert request.thinking_tokens + request.expected_tokens <= request.max_tokens <= 8192 - model.count(request.chat)


def test_an_answer_spent_on_thinking_is_asked_for_again_without():
    model = ScriptedModel(ending="thinking")
    model.can_think, model.pace = True, lambda: Pace(500, 50)
    reflected("", model=model)
    reflected("", model=model, earlier=[("", "")])
    assert [bool(request.thinking_tokens) for request in model.requests] == [False, True, False]
