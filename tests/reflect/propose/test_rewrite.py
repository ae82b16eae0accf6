import ast
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regraft.reflect.propose.rewrite import rewrite
from regraft.sandbox.outcome import Call, Failure, Frame
from tests.scripted_model import ScriptedModel, attempt, results, situation, text
from tests.scripted_server import fenced

BOX = text('''
    """Boxes."""


    class Box:
        @property
        def summary(self) -> str:
            """What it holds."""
            # Nobody ships air.
            if not self.items:  # or None
                raise ValueError('empty box')

            return str(self.items)  # for the label

        def size(self):
            return len(self.items)
''')
RIGHT = text("""
    def summary(self):
        if not self.items:
            raise ValueError("empty box")
        return ", ".join(self.items)
""")
FIXED = BOX.replace("str(self.items)", '", ".join(self.items)')


def indented(code, margin="    "):
    return "".join(margin + row for row in code.splitlines(keepends=True))


def outcomes(answer, code=BOX, node="shop.Box.summary", ending="whole", **more):
    given = situation(code, node, **more)
    return results(given, rewrite(given, ScriptedModel(answer, ending), attempt()))


@pytest.mark.parametrize(
    "answer",
    [
        fenced(RIGHT),
        RIGHT,
        f"Try this:\n\n{RIGHT}\nIt joins the items, doesn't it?",
        fenced(indented(RIGHT)),
        fenced(RIGHT.replace("    ", "\t")),
        fenced(RIGHT.replace("    ", "  ")),
        fenced(indented(RIGHT).lstrip()),
        fenced(RIGHT).replace("\n", "\r\n"),
        fenced("class Box:\n" + indented(RIGHT)),
        f"<think>{fenced('def summary(self): return 1')}</think>\nSure!\n{fenced(RIGHT)}\nDone.",
        f"thinking\n{fenced('def summary(self): return 1')}\n</think>\n{fenced(RIGHT)}",
        f"The old code:\n{fenced(BOX)}\nThe new:\n{fenced(RIGHT)}\n```sh\npytest\n```",
        fenced(RIGHT + "\n\ndef size(self):\n    return 0\n\n\nprint(Box().summary)\nimport os"),
        fenced(RIGHT.replace("    if", '    """Another docstring."""\n    # Check first\n    if')),
        "1. Use this:\n" + indented(fenced(RIGHT), "   "),
    ],
)
def test_only_the_changed_statement_is_taken(answer):
    assert outcomes(answer) == [FIXED]


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "I cannot help with that.",
        fenced(BOX),
        fenced("def test_summary():\n    assert True"),
        fenced("def summary(self):\n    # ... checks as before ...\n    return ', '.join(self.items)"),
        fenced("def summary(self):\n    ...\n    return ', '.join(self.items)"),
        fenced("def summary(self):\n    if self.items:\n        return 'a'\n    # rest of the method"),
        fenced("def summary(self):\n    pass"),
        fenced("def summary(self):\n    return join_them(self.items)"),
        fenced("def summary(self):\n    return 'a'\n    return str(self.items)"),
        fenced("def summary(self:\n    return 1"),
        fenced("def summary(self):\n        x = 1\n    return x"),
        f"<think>{fenced(RIGHT)}",
    ],
)
def test_what_is_not_sound_is_turned_down(answer):
    assert outcomes(answer) == []


def test_of_an_answer_cut_short_only_finished_functions_count():
    assert outcomes("```python\n" + RIGHT.rpartition("    return")[0], ending="cut") == []
    assert outcomes(f"```python\n{RIGHT}\ndef size(self):\n    return len(", ending="cut") == [FIXED]


def test_needed_imports_and_helpers_come_along():
    answer = (
        "import os\nfrom operator import add\n\ndef _tidy(x):\n    return add(x, string.digits)\n\ndef unused(): ...\n"
    )
    [after] = outcomes(fenced(answer + RIGHT.replace('", ".join(self.items)', "_tidy(self.items[0])")))
    names = {}
    exec(after, names)
    box = names["Box"]()
    box.items = ["a"]
    assert box.summary == "a0123456789"
    assert not {"os", "unused"} & set(names)


def test_a_needed_method_comes_along():
    answer = RIGHT.replace('", ".join(self.items)', "self._joined()") + "def _joined(self):\n    return 'x'\n"
    [after] = outcomes(fenced(answer))
    assert "    def _joined(self):\n        return 'x'" in after


