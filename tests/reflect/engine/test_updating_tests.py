import pytest

import regraft
from regraft.asg.source import Source
from regraft.reflect.gate.honesty.loosening import loosens
from regraft.reflect.gate.revision import Revision
from tests.repos import commit, edit

VAT = """
    PERCENT = 20


    def gross(net, places):
        if net < 0:
            raise ValueError(net)
        return round(net * (100 + PERCENT) / 100, places)


    def label():
        return f"{gross(100, 0):.0f} gross"
    """
RATE = "= 20", "= 25"
HEAD = "import unittest\n\nimport pytest\n\nimport vat\n\n\n"


@pytest.mark.parametrize(
    ("change", "test", "updates"),
    [
        (
            RATE,
            'def test():\n    assert vat.gross(10, 1) == 12.0\n    assert "120 gross" == vat.label()\n',
            {"12.0": "12.5", "120": "125"},
        ),
        (
            RATE,
            "def test():\n    want = 12.0\n    assert vat.gross(10, 1) == pytest.approx(want, abs=0.01)\n",
            {"12.0": "12.5"},
        ),
        (
            RATE,
            "@pytest.mark.parametrize('net, want', [(0, 0.0), (10, 12.0), (20, 24.0)])\n"
            "def test(net, want):\n    assert vat.gross(net, 1) == want\n",
            {"12.0": "12.5", "24.0": "25.0"},
        ),
        (
            RATE,
            "class Test(unittest.TestCase):\n    def test(self):\n        self.assertEqual(vat.gross(10, 1), 12.0)\n",
            {"12.0": "12.5"},
        ),
        (
            ("ValueError", "KeyError"),
            "def test():\n    with pytest.raises(ValueError):\n        vat.gross(-1, 0)\n",
            {"ValueError": "KeyError"},
        ),
        (("label", "caption"), "def test():\n    assert vat.label() == '120 gross'\n", {"label": "caption"}),
        (("places", "digits"), "def test():\n    assert vat.gross(10, places=1) == 12\n", {"places": "digits"}),
        (("(net, places)", "(places, net)"), "def test():\n    assert vat.gross(10, 1) == 12\n", {"10, 1": "1, 10"}),
    ],
    ids=["values", "approx", "rows", "unittest", "error", "name", "keyword", "order"],
)
def test_the_tests_follow_the_code(make_repo, change, test, updates):
    repo = make_repo({"vat.py": VAT, "test_vat.py": HEAD + test})
    commit(repo)
    edit(repo, "vat.py", *change)
    code = (repo / "vat.py").read_text()
    assert regraft.repair(repo, model="none", update_tests=True, apply=True).status == "repaired"
    for old, new in updates.items():
        test = test.replace(old, new)
    assert ((repo / "test_vat.py").read_text(), (repo / "vat.py").read_text()) == (HEAD + test, code)


def test_a_test_that_failed_before_the_change_is_left_alone(make_repo):
    tests = (
        "def test_new():\n    assert vat.gross(10, 1) == 12\n\n\ndef test_old_bug():\n    assert vat.label() == 'x'\n"
    )
    repo = make_repo({"vat.py": VAT, "test_vat.py": HEAD + tests})
    commit(repo)
    edit(repo, "vat.py", *RATE)
    result = regraft.repair(repo, model="none", update_tests=True)
    assert (result.status, list(result.failures)) == ("partial", ["test_vat.py::test_old_bug"])


def test_a_crash_is_nothing_to_expect(make_repo):
    test = "def test():\n    with pytest.raises(ValueError):\n        vat.gross(None, 0)\n"
    result = regraft.repair(make_repo({"vat.py": VAT, "test_vat.py": HEAD + test}), model="none", update_tests=True)
    assert (result.status, result.doubted) == ("unrepaired", None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    assert f(2) == 4\n", ""),
        ("== 4", ">= 4"),
        ("== 4", "== f(2)"),
        ("== 4", "== 4 or True"),
        ("abs=0.1", "abs=10"),
        ("[1, 2]", "[1]"),
        ("def test_f", "def no_test_f"),
        ("def test_f", "@pytest.mark.skip\ndef test_f"),
        ("g(x)", "pytest.skip()"),
    ],
)
def test_a_looser_test_is_refused(old, new):
    test = "@pytest.mark.parametrize('x', [1, 2])\ndef test_f(x):\n    g(x)\n"
    test += "    assert f(2) == 4\n    assert f(x) == approx(1, abs=0.1)\n"
    assert loosens(Revision(Source("t.py", test.encode()), Source("t.py", test.replace(old, new).encode())))
