import pytest

import regraft
from regraft.reflect.model.protocol import Reply
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.report.next_steps import next_steps
from tests.repos import (
    BANNER,
    MENDED_TOTAL,
    RIGHT_BANNER,
    SHOP,
    STOCK,
    TEST_TOTAL,
    WRONG_BANNER,
    contents,
    offered,
)
from tests.repos import regraft as run_command
from tests.scripted_model import ScriptedModel
from tests.scripted_server import fenced, scripted_server


def test_three_independent_faults_one_behind_an_import_error(make_repo):
    repo = make_repo(
        {
            **STOCK,
            **BANNER,
            "shop.py": "from money import cents\n\n\ndef total(price, shipping):\n    return cents(price) - shipping\n",
            "currency.py": "def cents(amount):\n    return int(amount)\n",
            "test_shop.py": TEST_TOTAL,
        }
    )
    with scripted_server([RIGHT_BANNER]) as server:
        result = regraft.repair(repo, model=server.url, model_name="coder:1.5b", apply=True)
    assert (result.status, result.mended, result.answers) == ("repaired", 3, 1)
    assert sorted(operation.proposer for operation in result.operations) == [
        "rewrite",
        "search",
        "search",
        "structural",
    ]
    assert "cents(price) + shipping" in (repo / "shop.py").read_text()
    shown = run_command(repo, "show", result.run).stdout
    assert "kept    search at stock.can_ship" in shown
    assert "structural at stock.can_ship" not in shown


def test_a_draft_of_a_missing_function_is_corrected_before_another_is_asked_for(make_repo):
    test = "from m import f\ndef test_f():\n    assert f(2, 5) == 20\n    assert f(3, 4) == 24\n"
    repo = make_repo({"m.py": "def f(w, h):\n    return 2 * area(w, h)\n", "test_m.py": test})
    with scripted_server([fenced("def area(w, h):\n    return w + h")]) as server:
        result = regraft.repair(repo, model=server.url)
    turns = "\n".join(step.summary for step in result.steps if step.name == "propose")
    assert turns.partition("\nsearch")[0].count("(missing)") == 1
    assert "+    return w * h" in offered(result)


@pytest.mark.parametrize(
    ("term", "imported", "calls"),
    [("negated(n)", "f", "f(2), f(5)"), ("n", "f, negated", "f(negated(2)), f(negated(5))")],
    ids=["the code calls it", "the test imports it"],
)
def test_sound_code_is_not_bent_to_suit_a_wrong_draft(make_repo, term, imported, calls):
    test = f"from m import {imported}\ndef test_f():\n    got = {calls}\n    assert got == (1, -2)\n"
    repo = make_repo({"m.py": f"def f(n):\n    return 3 + {term}\n", "test_m.py": test})
    with scripted_server([fenced("def negated(n):\n    return abs(n)")]) as server:
        result = regraft.repair(repo, model=server.url)
    assert any(step.summary.startswith("got further: add negated") for step in result.steps)
    assert "return 3 - " not in result.diff


@pytest.mark.parametrize(
    ("use", "draft"),
    [
        ("Thing('A b') == 'one-two'", "def Thing(text):\n    return text"),
        ("Thing().size == 'large'", "class Thing:\n    colour = None"),
    ],
    ids=["function", "class"],
)
def test_a_wrong_draft_is_not_offered_for_letting_a_file_import(make_repo, use, draft):
    test = f"import m\nfrom m import Thing\ndef test_other():\n    assert m.__doc__\ndef test_it():\n    assert {use}\n"
    with scripted_server([fenced(draft)]) as server:
        result = regraft.repair(make_repo({"m.py": "'Doc.'\n", "test_m.py": test}), model=server.url, max_answers=2)
    assert (result.status, result.diff) == ("unrepaired", "")
    assert result.doubted.reason == "tests that use the new definition still fail"


def test_a_draft_is_offered_when_the_tests_that_still_fail_do_not_use_it(make_repo):
    test = "from m import twice\ndef test_it():\n    assert twice(2) == 4\ndef test_other():\n    assert False\n"
    with scripted_server([fenced("def twice(n):\n    return 2 * n")]) as server:
        result = regraft.repair(make_repo({"m.py": "ONE = 1\n", "test_m.py": test}), model=server.url, max_answers=2)
    assert result.status == "partial"
    assert "+def twice(n):" in result.diff


def test_a_repeated_answer_ends_its_branch(make_repo):
    with scripted_server([WRONG_BANNER]) as server:
        result = regraft.repair(make_repo(BANNER), model=server.url)
    assert (result.status, result.reason) == ("unrepaired", "The model only repeated its answers.")
    assert [each.attempts for each in result.plan if each.proposer in ("reflect", "rewrite")] == [2, 2]
    assert "the model repeated itself" in [branch.note for branch in result.plan]


def test_each_budget_stops_the_run_and_says_so(make_repo):
    repo = make_repo(BANNER)
    with scripted_server([WRONG_BANNER]) as server:
        assert regraft.repair(repo, model=server.url, max_answers=1).reason == "The budget of 1 model answers is spent."
        assert regraft.repair(repo, model=server.url, max_tokens=50).reason == "The budget of 50 tokens is spent."
    assert len(server.requests) == 1
    assert "--max-seconds" in regraft.repair(repo, model="none", max_seconds=0.001).reason


def test_a_failed_audit_sends_the_run_back_to_the_plan(make_repo):
    unsafe = RIGHT_BANNER.replace("sorted(words)", "sorted(eval(repr(words)))")
    with scripted_server([unsafe, RIGHT_BANNER]) as server:
        result = regraft.repair(make_repo(BANNER), model=server.url)
    assert result.status == "repaired"
    assert "eval" not in result.diff
    assert any(step.summary.startswith("dropped a patch, as") and step.diff for step in result.steps)


