import ast

import pytest

from regraft.reflect.propose.branch import branch
from regraft.reflect.propose.branching.beam_search import FIRST_PASS_TOKENS
from tests.scripted_model import QWEN, SMOLLM, OpinionatedModel, ScriptedModel, attempt, results, situation, text

TILL = text('''
    class Till:
        def total(self, prices, tax):
            """The sum in €.

            More about it.
            """
            # Cents.
            amount = sum(prices)  # before tax
            if tax > 1:
                amount = self.convert(amount, tax, currency=self.currency, rounding=self.rounding)
            return amount

        def exchange(self): ...
''')
both_tokenizers = pytest.mark.parametrize("tokenizer", [SMOLLM, QWEN], ids=["smollm", "qwen"])


def outcomes(*opinions, code=TILL, node="shop.Till.total", tokenizer=SMOLLM, **more):
    given = situation(code, node, **more)
    return results(given, branch(given, OpinionatedModel(*opinions, tokenizer=tokenizer), attempt()))


@both_tokenizers
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sum(prices)", "sum(map(abs, prices))"),
        ("tax > 1", "tax is not None and tax > 1"),
        ("return amount", "return round(amount, 2)"),
        ("prices, tax)", "prices, tax=0)"),
        ("        return amount", "        if amount < 0:\n            raise ValueError('€')\n        return amount"),
        ("        return amount", "        else:\n            amount += 1\n        return amount"),
        ("        return amount", "            amount += 1\n        return amount"),
        ("        return amount", "        cents = amount % 100\n        return amount - cents"),
        (
            "        return amount",
            "        try:\n            return int(amount)\n        except TypeError:\n            return 0",
        ),
    ],
)
def test_what_the_model_would_rather_write_is_the_first_candidate(old, new, tokenizer):
    assert outcomes((old, new), tokenizer=tokenizer)[0] == TILL.replace(old, new)


@both_tokenizers
def test_a_guard_goes_between_the_docstring_and_the_comment(tokenizer):
    guard = "        if not prices:\n            return 0\n"
    after = outcomes(("        amount = sum", guard + "        amount = sum"), tokenizer=tokenizer)
    assert after[0] == TILL.replace("        # Cents", guard + "        # Cents")


@both_tokenizers
def test_a_statement_can_be_added_at_the_end(tokenizer):
    code = "def add(items, item):\n    items.append(item)\n\n\nX = 1\n"
    after = outcomes(("(item)", "(item)\n    return item"), code=code, node="shop.add", tokenizer=tokenizer)
    assert after == [code.replace("(item)", "(item)\n    return item")]


def test_a_new_condition_may_guard_the_old_statement():
    after = outcomes(("        return amount", "        if amount:\n            return 1"))
    assert TILL.replace("        return amount", "        if amount:\n            return amount") in after


def test_the_condition_of_one_beam_is_tried_with_the_statement_of_another():
    condition = ("        amount = sum", "        if prices:\n            raise KeyError\n        amount = sum")
    after = outcomes(condition, ("sum(prices)", "len(prices)"))
    both = "if prices:\n            amount = {}\n        else:\n            amount = {}"
    old, new = "sum(prices)  # before tax", "len(prices)"
    assert TILL.replace(f"amount = {old}", both.format(old, new)) in after
    assert TILL.replace(f"amount = {old}", both.format(new, old)) in after


def test_a_condition_about_something_else_is_not_crossed():
    condition = ("        amount = sum", "        if tax:\n            raise KeyError\n        amount = sum")
    assert not any("else:" in after for after in outcomes(condition, ("sum(prices)", "len(prices)")))


def test_a_line_that_the_model_wants_sooner_is_moved_up():
    code = "def f(a):\n    a.open()\n    a.read()\n    a.lock()  # first\n"
    after = outcomes(("    a.open()", "    a.lock()\n    a.open()"), code=code, node="shop.f")
    assert "def f(a):\n    a.lock()  # first\n    a.open()\n    a.read()\n" in after


def test_a_body_that_copies_the_old_statement_is_not_written_out():
    old = "amount = self.convert(amount, tax, currency=self.currency, rounding=self.rounding)"
    given, opinion = situation(TILL, "shop.Till.total"), (old, f"if amount:\n                {old}")
    proposal = branch(given, OpinionatedModel(opinion), attempt())
    assert TILL.replace(*opinion) in results(given, proposal) and proposal.tokens.completion < 12


