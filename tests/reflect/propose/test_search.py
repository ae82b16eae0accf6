import pytest

import regraft
from tests.repos import offered

CASES = {
    "operator": ("def f(a, b):\n    return a - b\n", "assert f(5, 3) == 8 and f(9, 1) == 10", "a + b"),
    "bound": ("def f(n):\n    return sum(range(n))\n", "assert f(3) == 6 and f(5) == 15", "range(n + 1)"),
    "one too many": ("def f(v):\n    return 1 + len(v)\n", "assert f('ab') == 2 and f('') == 0", "return len(v)"),
    "argument order": ("def f(a, b):\n    return divmod(b, a)\n", "assert f(7, 2) == (3, 1)", "divmod(a, b)"),
    "call too many": ("def f(v):\n    return abs(v) * 2\n", "assert f(-3) == -6 and f(4) == 8", "return v * 2"),
    "condition too many": (
        "def f(a, b):\n    return 'x' if a and b else 'y'\n",
        "assert f(1, 0) == f(1, 1) == 'x' and f(0, 1) == 'y'",
        "'x' if a else",
    ),
    "result dropped": ("def f(s):\n    s.strip()\n    return s * 2\n", "assert f(' ab ') == 'abab'", "s = s.strip()"),
    "result not passed on": (
        "def f(g):\n    g('ab')\n    return [None]\n",
        "assert f(len)[0] == 2 and f(str.upper) == ['AB']",
        "return [result]",
    ),
    "keyword that clashes": (
        "def f(name, **more):\n    return name, more\n",
        "assert f('a', name='b') == ('a', {'name': 'b'})",
        "def f(name, /, **more)",
    ),
    "default that overwrites": (
        "def f(size, big):\n    if big:\n        size = 90\n    return size\n",
        "assert (f(None, True), f(None, False), f(0, True), f(7, True)) == (90, None, 0, 7)",
        "if big and size is None:",
    ),
    "None guard": (
        "def f(s):\n    return s.upper()\n",
        "assert f('a') == 'A'\n    assert f(None) is None",
        "if s is None:",
    ),
    "empty guard": (
        "def f(v):\n    return sum(v) / len(v)\n",
        "assert f([2]) == 2\n    assert f([]) == 0",
        "if not v:",
    ),
    "missing check": (
        "def f(size):\n    return [0] * size\n",
        "assert f(0) == []\n    with pytest.raises(ValueError):\n        f(-2)",
        "if size < 0:",
    ),
    "wider except": (
        "def f(s):\n    try:\n        return int(s)\n    except ValueError:\n        return -1\n",
        "assert f([2]) == -1",
        "except (ValueError, TypeError):",
    ),
    "error class": (
        "def f(s):\n    raise KeyError(s)\n",
        "with pytest.raises(TypeError):\n        f(1)",
        "raise TypeError(s)",
    ),
    "unused parameter": ("def f(w, h):\n    return w * w\n", "assert f(2, 5) == 10 and f(3, 4) == 12", "h"),
    "keyword not passed on": (
        "def g(s, fill=' '):\n    return s.rjust(3, fill)\ndef f(s, fill):\n    return g(s)\n",
        "assert g('a') == '  a'\n    assert f('a', '0') == '00a' and f('b', '.') == '..b'",
        "g(s, fill=fill)",
    ),
    "object not passed on": (
        "class Env:\n    depth = 3\ndef g(parent: 'Env | None' = None):\n    return parent.depth if parent else 0\n"
        "def f(env):\n    return g()\n",
        "assert g() == 0\n    assert f(Env()) == 3",
        "g(parent=env)",
    ),
    "wider type check": (
        "def f(v):\n    if not isinstance(v, list):\n        raise TypeError(v)\n    return len(v)\n",
        "with pytest.raises(TypeError):\n        f('a')\n    assert f([1]) == 1\n    assert f((1, 2)) == 2",
        "isinstance(v, (list, tuple))",
    ),
    "named constant": (
        "HOUR = 66\ndef f(h):\n    return h * HOUR\n",
        "assert f(2) == 120 and f(3) == 180",
        "HOUR = 60",
    ),
    "string": ("def f(n):\n    return 'Helo, ' + n\n", "assert f('Al') == 'Hello, Al'", "'Hello, '"),
    "f prefix": ("def f(n):\n    return 'Hi {n}'\n", "assert f('Al') == 'Hi Al' and f('B') == 'Hi B'", "f'Hi {n}'"),
    "f prefix on every piece": (
        "def f(n):\n    return 'Hi {n}. ' 'Bye {n}.'\n",
        "assert f('Al').startswith('Hi Al')",
        "f'Hi {n}. ' f'Bye {n}.'",
    ),
    "alignment": ("def f(s):\n    return '{:<5}|'.format(s)\n", "assert f('a') == '    a|'", "'{:>5}|'"),
    "precision": ("def f(x):\n    return f'é{x:06.1f}'\n", "assert f(1.25) == 'é001.25'", "{x:06.2f}"),
    "a difference deep in a long text": (
        "def f(s):\n    return s + '<b>Helo</b>' + s\n",
        "s = 'x' * 500\n    assert f(s) == s + '<b>Hello</b>' + s",
        "'<b>Hello</b>'",
    ),
    "missing return": ("def f(v):\n    sorted(v)\n", "assert f([2, 1]) == [1, 2]", "return sorted(v)"),
    "sibling method": ("def f(s):\n    return s.lstrip()\n", "assert f(' a ') == 'a'", "s.strip()"),
}