def test_a_partial_version_that_leads_nowhere_is_rolled_back(make_repo):
    test = "from shop import total\ndef test_total():\n    assert total(5, 2) == 7\n    assert total(5, 2) == 'seven'\n"
    repo = make_repo({**SHOP, "test_shop.py": test})
    before = contents(repo)
    result = regraft.repair(repo, model="none", apply=True)
    assert any(step.summary.startswith("got further") for step in result.steps)
    assert (result.status, result.diff, contents(repo)) == ("unrepaired", "", before)


def test_two_faults_in_one_test_are_mended_in_turn(make_repo):
    test = (
        "import shop, stock\ndef test_both():\n    assert shop.total(50, 12) == 62\n    assert stock.can_ship(2, 2)\n"
    )
    result = regraft.repair(
        make_repo({"shop.py": SHOP["shop.py"], "stock.py": STOCK["stock.py"], "test_it.py": test}), model="none"
    )
    assert "price + shipping" in offered(result)
    assert "have >= want" in offered(result)


def test_what_a_patch_leaves_unused_is_removed(make_repo):
    code = (
        "import json\n\n\ndef _dump(words):\n    return json.dumps(words)\n\n\n"
        "def banner(words):\n    return _dump(words)\n"
    )
    repo = make_repo({**BANNER, "banner.py": code})
    with scripted_server([RIGHT_BANNER]) as server:
        assert regraft.repair(repo, model=server.url, apply=True).status == "repaired"
    assert fenced((repo / "banner.py").read_text()) == RIGHT_BANNER


def test_a_test_that_another_test_spoils_is_left_failing_and_bends_no_code(make_repo):
    leaky = "SEEN = []\ndef test_first():\n    SEEN.append(1)\ndef test_second():\n    assert not SEEN\n"
    repo = make_repo({**SHOP, "test_leaky.py": leaky})
    result = regraft.repair(repo, model="none", apply=True)
    assert (result.status, result.mended, list(result.failures)) == ("partial", 1, ["test_leaky.py::test_second"])
    assert (repo / "shop.py").read_text() == MENDED_TOTAL


def test_a_flaky_test_never_proves_a_patch(make_repo, tmp_path):
    # It fails its first three runs, whatever the code, and then passes.
    counter = tmp_path / "count"
    counter.write_text("")
    test = f"""
        from shop import total
        def test_luck():
            with open({str(counter)!r}, "a") as runs:
                runs.write("x")
                lucky = runs.tell() > 3
            assert total(1, 1) is not None and lucky
    """
    repo = make_repo({"shop.py": MENDED_TOTAL, "test_luck.py": test})
    result = regraft.repair(repo, model="none", apply=True, policy=regraft.Policy(backend="none"))
    assert (result.status, result.diff) == ("unrepaired", "")
    assert result.excused["test_luck.py::test_luck"].kind == "unstable"


def test_a_missing_package_is_an_error_and_no_patch(make_repo):
    result = regraft.repair(make_repo({**SHOP, "shop.py": "import notthere\n" + SHOP["shop.py"]}), model="none")
    assert (result.status, result.plan) == ("error", ())
    assert "notthere" in result.reason


def test_doctests_are_mended_in_the_code_and_not_in_the_docstring(make_repo):
    code = 'def double(n):\n    """\n    >>> double(4)\n    8\n    >>> double(5)\n    10\n    """\n    return n + 2\n'
    repo = make_repo({"twice.py": code})
    result = regraft.repair(repo, model="none", pytest_args=["--doctest-modules"])
    regraft.approve(result.run, doubted=not result.diff)
    assert (repo / "twice.py").read_text() == code.replace("n + 2", "n * 2")


def test_a_name_that_only_lets_the_file_import_is_no_partial_repair(make_repo):
    test = """
        from shop import label, total
        def test_total():
            assert total(1, 2) == 3
        def test_label():
            assert label("al") == "<<Al>> (new)"
    """
    repo = make_repo({"shop.py": MENDED_TOTAL + "\n\ndef shout(name):\n    return name\n", "test_shop.py": test})
    before = contents(repo)
    assert regraft.repair(repo, model="none", apply=True).status == "unrepaired"
    assert contents(repo) == before


def test_two_blind_edits_that_fit_one_node_to_one_test_are_doubted(make_repo):
    test = "from m import f\ndef test_f():\n    assert f(5, 3)[0] == 8\n    assert f(5, 3)[1] == 15\n"
    result = regraft.repair(
        make_repo({"m.py": "def f(a, b):\n    return a - b, a + b\n", "test_m.py": test}), model="none"
    )
    assert (result.status, "+    return a + b, a * b" in result.doubted.diff) == ("unrepaired", True)


class SmallModel(ScriptedModel):
    """Never right, and never the same twice."""

    is_served = is_capable = False

    def fetch(self): ...

    def close(self): ...

    def answer(self, request):
        self.requests.append(request)
        return Reply(fenced(f"def banner(words):\n    return {len(self.requests)}"), Tokens(2000, 0, 100))


def test_a_small_model_is_asked_no_more_once_little_is_expected(make_repo, monkeypatch):
    monkeypatch.setattr("regraft.reflect.engine.resources.open_model", lambda *_: SmallModel())
    repo = make_repo(BANNER)
    brief, thorough = regraft.repair(repo), regraft.repair(repo, thorough=True)
    assert (brief.answers, thorough.answers) == (2, 4)
    assert any("--thorough" in (step.command or "") for step in next_steps(brief))