@pytest.mark.parametrize("callee", ["tidy", "self.tidy"])
def test_a_beam_stops_at_a_call_of_what_does_not_exist(callee):
    model = OpinionatedModel(("return amount", f"return {callee}(1, 2, 3, 4, 5, 6)"))
    proposal = branch(situation(TILL, "shop.Till.total"), model, attempt())
    assert proposal.candidates == () and proposal.tokens.completion < 5


def test_a_method_may_come_from_a_class_in_another_package():
    code = TILL.replace("class Till:", "from collections import UserDict\nclass Till(UserDict):")
    assert outcomes(("return amount", "return self.get(amount)"), code=code)


def test_the_question_names_the_helpers_that_neighbours_use():
    code = "def esc(s):\n    return s\n" + "".join(f"def {f}(s):\n    return esc(s)\n" for f in "ab")
    model = OpinionatedModel()
    branch(situation(code + "def c(s):\n    return s\n", "shop.c"), model, attempt())
    assert "It may call esc()." in model.question


def test_a_return_leaves_no_dead_code_behind():
    assert outcomes(("amount = sum(prices)", "return sum(prices)")) == []
    assert outcomes(("return amount", "return -amount")) == [TILL.replace("return amount", "return -amount")]


def test_an_unknown_name_is_imported_or_dropped():
    assert outcomes(("return amount", "return tidy(amount)")) == []
    [after] = outcomes(("return amount", "return math.floor(amount)"))
    assert after.startswith("import math\n")


@both_tokenizers
def test_comments_spacing_and_quotes_cost_nothing(tokenizer):
    given = situation("def f(a):\n    a = a + 'x'\n    return a\n", "shop.f")
    model = OpinionatedModel(
        ("    return", "    # done\n    return"), ("'x'", '"x"'), ("a + ", "a+ "), tokenizer=tokenizer
    )
    proposal = branch(given, model, attempt())
    assert (proposal.candidates, proposal.tokens.completion) == ((), 0)


@both_tokenizers
def test_a_beam_that_rejoins_the_old_line_is_not_grown_to_its_end(tokenizer):
    given, opinion = situation(TILL, "shop.Till.total"), ("self.convert", "self.exchange")
    proposal = branch(given, OpinionatedModel(opinion, tokenizer=tokenizer), attempt())
    assert results(given, proposal)[0] == TILL.replace(*opinion)
    assert proposal.tokens.completion <= 4


def test_a_beam_rejoins_inside_a_long_string():
    code = "def f():\n    return 'Hello there, " + " ".join(f"word{n}" for n in range(50)) + "'\n"
    given = situation(code, "shop.f")
    proposal = branch(given, OpinionatedModel(("Hello", "Hi")), attempt())
    assert results(given, proposal)[0] == code.replace("Hello", "Hi") and proposal.tokens.completion < 8


def test_a_statement_is_not_replaced_by_an_unrelated_one():
    code = "def f(self):\n    self.items = []\n    return 1\n"
    after = outcomes(("self.items = []", "self.size = 0"), code=code, node="shop.f")
    assert after == [code.replace("self.items", "self.size = 0\n    self.items")]


def test_lines_that_the_failing_test_ran_come_first():
    unrun, run = ("self.convert", "self.exchange"), ("return amount", "return -amount")
    assert outcomes(unrun, run, ran=[8, 9, 11])[0] == TILL.replace(*run)
    assert outcomes(unrun, run, ran=[8, 9, 10, 11], lines=[10])[0] == TILL.replace(*unrun)


def test_a_later_pass_goes_on_to_the_next_likeliest():
    given = situation("def f(a):\n    return a\n", "shop.f")
    model = OpinionatedModel(*(("return a", f"return {n}" + " + a" * 7) for n in range(40)))
    passes = [branch(given, model, attempt([("", "")] * n)) for n in range(4)]
    assert passes[0].tokens.completion == FIRST_PASS_TOKENS and passes[-1].is_last and not passes[0].is_last
    offered = [after for each in passes for after in results(given, each)]
    assert len(offered) == len(set(offered)) == 40
    supports = [each.candidates[0].support for each in passes if each.candidates]
    assert 1 > supports[0] > supports[1] > 0


