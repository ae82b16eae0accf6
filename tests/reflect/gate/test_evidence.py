"""The signs, measured on real patches in a real sandbox. How much each counts is fitted, and is not tested here."""

import sys
from contextlib import ExitStack
from math import inf, tanh
from pathlib import Path

import pytest

from regraft.asg.graph import build_graph
from regraft.asg.patch import rewritten
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.evidence import Passing, gather
from regraft.reflect.gate.evidence.luck import demands
from regraft.reflect.gate.evidence.odds import Odds
from regraft.reflect.gate.question import question_between, settling_test
from regraft.reflect.gate.references import only_resolves
from regraft.reflect.gate.security import security_audit
from regraft.reflect.gate.signs import MODEL_SIGNS, SIGNS
from regraft.reflect.gate.weighing import fitted_weights
from regraft.reflect.model.protocol import NextToken, Reading, ReadToken
from regraft.reflect.model.tokens import Tokens
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Sandbox


@pytest.fixture
def context_for(make_repo, tmp_path):
    with ExitStack() as stack:

        def start(code, *checks, name="repo"):
            tests = "".join(f"def test_{number}():\n    {check}\n" for number, check in enumerate(checks))
            repo = make_repo({"m.py": code, "test_m.py": f"from m import *\n{tests}"}, name)
            sandbox = stack.enter_context(Sandbox(repo, Path(sys.executable), (), Policy(), tmp_path / "scratch"))
            outcome = sandbox.run({}, trace=True)
            return TrialContext(sandbox, build_graph(repo), {}, outcome, tuple(r.id for r in outcome.failing), inf)

        yield start


def edit(context, old, new):
    source = context.graph.sources["m.py"]
    assert old.encode() in source.code
    return rewritten(source, source.code.replace(old.encode(), new.encode()))


def evidence(context, *edits, odds=None):
    passing = [Passing(edit(context, *each), 0.5, 1, tried=100) for each in edits]
    return [each.evidence for each in gather(Behaviours(context), passing, odds)]


def test_every_sign_has_a_weight_of_its_own_direction():
    weights = fitted_weights()
    assert (weights.signs.keys(), weights.model_signs.keys()) == (SIGNS.keys(), MODEL_SIGNS.keys())
    by_name = weights.signs | weights.model_signs
    assert [
        name for name, sign in (SIGNS | MODEL_SIGNS).items() if sign.direction and sign.direction * by_name[name] <= 0
    ] == []


def test_exact_values_demand_more_than_a_yes_or_an_off_by_one(context_for):
    checks = ("assert f(0)", "assert f(2) == 3", "assert f(500) == 620", "assert f(500) == 620 and f(30) == 37")
    found = [demands(context_for("def f(n):\n    return n\n", check, name=str(n))) for n, check in enumerate(checks)]
    bits = [each.first + each.beyond for each in found]
    assert bits == sorted(set(bits))


def test_a_branch_that_never_runs_strands_code_and_gives_one_answer(context_for):
    code = (
        "def prime(n):\n    for d in range(1, n):\n        if n % d == 0:\n            return False\n    return True\n"
    )
    wrong, right = evidence(context_for(code, "assert prime(7)"), ("n % d == 0", "n % d < 0"), ("(1, n)", "(2, n)"))
    assert [(each["constant"], each["strands code"]) for each in (wrong, right)] == [(True, True), (False, False)]
    assert wrong["no rival"] == right["no rival"] == 0.5
    assert wrong.keys() - SIGNS.keys() == {"bits"}


def test_steering_round_the_failing_line_is_seen(context_for):
    code = "def f(s):\n    if s is not None:\n        s = s.strip(0)\n    return s\n"
    context = context_for(code, "assert f('a') == 'a'")
    wrong, right = evidence(context, ("is not", "is"), ("strip(0)", "strip()"))
    assert (wrong["steers round"], right["steers round"]) == (True, False)


