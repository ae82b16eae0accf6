import pytest

from regraft.reflect.propose.structural import candidates
from tests.reflect.propose.structural.running import repair, situation

PAD = "def pad(text, width=0, filler=' '):\n    return text.rjust(width, filler)\n"
CHECK = "import main\nassert main.f() == '007'"


def test_rewires_every_call_and_no_other_keyword(make_repo):
    main = """\
from functools import partial
from fmt import pad


def f():
    return pad('7', width=3, zero='0')


def untested(other):
    return pad('1', 2, zero='.'), partial(pad, zero='.'), dict(zero = 1), other.trim(zero = 2)
"""
    root = make_repo({"fmt.py": PAD, "main.py": main, "test_it.py": CHECK})
    assert repair(root) == {"main.py": main.replace("zero=", "filler=")}


@pytest.mark.parametrize(
    ("definition", "call"),
    [
        ("class P:\n    def __init__(self, a, code):\n        self.v = code", "P(1, old='007').v"),
        ("class B:\n    def __init__(self, code):\n        self.v = code\nclass P(B): pass", "P(old='007').v"),
        (
            "import dataclasses\n@dataclasses.dataclass\nclass P:\n    a: int\n    code: str = ''",
            "P(1, old='007').code",
        ),
        ("import typing\nclass P(typing.NamedTuple):\n    a: int\n    code: str = ''", "P(1, old='007').code"),
        ("class P:\n    def m(self, code=''):\n        return code\nALL = {1: P}", "eval('P()').m(old='007')"),
        ("def g(code=''):\n    return code\ndef h(**options):\n    return g(**options)", "h(old='007')"),
    ],
)
def test_finds_the_callee(make_repo, definition, call):
    main = f"{definition}\n\n\ndef f():\n    return {call}\n"
    assert repair(make_repo({"main.py": main, "test_it.py": CHECK})) == {"main.py": main.replace("old=", "code=")}


def test_renames_back_a_parameter_that_tests_pass(make_repo):
    code = PAD + "\n\nDOTS = pad('', 3, filler='.')\n"
    root = make_repo({"fmt.py": code, "test_it.py": "from fmt import pad\nassert pad('7', 3, fill='0') == '007'"})
    assert repair(root) == {"fmt.py": code.replace("filler", "fill")}


def test_mends_a_def_line_that_was_left_behind(make_repo):
    whole = PAD + "\n\ndef f():\n    return pad('7', 3, filler='0')\n"
    root = make_repo({"main.py": whole.replace("filler=' '", "fill=' '"), "test_it.py": CHECK})
    assert repair(root) == {"main.py": whole}


def test_dropping_the_argument_is_the_last_resort(make_repo):
    main = "def g(a):\n    return a\n\n\ndef f():\n    return g('007', strict=True)\n"
    (only,) = candidates(situation(make_repo({"main.py": main, "test_it.py": CHECK})))
    assert (only.summary.startswith("stop passing strict"), only.support) == (True, 0.1)
