import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regraft.asg.source import Source
from regraft.reflect.causes.history.bisecting import any_passing, fewest, newest_passing
from regraft.reflect.causes.history.pieces import carried, pieces_between, undone
from regraft.reflect.causes.history.renames import stated_renames, under_new_names

STATEMENTS = st.sampled_from(
    [
        "x = 1",
        "x = f(x,\n      2)",
        "# why\ny = x + 1",
        "if x:\n    y = 2",
        "if x:\n    y = 2\nelse:\n    x = 1",
        "for x in y:\n    if x:\n        g(x)",
        "\nreturn x  # done",
        "s = '''a\nb'''",
    ]
)
FUNCTIONS = st.dictionaries(st.sampled_from("abcd"), st.lists(STATEMENTS, min_size=1, max_size=4), min_size=1)


def module(functions):
    bodies = {
        name: "\n".join(body).replace("\n", "\n    ").replace("\n    b", "\nb") for name, body in functions.items()
    }
    return source("\n\n".join(f"def {name}(x):\n    {body}\n" for name, body in bodies.items()))


def source(text, path="m.py"):
    return Source(path, text.encode())


@given(FUNCTIONS, FUNCTIONS, st.sampled_from([b"\n", b"\r\n"]), st.booleans())
def test_taking_every_piece_back_gives_the_old_code(before, after, newline, ends_open):
    old, data = module(before), module(after).data
    new = Source("m.py", (data.rstrip() if ends_open else data).replace(b"\n", newline))
    assert ast.dump(ast.parse(undone(new, pieces_between(old, new)).code)) == ast.dump(ast.parse(old.code))


def test_layout_quotes_and_comments_are_no_change():
    assert not pieces_between(source("x = f('a', 1)\n"), source('# new\nx = f(\n    "a",\n    1,\n)  # too\n'))


def test_a_piece_follows_its_lines_until_they_change():
    then = source("def f():\n    a()\n    c()\n")
    (piece,) = pieces_between(source("def f():\n    a()\n    b()\n    c()\n"), then)
    now = source("import os\n\n\ndef g():\n    a()\n    c()\n")
    assert undone(now, [carried(piece, then, now)]).code.endswith(b"    a()\n    b()\n    c()\n")
    assert carried(piece, then, source("def f():\n    d()\n")) is None


def test_old_code_is_read_under_the_new_names():
    old = source("class A:\n    def size(self, n):\n        return n + len(f'{n}')\n\n\nA().size(n=1), dict(n=1)\n")
    new = source("class A:\n    def size(self, count):\n        return count\n\n\nA().size(count=1), dict(n=1)\n")
    renamed = under_new_names(old, stated_renames([(old, new)])).code
    assert b"return count + len(f'{count}')" in renamed
    assert b"size(count=1), dict(n=1)" in renamed


def test_calling_another_function_is_no_rename():
    old = source("def a(): ...\ndef b(): ...\nx = a()\n")
    assert not stated_renames([(old, source("def a(): ...\ndef b(): ...\nx = b()\n"))])


@given(st.integers(2, 500), st.data())
def test_the_last_passing_version_is_found_in_few_runs(count, data):
    broken = data.draw(st.integers(1, count - 1))
    written = data.draw(st.integers(broken + 1, count))
    asked = set()

    def verdict(age):
        asked.add(age)
        return "fails" if age < broken else "passes" if age < written else "unlike"

    assert newest_passing(any_passing(count, verdict), verdict) == broken
    assert len(asked) <= 28


@pytest.mark.parametrize("verdict", ["fails", "unlike"])
def test_no_version_may_pass(verdict):
    assert any_passing(300, lambda age: verdict) is None


@given(st.sets(st.integers(0, 19), min_size=1, max_size=4))
def test_only_the_needed_parts_are_kept(needed):
    def first_enough(choices):
        return next((index for index, choice in enumerate(choices) if needed <= set(choice)), None)

    assert fewest(range(20), first_enough) == sorted(needed)