@pytest.mark.parametrize(("code", "test", "fix"), CASES.values(), ids=CASES)
def test_search_finds_the_natural_fix(make_repo, code, test, fix):
    repo = make_repo({"m.py": code, "test_m.py": f"import pytest\nfrom m import *\ndef test_f():\n    {test}\n"})
    result = regraft.repair(repo, model="none")
    assert fix in "\n".join(line for line in offered(result).splitlines() if line.startswith(("+ ", "+H", "+def")))


def test_a_deletion_is_shown_and_never_applied_unasked(make_repo):
    code = "def f(v):\n    v.reverse()\n    return v\n"
    repo = make_repo(
        {"m.py": code, "test_m.py": "from m import f\ndef test_f():\n    assert f([2, 1, 3]) == [2, 1, 3]\n"}
    )
    result = regraft.repair(repo, model="none", apply=True)
    assert (result.status, result.applied, "takes code away" in result.doubted.reason) == ("unrepaired", False, True)
    assert (repo / "m.py").read_text() == code


def test_a_loosened_assertion_is_doubted(make_repo):
    code = "def f(a, b):\n    assert a > 0 and b > 0\n    return a + b\n"
    repo = make_repo({"m.py": code, "test_m.py": "from m import f\ndef test_f():\n    assert f(2, -5) == -3\n"})
    result = regraft.repair(repo, model="none")
    assert (result.status, "-    assert a > 0 and b > 0" in result.doubted.diff) == ("unrepaired", True)


def test_an_edit_that_nothing_calls_for_is_doubted(make_repo):
    test = "from m import f\ndef test_f():\n    assert f(9) == 'xa'\n"
    result = regraft.repair(
        make_repo({"m.py": "def f(n):\n    return 'x' + format(n, 'x')\n", "test_m.py": test}), model="none"
    )
    assert (result.status, "format(n + 1" in result.doubted.diff) == ("unrepaired", True)


def test_an_unrelated_name_is_tried_too(make_repo):
    code = "def f(first, last):\n    whole = first + last\n    return len(whole), first\n"
    rows = (f"def test_{n}():\n    assert f('a{n}', 'b{n}') == (4, 'b{n}')\n" for n in range(3))
    result = regraft.repair(make_repo({"m.py": code, "test_m.py": "from m import f\n" + "".join(rows)}), model="none")
    assert "+    return len(whole), last" in offered(result)


def test_a_flag_is_never_compared_with_none(make_repo):
    code = "def f(v, strict):\n    if strict:\n        v = v.strip('x').title()\n    return v\n"
    test = "from m import f\ndef test_f():\n    assert f('xa', False) == 'A' == f('xa', True)\n"
    assert regraft.repair(make_repo({"m.py": code, "test_m.py": test}), model="none").status == "unrepaired"


DUE = "def due(n):\n    return n {} 3\n\ndef ready(jobs):\n    return [n for n in jobs if {}due(n)]\n"
TEST_READY = "from m import *\ndef test_ready():\n    assert ready([1, 3, 5]) == [3, 5]\n"


def test_a_flip_that_may_belong_in_the_caller_or_the_callee_is_doubted(make_repo):
    result = regraft.repair(make_repo({"m.py": DUE.format("<", ""), "test_m.py": TEST_READY}), model="none")
    assert result.status == "unrepaired"
    assert result.question.call.startswith(("due(", "ready("))


def test_a_new_test_of_a_result_that_was_kept_in_a_variable_is_doubted(make_repo):
    code = "def name(env):\n    return env.get('NAME')\ndef f(env):\n    found = name(env)\n"
    code += "    if found is None:\n        return 'nobody'\n    return found\n"
    test = "from m import f\ndef test_f():\n    assert f({'NAME': ''}) == 'nobody'\n"
    result = regraft.repair(make_repo({"m.py": code, "test_m.py": test}), model="none")
    assert result.status == "unrepaired"
    assert any("if not found:" in choice.diff for choice in result.question.choices)


def test_a_callee_that_a_passing_test_vouches_for_leaves_the_caller_at_fault(make_repo):
    tests = TEST_READY + "def test_due():\n    assert due(3) and not due(2)\n"
    repo = make_repo({"m.py": DUE.format(">=", "not "), "test_m.py": tests})
    result = regraft.repair(repo, model="none")
    assert result.question is None
    regraft.approve(result.run, doubted=not result.diff)
    assert (repo / "m.py").read_text() == DUE.format(">=", "")
