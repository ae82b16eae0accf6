"""Each kind of fault, in a tiny repo whose tests really run."""

import pytest


def check(imports, *body):
    return f"{imports}\n\n\ndef test_it():\n" + "".join(f"    {line}\n" for line in body)


def first(suspects):
    return next(iter(suspects.values()))


def test_the_line_that_only_failures_run_leads_and_the_rest_follow(suspects_of):
    source = '''
        def clean(n):
            return int(n)


        def size(n):
            """Says how big."""
            n = clean(n)
            if n < 0:
                return n
            # Small ones count as nothing.
            elif n < 3:
                return 0
            else:
                return n
    '''
    tests = check("from m import size", "assert size(-2) == 2") + "def test_big():\n    assert size(5) == 5\n"
    suspects = suspects_of({"m.py": source, "test_m.py": tests})
    assert list(suspects) == ["m.size", "m.clean"]
    assert first(suspects).lines == (9, 7, 8, 11, 12, 14, 5)
    assert first(suspects).why.startswith("Line 9 is run by the failing test and no passing test")


def test_the_raising_line_leads(suspects_of):
    source = (
        "def a(x):\n    y = b(x)\n    return c(y)\n\ndef b(x):\n    return x\n\ndef c(x):\n    y = 1\n    return x[y]\n"
    )
    suspects = suspects_of({"m.py": source, "test_m.py": check("import m", "assert m.a([1])")})
    assert (first(suspects).node, first(suspects).lines[0]) == ("m.c", 10)
    assert "raises IndexError" in first(suspects).why


def test_an_error_that_was_wrapped_counts(suspects_of):
    source = """
        def a(x):
            try:
                return b(x) + c(x)
            except KeyError as error:
                raise RuntimeError("no") from error
        def b(x):
            return 1
        def c(x):
            return {}[x]
    """
    suspects = suspects_of({"m.py": source, "test_m.py": check("import m", "assert m.a(1)")})
    assert suspects["m.c"].score > 2 * suspects["m.b"].score
    assert "raises KeyError" in suspects["m.c"].why


def test_what_the_failing_assertion_calls_leads_what_set_it_up(suspects_of):
    source = "def a():\n    return 1\n\ndef b(x):\n    return x\n"
    suspects = suspects_of({"m.py": source, "test_m.py": check("import m", "x = m.a()", "assert m.b(x) == 2")})
    assert list(suspects) == ["m.b", "m.a"]


@pytest.mark.parametrize(("early", "late"), ["ab", "ba"])
def test_what_an_earlier_assertion_got_past_is_less_suspect(suspects_of, early, late):
    source = "def a():\n    return 1\n\ndef b():\n    return 1\n\ndef call(name):\n    return globals()[name]()\n"
    test = check("import m", f"assert m.call('{early}') == 1", f"assert m.call('{late}') == 2")
    suspects = suspects_of({"m.py": source, "test_m.py": test})
    assert suspects[f"m.{late}"].score > suspects[f"m.{early}"].score
    assert "the failing statement reaches it" in suspects[f"m.{late}"].why


@pytest.mark.parametrize(("early", "late"), ["ab", "ba"])
def test_in_one_statement_what_ran_last_is_more_suspect(suspects_of, early, late):
    source = "def a():\n    return 1\n\ndef b():\n    return 1\n"
    test = check("import m", f"assert [getattr(m, name)() for name in '{early}{late}'] == [1, 2]")
    assert list(suspects_of({"m.py": source, "test_m.py": test})) == [f"m.{late}", f"m.{early}"]


def test_a_line_that_raises_by_accident_is_more_suspect_than_a_raise(suspects_of):
    source = "def a(x):\n    return b(x + 1)\n\ndef b(x):\n    {}\n"
    meant, unmeant = (
        suspects_of({"m.py": source.format(line), "test_m.py": check("import m", "m.a(1)")})["m.a"].score
        for line in ("raise KeyError(x)", "return {}[x]")
    )
    assert meant > 3 * unmeant


def test_a_function_with_many_callers_is_less_suspect(suspects_of):
    source = "def a():\n    return 1\n\ndef b():\n    return 1\n\ndef c():\n    return a() + b()\n"
    source += "".join(f"\ndef user_{n}():\n    return a()\n" for n in range(3))
    suspects = suspects_of({"m.py": source, "test_m.py": check("import m", "assert m.c() == 3")})
    assert suspects["m.b"].score > suspects["m.a"].score


