import pytest

from regraft.reflect.propose.baselines import linear, resample
from regraft.sandbox.outcome import Failure, Frame
from tests.scripted_model import ScriptedModel, attempt, results, situation, text
from tests.scripted_server import fenced

SHOP = text("""
    RATE = 1


    def total(a, b):
        return a - b  # to pay


    class Label:
        def text(self):
            return "x"
""")
LONG = "".join(f"def f{n}(a):\n    return a + {n}\n\n\n" for n in range(2000))


@pytest.mark.parametrize(
    ("answer", "after"),
    [
        ("def total(a, b):\n    return a + b", SHOP.replace("a - b", "a + b")),
        ("def text(self):\n    return 'y'", SHOP.replace('"x"', "'y'")),
        (SHOP.replace("1", "2").replace("a - b", "a + b"), SHOP.replace("1", "2").replace("a - b", "a + b")),
        (SHOP.replace("Label:", "Label(str):"), SHOP.replace("Label:", "Label(str):")),
        ("# ... the rest as before\ndef total(a, b):\n    return b", SHOP.replace("a - b", "b")),
    ],
)
def test_an_answer_may_be_any_function_or_the_file(answer, after):
    given = situation(SHOP, "shop.total")
    assert results(given, linear(given, ScriptedModel(fenced(answer)), attempt())) == [after]


def test_a_file_that_does_not_parse_is_taken_whole():
    given = situation(SHOP.replace("b):", "b)"), "shop")
    assert results(given, resample(given, ScriptedModel(fenced(SHOP)), attempt())) == [SHOP]


def test_the_first_prompt_has_the_file_and_the_traceback():
    failure = Failure("TypeError", "no minus", (Frame("shop.py", 5, "total", True, "return a - b"),))
    model = ScriptedModel()
    linear(situation(SHOP, "shop.total", failure=failure), model, attempt())
    assert SHOP in model.prompt and 'File "shop.py", line 5, in total' in model.prompt
    assert "TypeError: no minus" in model.prompt


@pytest.mark.parametrize(
    ("suspect", "start"), [("shop.total", "\ndef total"), ("shop.Label.text", "\n    def text"), ("shop.RATE", "")]
)
def test_an_embedded_model_starts_its_answer_at_a_suspect_function(suspect, start):
    model = ScriptedModel()
    linear(situation(SHOP, suspect), model, attempt())
    assert model.requests[0].opening == "```python" + start


@pytest.mark.parametrize("onward", ["def ", "@", "class "])
def test_an_answer_that_is_cut_at_the_next_definition_keeps_the_suspect(onward):
    given = situation(SHOP, "shop.total")
    model = ScriptedModel(f"```python\ndef total(a, b):\n    return a + b\n\n\n{onward}", "cut")
    assert results(given, linear(given, model, attempt())) == [SHOP.replace("a - b", "a + b")]
    assert f"\n{onward}" in model.requests[0].cut_at


def test_the_chat_grows_and_drops_its_oldest_turns():
    given, model = situation(LONG, "shop.f900"), ScriptedModel()
    earlier = [(f"answer {n} " + "x" * 1500, f"verdict {n}") for n in range(12)]
    for count in (0, 2, 12):
        linear(given, model, attempt(earlier[:count]))
    first, third, last = (request.chat for request in model.requests)
    assert "def f900(" in first[0].content and "def f0(" not in first[0].content
    assert first[0] == third[0] == last[0]
    assert [message.role for message in third] == ["user", "assistant", "user", "assistant", "user"]
    assert "verdict 11" in last[-1].content and not any("answer 0 " in message.content for message in last)
    assert all(model.count(request.chat) + request.max_tokens <= 8192 for request in model.requests)


def test_resample_repeats_the_first_prompt_with_another_seed():
    given, model = situation(SHOP, "shop.total"), ScriptedModel()
    resample(given, model, attempt())
    resample(given, model, attempt([("answer", "verdict")]))
    first, second = model.requests
    assert first.chat == second.chat and first.seed != second.seed


def test_the_last_tokens_of_a_budget_buy_a_shorter_prompt():
    model = ScriptedModel()
    linear(situation(LONG, "shop.f900"), model, attempt(tokens_left=2000))
    assert "def f900(" in model.prompt and model.count(model.requests[0].chat) < 2000