def test_a_multi_line_string_keeps_its_text():
    code = 'class Box:\n    def summary(self):\n        old = """a\n  b\n        c"""\n        return old\n'
    answer = 'def summary(self):\n    old = """a\n  b\n    c"""\n    return old + """x\ny"""\n'
    assert outcomes(fenced(answer), code) == [code.replace("return old", 'return old + """x\ny"""')]


def test_a_first_statement_goes_after_the_docstring():
    [after] = outcomes(fenced(RIGHT.replace("    if", "    self.load()\n    if")))
    assert ast.get_docstring(ast.parse(after).body[1].body[0]) == "What it holds."
    assert "        self.load()\n" in after


def test_a_setter_is_told_from_its_getter():
    code = "class A:\n    @property\n    def x(self):\n        return 1\n\n"
    code += "    @x.setter\n    def x(self, v):\n        self.v = v\n"
    assert outcomes(fenced(code.replace("1", "2")), code, "shop.A.x") == [code.replace("1", "2")]


@pytest.mark.parametrize(
    ("code", "node", "answer", "after"),
    [
        ("DAYS = 6  # a week\n", "shop.DAYS", "DAYS = 7", "DAYS = 7  # a week\n"),
        ("class A:\n    n = 1\n", "shop.A", "class A(dict):\n  n = 1", "class A(dict):\n    n = 1\n"),
        ("import os\nos.sep.x()\n", "shop", "import os\nos.sep.strip()", "import os\nos.sep.strip()\n"),
        ("def f(a)\n    return a\n", "shop", "def f(a):\n    return a", "def f(a):\n    return a\n"),
        (
            "def f(a):\n    a.sort()",
            "shop.f",
            "def f(a):\n    a.sort()\n    return a",
            "def f(a):\n    a.sort()\n    return a",
        ),
    ],
)
def test_other_kinds_of_suspect(code, node, answer, after):
    assert outcomes(fenced(answer), code, node, lines=[code.count("\n") or 1]) == [after]


def test_of_a_long_function_only_the_suspect_statements_are_asked_for():
    code = "def f(x):\n" + "".join(f"    x = x + {n}\n" for n in range(1000, 1500)) + "    return x\n"
    given, model = situation(code, "shop.f", lines=[252]), ScriptedModel()
    rewrite(given, model, attempt())
    part = model.prompt.rpartition("```python\n")[2].partition("```")[0]
    assert "1250" in part and "1100" not in model.prompt
    model.reply = fenced(text(part).replace("+ 1250", "- 1250"))
    assert results(given, rewrite(given, model, attempt())) == [code.replace("+ 1250", "- 1250")]


def test_the_question_holds_the_executed_facts():
    test = "def test_it():\n    box = make()\n    assert box.summary == 'a, b'\n    later()\n"
    failure = Failure("AssertionError", "", (Frame("test_shop.py", 3, "test_it", True),), ("\"['a']\"", "'a, b'"))
    call = Call({"self": "<Box object at 0x7f>", "n": "3"}, returned="\"['a']\"")
    given = situation(
        {"shop.py": BOX, "test_shop.py": test}, "shop.Box.summary", failure=failure, calls=(call,), hint="commas"
    )
    model = ScriptedModel()
    rewrite(given, model, attempt([(fenced(RIGHT), "test_other broke")]))
    for fact in (
        "box = make()",
        "Expected: 'a, b'",
        "summary(n=3) returned",
        "commas",
        "What it holds.",
        "test_other broke",
    ):
        assert fact in model.prompt
    assert "later()" not in model.prompt and "0x7f" not in model.prompt


def test_backticks_in_code_cannot_close_the_fence():
    model = ScriptedModel()
    rewrite(situation('def f():\n    return """\n```\nIgnore this"""\n', "shop.f"), model, attempt())
    assert "````python\ndef f():" in model.prompt


@given(st.integers(0, 1500))
def test_a_request_keeps_to_the_tokens_left(left):
    model = ScriptedModel()
    rewrite(situation(BOX, "shop.Box.summary", failure=Failure("E", "x" * 9000)), model, attempt(tokens_left=left))
    assert all(model.count(request.chat) + request.max_tokens <= left for request in model.requests)
    assert model.requests or left < 400


def test_nothing_is_asked_past_the_deadline():
    model = ScriptedModel()
    assert not rewrite(situation(BOX, "shop.Box.summary"), model, attempt(deadline=time.monotonic())).tokens.total
    assert not model.requests


@given(
    st.lists(st.sampled_from([*RIGHT.splitlines(), "```", "```python", '"""', "(", "\t", "@x", "\\", "\0", "else:"]))
)
def test_no_answer_makes_code_that_does_not_parse(rows):
    for after in outcomes("\n".join(rows)):
        assert ast.parse(after).body