def test_what_only_the_failure_runs_keeps_a_share_whatever_else_is_said(suspects_of):
    source = "def f():\n    return 0\n\ndef pick_width(row, how):\n    return row[how()] + row[how() - 1] * len(row)\n"
    tests = "import m\n\ndef test_pick_width():\n    n = m.f()\n    assert m.pick_width([1, 2], lambda: n) == 2\n"
    tests += "\ndef test_other():\n    assert m.pick_width([1], int)\n"
    suspects = suspects_of({"m.py": source, "test_m.py": tests})
    assert list(suspects) == ["m.pick_width", "m.f"]
    assert suspects["m.f"].score > 0.09


def test_the_name_of_the_test_breaks_a_tie(suspects_of):
    source = (
        "def show(x):\n    return indent(quote(x))\n\ndef indent(x):\n    return x\n\ndef quote(x):\n    return x\n"
    )
    tests = "from m import show\n\ndef test_quotes():\n    assert show('a') == '> a'\n"
    suspects = suspects_of({"m.py": source, "test_m.py": tests})
    assert suspects["m.quote"].score > suspects["m.indent"].score


def test_a_constant_and_what_it_is_made_from(suspects_of):
    source = "DAY = 23\nWEEK = 7 * DAY\nOTHER = 1\n\ndef hours(weeks):\n    return weeks * WEEK\n"
    suspects = suspects_of({"m.py": source, "test_m.py": check("import m", "assert m.hours(1) == 168")})
    assert list(suspects) == ["m.hours", "m.WEEK", "m.DAY"]
    assert suspects["m.DAY"].lines == (1,)


def test_a_table_is_more_suspect_than_a_single_value(suspects_of):
    source = f"FIRST = 1\nDAYS = {[31] * 24}\n\ndef f(n):\n    return DAYS[n - FIRST]\n"
    suspects = suspects_of({"m.py": source, "test_m.py": check("import m", "assert m.f(6) == 30")})
    assert suspects["m.DAYS"].score > 1.5 * suspects["m.FIRST"].score


def test_a_constant_that_only_the_test_reads(suspects_of):
    files = {"m.py": "class Box:\n    SIDES = 5\n", "test_m.py": check("from m import Box", "assert Box.SIDES == 6")}
    assert "m.Box.SIDES" in list(suspects_of(files))[:2]


def test_a_class_attribute_that_is_read_out_of_the_graphs_sight(suspects_of):
    source = """
        class Gone:
            reason: str
            code = 411

        class Late:
            code = 408

        def status(error, field="code"):
            return getattr(error, field)
    """
    suspects = suspects_of({"m.py": source, "test_m.py": check("import m", "assert m.status(m.Gone()) == 410")})
    assert set(suspects) == {"m.status", "m.Gone.code"}
    assert suspects["m.Gone.code"].why == "Its class is used in the failing test."


def test_passing_tests_of_a_class_vouch_for_its_unread_attributes(suspects_of):
    source = "class A:\n    size = 1\nclass B:\n    size = 1\ndef f(x, name='size'):\n    return getattr(x, name)\n"
    tests = "import m\ndef test_x():\n    assert m.f(m.A) == 1\ndef test_y():\n    assert m.f(m.A) < m.f(m.B)\n"
    suspects = suspects_of({"m.py": source, "test_m.py": tests})
    assert suspects["m.B.size"].score > 1.5 * suspects["m.A.size"].score


def test_a_function_that_runs_only_on_import(suspects_of):
    source = "def build():\n    return [1, 3]\n\nTABLE = build()\n\ndef at(i):\n    return TABLE[i]\n"
    assert "m.build" in suspects_of({"m.py": source, "test_m.py": check("import m", "assert m.at(1) == 2")})


def test_a_call_that_never_enters_its_function(suspects_of):
    source = "def pad(s, filler):\n    return s\n\ndef code(n):\n    return pad(n, fill='0')\n"
    suspects = suspects_of({"m.py": source, "test_m.py": check("import m", "assert m.code(7)")})
    assert list(suspects) == ["m.code", "m.pad"]
    assert suspects["m.pad"].lines == (1, 2)