def test_a_long_function_is_shown_in_windows():
    code = "def f(x):\n    if x:\n" + "".join(f"        x = x + {n}\n" for n in range(1000, 1300)) + "    return x\n"
    given = situation(code, "shop.f", lines=[53, 253])
    model = OpinionatedModel(("+ 1050", "- 1050"), ("+ 1250", "- 1250"))
    assert results(given, branch(given, model, attempt()))[0] == code.replace("+ 1050", "- 1050")
    assert len(model.old) < 2000 and ast.parse(model.old.removesuffix("```"))
    assert results(given, branch(given, model, attempt([("", "")] * 3)))[0] == code.replace("+ 1250", "- 1250")


def test_the_model_does_not_copy_the_docstring():
    model = OpinionatedModel()
    branch(situation(TILL, "shop.Till.total"), model, attempt())
    assert "sum in €" in model.question and "More about" not in model.question and "sum in" not in model.old


@pytest.mark.parametrize(
    ("code", "node", "old", "new"),
    [
        ("DAYS = 6\n", "shop.DAYS", "6", "7"),
        ("class A:\n    n = 1\n\n    def f(self):\n        return 2\n", "shop.A", "n = 1", "n = 3"),
        ("import os\nos.sep.x()\n", "shop", ".x", ".strip"),
        ("def f(a)\n    return a\n", "shop", "(a)", "(a):"),
        ("def f(a):\n    b = len(a\n    return b\n", "shop", "len(a", "len(a)"),
        ("def f(a):\n\tif a:\n\t\treturn 1\n", "shop.f", "1", "2"),
        ("def f(a):\n    def g():\n        return 1\n    return g\n", "shop.f.g", "1", "a"),
        ("def f(a):\n    return max(\n        a,  # why\n        1,\n    )\n", "shop.f", "1", "2"),
    ],
)
def test_other_kinds_of_suspect(code, node, old, new):
    assert code.replace(old, new) in outcomes((old, new), code=code, node=node)


@pytest.mark.parametrize("left", [0, 300, 600, 700])
def test_a_pass_keeps_to_the_tokens_left(left):
    model = OpinionatedModel(*(("return amount", f"return {n}" + " + 1" * 30) for n in range(40)))
    assert branch(situation(TILL, "shop.Till.total"), model, attempt(tokens_left=left)).tokens.total <= left


def test_a_model_without_logits_is_not_asked():
    assert branch(situation(TILL, "shop.Till.total"), ScriptedModel(), attempt()).candidates == ()


@both_tokenizers
@pytest.mark.parametrize(
    "dead_end",
    [
        "return nowhere + 1",
        "return self.nowhere + 1",
        "return amount) + (1",
        "return amount tax + 1",
        "except KeyError as error + 1",
        "        return 1",
    ],
)
def test_a_beam_stops_where_it_can_no_longer_be_code(dead_end, tokenizer):
    model = OpinionatedModel(("return amount", dead_end + " + 1" * 20), tokenizer=tokenizer)
    proposal = branch(situation(TILL, "shop.Till.total"), model, attempt())
    assert proposal.candidates == () and proposal.tokens.completion < 6


@pytest.mark.parametrize(
    "new",
    [
        "return sum(price for price in prices)",
        "return max(prices, key=lambda price: -price)",
        "return f'{amount}'",
        "self.last = amount\n        return amount",
        "with open(tax) as file:\n            return file.read()",
        "for price, rate in prices:\n            return price * rate",
    ],
)
def test_a_beam_may_bind_names_of_its_own(new):
    after = outcomes(("return amount", new))
    assert any(new in each for each in after)


def test_a_statement_that_copies_another_old_one_is_finished_for_the_model():
    copied = "amount = self.convert(amount, tax, currency=self.currency, rounding=self.rounding)"
    opinion = ("        if tax > 1", f"        if not tax:\n            {copied}\n        if tax > 1")
    given = situation(TILL, "shop.Till.total")
    proposal = branch(given, OpinionatedModel(opinion), attempt())
    assert TILL.replace(*opinion) in results(given, proposal) and proposal.tokens.completion < 12
