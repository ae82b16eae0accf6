"""Faults in code that ran before the failing test did, and left it a wrong value."""

from textwrap import dedent

import pytest

from tests.repos import regraft_json

PARSE = "def parse(text):\n    return [int(word) for word in text.split()[1:]]\n\n"
AT = "def at(numbers, place):\n    return numbers[place]\n"
GET = "def get():\n    return TABLE\n"
CHECKS = "def test_last():\n    assert {0}[-1] == 3\n\ndef test_first():\n    assert {0}[0] == 1\n"
CALLS_GET = "import m\n" + CHECKS.format("m.get()")

FILLED_ONCE = """
    TABLE = None

    def get():
        global TABLE
        if TABLE is None:
            TABLE = parse("1 2 3")
        return TABLE
"""
MADE_BY_THE_CODE = {
    "a cache": """
        from functools import cache

        @cache
        def get():
            return parse("1 2 3")
    """,
    "a global that is filled once": FILLED_ONCE,
    "a builder's helper": "def build():\n    return parse('1 2 3')\nTABLE = build()\n" + GET,
    "a statement that fills a table": "TABLE = []\nTABLE.extend(parse('1 2 3'))\n" + GET,
    "a function that fills a table": "TABLE = []\ndef fill(new):\n    TABLE.extend(new)\nfill(parse('1 2 3'))\n" + GET,
    "a decorator": """
        def tagged(function):
            function.tags = parse("1 2 3")
            return function

        @tagged
        def get():
            return get.tags
    """,
    "an object made on import": """
        class Row:
            def __init__(self, text):
                self.cells = parse(text)

        ROW = Row("1 2 3")

        def get():
            return ROW.cells
    """,
    "an attribute that is filled once": """
        class Row:
            def __init__(self):
                self._cells = None

            def cells(self):
                if self._cells is None:
                    self._cells = parse("1 2 3")
                return self._cells

        ROW = Row()

        def get():
            return ROW.cells()
    """,
    "a class's attribute that is filled once": """
        class Row:
            _cells = None

            @classmethod
            def cells(cls):
                if cls._cells is None:
                    cls._cells = parse("1 2 3")
                return cls._cells

        def get():
            return Row.cells()
    """,
    "an attribute that keeps results": """
        class Rows:
            def __init__(self):
                self._known = {}

            def cells(self, text):
                if text not in self._known:
                    self._known[text] = parse(text)
                return self._known[text]

        ROWS = Rows()

        def get():
            return ROWS.cells("1 2 3")
    """,
    "a base class's hook, called through another library": """
        from abc import ABC

        class Base(ABC):
            def __init_subclass__(cls):
                cls.cells = parse(cls.text)

        class Row(Base):
            text = "1 2 3"

        def get():
            return Row.cells
    """,
}
MADE_BY_THE_TESTS = {
    "a fixture that runs once": """
        import pytest, m

        @pytest.fixture(scope="session")
        def numbers():
            return m.parse("1 2 3")

        def test_last(numbers):
            assert m.at(numbers, -1) == 3

        def test_first(numbers):
            assert m.at(numbers, 0) == 1
    """,
    "setUpClass": """
        import unittest, m

        class TestNumbers(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.numbers = m.parse("1 2 3")

            def test_a(self):
                self.assertEqual(m.at(self.numbers, -1), 3)

            def test_b(self):
                self.assertEqual(m.at(self.numbers, 0), 1)
    """,
    "a constant": "import m\nROWS = [m.parse('1 2 3')]\n" + CHECKS.format("m.at(ROWS, 0)"),
    "a parameter": """
        import pytest, m

        @pytest.mark.parametrize("numbers", [m.parse("1 2 3")])
        def test_first(numbers):
            assert m.at(numbers, 0) == 1
    """,
}


