import pytest

from regraft.reflect.propose.structural import candidates
from tests.reflect.propose.structural.running import repair, situation


@pytest.mark.parametrize(
    ("broken", "stale", "right"),
    [
        ("def f(items):\n    total = sum(items)\n    return result\n", "result", "total"),
        ("def f(numbers):\n    return sum(items) + 0 * len(items)\n", "items", "numbers"),
        ("def f(items):\n    return sum(each for n in items)\n", "each", "n"),
        ("def f(items):\n    n = 0\n    for i in items:\n        acc += i\n    return n\n", "acc", "n"),
        ("def f(items):\n    return summ(items)\n", "summ", "sum"),
    ],
)
def test_rewires_a_local(make_repo, broken, stale, right):
    root = make_repo({"main.py": broken, "test_it.py": "from main import f\nassert f([1, 2]) == 3"})
    assert repair(root) == {"main.py": broken.replace(stale, right)}


def test_adds_a_forgotten_self(make_repo):
    main = "class A:\n    def __init__(self):\n        self.size = 3\n\n    def f(self):\n        return size\n"
    root = make_repo({"main.py": main, "test_it.py": "from main import A\nassert A().f() == 3"})
    assert repair(root) == {"main.py": main.replace("return size", "return self.size")}


def test_leaves_a_variable_that_is_only_unset_on_one_path(make_repo):
    main = "def f(flag, other):\n    if flag:\n        value = 1\n    return value\n"
    assert candidates(situation(make_repo({"main.py": main, "test_it.py": "import main\nmain.f(0, 2)"}))) == []
