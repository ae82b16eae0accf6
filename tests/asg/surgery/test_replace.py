import pytest

from regraft.asg.surgery import reindent, replace_node
from regraft.errors import RegraftError
from tests.asg.surgery.programs import after, graph

CODE = "class A:\n\tdef f(self):\n\t\tx = 1  # kept\n\t\treturn x\n\nB = 1; C = 2\n"


def test_only_the_lines_that_differ_are_edited():
    operation = replace_node(graph({"m.py": CODE}), "m.A.f", "def f(self):\n    x = 1  # kept\n    return -x\n")
    assert [edit.text for edit in operation.patch] == ["\t\treturn -x\n"]


def test_a_statement_that_shares_its_line():
    assert after(replace_node(graph({"m.py": CODE}), "m.C", "C = 3")) == {"m.py": CODE.replace("2", "3")}


def test_strings_keep_their_lines():
    text = 'def f():\n  return g("""\n  a\n""",\n    1)'
    assert reindent(text, "    ", "    ") == '    def f():\n        return g("""\n  a\n""",\n            1)'


@pytest.mark.parametrize("text", ["def f(self:", "    def f(self): ...\nx = 1", "def f(self):\n    return '''"])
def test_text_that_is_not_python_is_refused(text):
    with pytest.raises(RegraftError):
        replace_node(graph({"m.py": CODE}), "m.A.f", text)


def test_text_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(RegraftError, match=r"m\.py"):
        replace_node(graph({"m.py": "# coding: ascii\nX = 1\n"}), "m.X", "X = '€'")
