import pytest

from regraft.reflect.propose.structural.missing_node import missing_node
from tests.reflect.propose.structural.running import situation


@pytest.mark.parametrize(
    ("main", "parent", "signature", "lines"),
    [
        ("def f(xs):\n    return _mid(xs)\ndef g(ys):\n    _mid(ys, low=1)", "main", "def _mid(xs, low=None)", [2, 4]),
        ("import tools\ndef f(xs):\n    return tools.mid(xs, 2)", "tools", "def mid(xs, value2)", [3]),
        ("from tools import mid\ndef f(xs):\n    return mid(xs)", "tools", "def mid(xs)", [3]),
        ("def f(xs):\n    return sorted(xs, key=_size)", "main", "def _size(*args, **kwargs)", [2]),
        ("def f(xs):\n    raise EmptyError(xs)", "main", "class EmptyError(Exception)", [2]),
        (
            "class A:\n    def f(self, xs):\n        return self._mid(xs)\nclass B(A): pass\nf = B().f",
            "main.A",
            "def _mid(self, xs)",
            [3],
        ),
    ],
)
def test_says_what_to_write_and_where(make_repo, main, parent, signature, lines):
    root = make_repo({"main.py": main, "tools.py": "", "test_it.py": "import main\nmain.f([1])"})
    found = missing_node(situation(root))
    assert (found.parent, found.signature, [site.line for site in found.sites]) == (parent, signature, lines)


@pytest.mark.parametrize("body", ["math.sqrt(4)", "LIMIT", "table[0]", "1 / 0"])
def test_data_and_modules_are_not_missing_nodes(make_repo, body):
    root = make_repo({"main.py": f"def f():\n    return {body}\n", "test_it.py": "import main\nmain.f()"})
    assert missing_node(situation(root)) is None