def test_patches_that_behave_alike_back_each_other(context_for):
    context = context_for("def f(a, b):\n    return a > b\n", "assert f(2, 2)")
    found = evidence(context, (">", ">="), ("a >", "a + 1 >"), (">", "<="))
    assert [round(each["no rival"], 2) for each in found] == [0.67, 0.67, 0.33]
    assert found[0]["changes much"] < found[2]["changes much"]


def test_the_models_odds_compare_the_new_lines_with_the_old(context_for):
    class LikesPlus:
        def read(self, chat, opening, text, deadline):
            choice = NextToken(0, b"", -1.0 if "+" in text else -6.0)
            return Reading((0,), (ReadToken(choice, ()),)), Tokens(prompt=10)

    context, odds = context_for("def f(a, b):\n    return a - b\n", "assert f(2, 2) == 4"), Odds(LikesPlus(), inf, 1000)
    assert [each["natural"] for each in evidence(context, ("-", "+"), ("-", "*"), odds=odds)] == [tanh(5 / 4), 0]
    assert odds.spent.prompt == 40
    assert "natural" not in evidence(context, ("-", "+"), odds=Odds(LikesPlus(), inf, 0))[0]


def test_the_wording_of_an_error_costs_nothing():
    class ByLetter:
        def read(self, chat, opening, text, deadline):
            return Reading((0,), tuple(ReadToken(NextToken(0, letter.encode(), -1.0), ()) for letter in text)), Tokens()

    odds = Odds(ByLetter(), inf, 1000)
    assert odds.log_odds("", 'raise KeyError(f"no {x} in the café")') == -len("raise KeyError()\n")
    assert odds.log_odds("", 'return "no"') == -len('return "no"\n')


@pytest.mark.parametrize(
    ("code", "check", "edits"),
    [
        ("def f(a, b=1, *, c=2):\n    return a - b\n", "assert f(2, 2, c=5) == 4", [("-", "+"), ("-", "*")]),
        (
            "class Line:\n    def __init__(self, *items):\n        self.items = list(items)\n"
            "    def get(self):\n        return self.items.pop()\n",
            "assert Line(1, 2).get() == 1",
            [("pop()", "pop(0)"), ("pop()", "pop() - 1")],
        ),
        (
            "def f(v):\n    v.append(0.5)\n",
            "v = [1]; f(v); assert v[0] == 0.5",
            [("append(", "insert(0, "), ("append(", "insert(-1, ")],
        ),
    ],
    ids=["function", "method", "changed argument"],
)
def test_each_choices_test_passes_with_its_own_patch_alone(context_for, code, check, edits):
    context = context_for(code, check)
    patches = [edit(context, *each) for each in edits]
    question = question_between(Behaviours(context), patches)
    for choice in question.choices:
        for index, patch in enumerate(patches):
            files = context.files_after(patch) | {"test_m.py": choice.test.encode()}
            assert bool(context.sandbox.run(files).passed) == (index == choice.index), choice.test
    assert len(question.choices) == 2


def test_a_lone_patch_is_settled_by_a_call_that_it_changes(context_for):
    context = context_for("def pages(items):\n    return items // 10\n", "assert pages(25) == 3")
    said = settling_test(Behaviours(context), edit(context, "10", "10 + 1"))
    assert said == "Test `pages(1)`: it gives 1 with the patch, and gives 0 without it."


def test_a_mended_reference_is_told_from_the_patch(context_for):
    context = context_for("def shout(s):\n    return s\ndef f(s):\n    return yell(s) + s\n", "assert f('a') == 'aa'")
    edits = [
        ("yell", "shout"),
        ("def shout", "from html import escape as yell\ndef shout"),
        ("yell(s) + s", "shout(s) * 2"),
        ("yell(s)", "s"),
    ]
    assert [only_resolves(context, edit(context, *each)) for each in edits] == [True, True, False, False]


def test_the_security_audit_runs_on_a_mended_reference_and_spares_the_users_own_words(context_for):
    context = context_for("def f(s):\n    return subprocess.list2cmdline(load(s))\n", "assert f('a')")
    edits = [("def f", "import subprocess\ndef f"), ("load", "eval")]
    assert [security_audit(context, edit(context, *each)).passed for each in edits] == [True, False]