@pytest.mark.parametrize("source", MADE_BY_THE_CODE.values(), ids=MADE_BY_THE_CODE)
def test_what_made_a_value_in_the_code(suspects_of, source):
    assert "m.parse" in list(suspects_of({"m.py": PARSE + dedent(source), "test_m.py": CALLS_GET}))[:4]


@pytest.mark.parametrize("tests", MADE_BY_THE_TESTS.values(), ids=MADE_BY_THE_TESTS)
def test_what_made_a_value_in_the_tests(suspects_of, tests):
    assert set(suspects_of({"m.py": PARSE + AT, "test_m.py": tests})) == {"m.at", "m.parse"}


def test_it_says_that_the_line_ran_earlier(suspects_of):
    suspect = suspects_of({"m.py": PARSE + dedent(FILLED_ONCE), "test_m.py": CALLS_GET})["m.parse"]
    assert (suspect.lines[0], suspect.why) == (2, "Line 2 ran earlier, to set up something that the test uses.")


def test_a_constant_that_is_read_only_on_import(suspects_of):
    source = "FIRST = 2\ndef build():\n    return [FIRST, 3]\nTABLE = build()\n" + GET
    assert "m.FIRST" in suspects_of({"m.py": source, "test_m.py": CALLS_GET})


def test_a_statement_that_puts_a_wrong_entry_in_a_table(suspects_of):
    source = "import os\nTABLE = [0, 3]\nTABLE[0] = 2\n" + GET
    assert suspects_of({"m.py": source, "test_m.py": CALLS_GET})["m"].lines[0] == 3


def test_what_made_something_else_is_no_suspect(suspects_of):
    source = PARSE + "OTHER = parse('1 2')\nTABLE = [2, 3]\n" + GET
    assert set(suspects_of({"m.py": source, "test_m.py": CALLS_GET})) == {"m.get", "m.TABLE"}


def test_what_an_earlier_test_put_in_another_object_is_no_suspect(suspects_of):
    source = """
        class Row:
            def __init__(self):
                self.cells = [2]
            def load(self, text):
                self.cells = self.cells + parse(text)
            def first(self):
                return self.cells[0]
    """
    tests = "import m\ndef test_x():\n    m.Row().load('1 2')\ndef test_y():\n    assert m.Row().first() == 1\n"
    assert set(suspects_of({"m.py": PARSE + dedent(source), "test_m.py": tests})) == {"m.Row.__init__", "m.Row.first"}


def test_what_a_later_test_put_in_a_table_is_no_suspect(suspects_of):
    source = PARSE + "TABLE = [2]\ndef add(text):\n    TABLE.extend(parse(text))\n" + GET
    tests = "import m\ndef test_x():\n    assert m.get() == [1]\ndef test_y():\n    m.add('1 2')\n"
    assert set(suspects_of({"m.py": source, "test_m.py": tests})) == {"m.get", "m.TABLE"}


def test_passing_tests_vouch_for_what_made_their_values(suspects_of):
    source = "def one():\n    return [1]\ndef two():\n    return [2]\nOTHER = one()\nTABLE = one() + two()\n"
    tests = "import m\ndef test_x():\n    assert m.OTHER\ndef test_y():\n    assert len(m.TABLE) == 3\n"
    suspects = suspects_of({"m.py": source, "test_m.py": tests})
    assert suspects["m.two"].score > 1.5 * suspects["m.one"].score


def test_a_fault_in_what_ran_earlier_is_repaired_there(make_repo):
    source = "def upto(last):\n    return list(range(1, last))\ndef rows():\n    return [*map(upto, (3, 4, 6))]\n"
    source += "ROWS = rows()\ndef row(n):\n    return ROWS[n]\n"
    tests = "import m\ndef test_rows():\n    assert [m.row(n)[-1] for n in range(3)] == [3, 4, 6]\n"
    report = regraft_json(make_repo({"m.py": source, "test_m.py": tests}), "repair", "--model", "none")
    assert "+    return list(range(1, last + 1))" in (report["doubted"] or report)["diff"]