def test_a_call_from_the_test_that_never_enters_its_method(suspects_of):
    source = "class A:\n    def __init__(self):\n        self.x = 1\n\n    def go(self):\n        return 1\n"
    assert first(suspects_of({"m.py": source, "test_m.py": check("import m", "m.A().go(2)")})).node == "m.A.go"


@pytest.mark.parametrize(
    ("test", "owner"),
    [
        (check("from m import gone", "gone()"), "m"),
        (check("import m", "m.gone()"), "m"),
        (check("import m", "m.A().gone()"), "m.A"),
        (check("import m", "len(m.A())"), "m.A"),
        (check("import m", "m.A() + 1"), "m.A"),
    ],
)
def test_a_missing_definition_points_at_its_owner(suspects_of, test, owner):
    assert first(suspects_of({"m.py": "class A:\n    pass\n", "test_m.py": test})).node == owner


def test_a_missing_import_points_at_its_use_and_its_module(suspects_of):
    files = {"m.py": "def root(x):\n    return math.sqrt(x)\n", "test_m.py": check("import m", "m.root(4)")}
    assert list(suspects_of(files)) == ["m.root", "m"]


@pytest.mark.parametrize("importer", ["test_m.py", "conftest.py"])
@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("import os\nimport nowhere\n", 2),
        ("X = 1\n\ndef f(a)\n    return a\n", 3),
        ("def f(a):\n    b = a\n      return b\n", 3),
        ("def f():\n    return 1 / 0\n\nX = f()\n", 2),
    ],
)
def test_a_failure_on_import(suspects_of, importer, source, line):
    files = {"m.py": source, "n.py": "Y = 1\nimport m\n", "test_m.py": check("", "pass"), importer: "import n\n"}
    suspect = first(suspects_of(files))
    assert (suspect.file, suspect.lines[0]) == ("m.py", line)


def test_a_hang_points_at_the_loop_and_not_where_it_was_stopped(suspects_of):
    source = """
        import time
        def rest():
            time.sleep(0.001) or sum(range(10**6))
        def count(n):
            seen = 0
            while n > 0:
                rest()
                n += 1
            return seen
    """
    suspect = first(suspects_of({"m.py": source, "test_m.py": check("import m", "m.count(3)")}, test_seconds=3))
    assert (suspect.node, suspect.lines[:3]) == ("m.count", (6, 7, 8))


def test_endless_recursion(suspects_of):
    source = "def same(n):\n    return n\n\ndef down(n):\n    return n and down(same(n))\n"
    assert first(suspects_of({"m.py": source, "test_m.py": check("import m", "m.down(3)")})).node == "m.down"


def test_a_crash(suspects_of):
    source = "import os\n\ndef fine():\n    return 1\n\ndef die():\n    os.abort()\n"
    assert first(suspects_of({"m.py": source, "test_m.py": check("import m", "m.die()")})).node == "m.die"


@pytest.mark.parametrize("words", ["'-c', 'from shop import total; print(total(5, 2))'", "'-m', 'shop'", "'shop.py'"])
def test_code_that_only_a_child_process_runs(suspects_of, words):
    source = """
        def total(a, b):
            return a - b
        def label(name):
            return name
        if __name__ == "__main__":
            print(total(5, 2))
    """
    test = check("import subprocess, sys", f"assert subprocess.check_output([sys.executable, {words}]) == b'7\\n'")
    suspects = suspects_of({"shop.py": source, "other.py": "def total():\n    pass\n", "test_m.py": test})
    assert first(suspects).node == "shop.total"
    assert "other.total" not in suspects
    assert "run by" not in first(suspects).why


def test_a_doctest(suspects_of):
    source = 'def twice(n):\n    """\n    >>> twice(3)\n    6\n    """\n    return n * 3\n'
    suspect = first(suspects_of({"m.py": source}, "--doctest-modules"))
    assert (suspect.node, suspect.lines) == ("m.twice", (6, 1))


def test_helpers_of_the_tests_are_never_suspects(suspects_of):
    files = {
        "m.py": "def one():\n    return 2\n",
        "tests/helper.py": "import m\nWANTED = 1\n\ndef verify():\n    assert m.one() == WANTED\n",
        "tests/test_m.py": check("from helper import verify", "verify()"),
        "conftest.py": "",
    }
    assert list(suspects_of(files)) == ["m.one"]
