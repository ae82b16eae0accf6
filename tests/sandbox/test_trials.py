from itertools import count
from textwrap import dedent

import pytest

from regraft.sandbox.outcome import STARTUP
from regraft.sandbox.session import Trial
from tests.sandbox.samples import MENDED, SHOP, TEST_SHOP, TOTAL, statuses

LIBRARY = dedent('''\
    import functools

    LIMIT = 3

    def plain(n):
        return n + 1

    def with_default(n, step=1):
        return n + step

    @functools.cache
    def cached(n):
        return n * 2

    def at_import(n):
        return n * 3

    TABLE = [at_import(1)]

    def adder(step):
        def add(n):
            return step + n
        return add

    add_two = adder(2)

    def numbers():
        yield 10

    waiting = numbers()

    class Base:
        def name(self):
            return "base"

    class Child(Base):
        __secret = "child"

        def name(self):
            """Says who."""
            return super().name() + self.__secret

        @property
        def size(self):
            return 5

    def last():
        raise ValueError
''')
TESTS = """
    import inspect, subprocess, sys, pytest
    import library
    from library import plain as alias

    def test_plain(): assert alias(1) == 2
    def test_default(): assert library.with_default(1) == 2
    def test_cached(): assert library.cached(2) == 4
    def test_table(): assert library.TABLE == [3] and library.LIMIT == 3
    def test_closure(): assert library.add_two(1) == 3
    def test_generator(): assert next(library.waiting) == 10
    def test_methods(): assert (library.Child().name(), library.Child().size) == ("basechild", 5)
    def test_docstring(): assert library.Child.name.__doc__ == "Says who."
    def test_source(): assert inspect.getsource(library.last).startswith("def last")
    def test_last(): library.last()
    def test_lazy():
        import lazy
        assert lazy.VALUE == 1
    def test_child():
        assert subprocess.check_output([sys.executable, "-Sc", "import library; print(library.plain(1))"]) == b"2\\n"
"""
# Whether each can be swapped in memory.
EDITS = [
    ("n + 1\n", "n - 1\n", True),
    ("    return n + 1\n", "    if n:\n        return 0\n    return n + 1\n", True),
    ("n * 2", "n * 5", True),
    ("+ self.__secret", "+ self.__secret * 2", True),
    ("return 5", "return 6", True),
    ("raise ValueError", "return None", True),
    ("super().name()", "'base'", False),
    ("Says who", "Says what", False),
    ("step=1", "step=2", False),
    ("LIMIT = 3", "LIMIT = 4", False),
    ("n * 3", "n * 4", False),
    ("step + n", "step - n", False),
    ("yield 10", "yield 11", False),
    ("    return n + 1\n", "    return n + 1\nplain = abs\n", False),
    ("    return n + 1\n", "    yield n + 1\n", False),
]


def verdicts(results):
    failures = {
        r.id: (r.failure.error, [(f.file, f.line, f.code) for f in r.failure.frames]) for r in results if r.failure
    }
    return [(result.id, result.status, failures.get(result.id)) for result in results]


def test_the_fork_server_and_a_fresh_process_give_the_same_verdicts(open_sandbox):
    sandbox = open_sandbox({"library.py": LIBRARY, "lazy.py": "VALUE = 1\n", "test_library.py": TESTS})
    known = sandbox.run({})
    tests = tuple(result.id for result in known.results)
    candidates = [{"library.py": LIBRARY.replace(old, new).encode()} for old, new, _ in EDITS]
    candidates += [{"lazy.py": b"VALUE = 2\n"}, {}]
    forked = sandbox.try_each({}, known, (Trial(files, (), tests) for files in candidates))
    for files, results in zip(candidates, forked, strict=True):
        assert verdicts(results) == verdicts(sandbox.run(files).results), files


def test_code_is_swapped_only_where_that_is_sound(open_sandbox):
    tests = "import os, library\nIMPORTER = os.getpid()\ndef test_swapped(): assert os.getpid() != IMPORTER\n"
    sandbox = open_sandbox({"library.py": LIBRARY, "test_a.py": tests})
    trials = [
        Trial({"library.py": LIBRARY.replace(old, new).encode()}, ("test_a.py::test_swapped",)) for old, new, _ in EDITS
    ]
    swapped = [result.status == "passed" for (result,) in sandbox.try_each({}, sandbox.run({}), trials)]
    assert swapped == [sound for _, _, sound in EDITS]


def test_a_trial_stops_at_the_first_required_test_that_does_not_pass(open_sandbox):
    others = (
        "import os\nfrom shop import total\ndef test_zero(): assert total(0, 0) == 0\ndef test_dies(): os.abort()\n"
    )
    sandbox = open_sandbox({"shop.py": SHOP, "test_shop.py": TEST_SHOP, "test_more.py": others})
    zero, dies = "test_more.py::test_zero", "test_more.py::test_dies"
    bodies = [
        "price * shipping",
        "price + shipping",
        "price +",
        "__import__('os')._exit(0)",
        "__import__('pytest').skip()",
    ]
    bodies += ["[0 for _ in iter(int, 1) if _]"]
    files = [{"shop.py": SHOP.replace("price - shipping", body).encode()} for body in bodies]
    trials = (Trial(candidate, (zero, TOTAL), (dies, "test_more.py::gone", zero)) for candidate in files)
    wrong, right, invalid, leaves, skips, loops = sandbox.try_each({}, sandbox.run({}), trials)
    assert [result.status for result in wrong] == ["passed", "failed"]
    assert (wrong[-1].failure.message, wrong[-1].failure.frames[-1].line) == (
        "assert 10 == 7\n +  where 10 = total(5, 2)",
        5,
    )
    assert [result.status for result in right] == ["passed", "passed", "crashed", "failed", "passed"]
    assert [(result.status, result.failure.error) for result in invalid] == [("failed", "SyntaxError")]
    assert [result.status for result in (*leaves, *skips, *loops)] == ["crashed", "skipped", "hung"]
    assert sandbox.trials == 6


@pytest.mark.parametrize(("files", "id"), [({}, "test_shop.py"), ({"conftest.py": "import shop\n"}, STARTUP)])
def test_a_collector_passes_once_it_collects(open_sandbox, files, id):
    sandbox = open_sandbox({"shop.py": "import money\n" + SHOP, "test_shop.py": TEST_SHOP, **files})
    trials = [
        Trial(candidate, (id,), (TOTAL,)) for candidate in ({}, {"money/__init__.py": b""}, {}, {"shop.py": MENDED})
    ]
    assert [[result.status for result in results] for results in sandbox.try_each({}, sandbox.run({}), trials)] == [
        ["failed"],
        ["passed", "failed"],
        ["failed"],
        ["passed", "passed"],
    ]


@pytest.mark.parametrize(
    ("at_import", "in_test"),
    [
        ("", "for folder in ('.', os.environ['HOME'], os.environ['TMPDIR']): os.mkdir(folder + '/made')"),
        ("", "assert open('data').read() == 'old'; open('data', 'w').write('new')"),
        ("import tempfile; folder = tempfile.mkdtemp()", "os.mkdir(folder + '/made')"),
        ("open('log', 'w').close()", "assert not open('log').read(); open('log', 'a').write('x')"),
        ("data = open('data')", "assert data.read() == 'old'"),
        ("import random; random.seed(1)", "assert random.randrange(10**6) == 140891"),
        (
            "import concurrent.futures as f; pool = f.ThreadPoolExecutor(1); pool.submit(int).result()",
            "pool.submit(int).result()",
        ),
    ],
    ids=["litter", "edit", "folder from import", "file from import", "open file", "seed", "thread"],
)
def test_no_trial_sees_what_another_did(open_sandbox, at_import, in_test):
    tests = f"import os\n{at_import}\ndef test_a():\n    {in_test}\n"
    sandbox = open_sandbox({"test_a.py": tests, "data": "old"})
    sandbox.lanes = 1
    results = sandbox.try_each({}, sandbox.run({}), [Trial({}, ("test_a.py::test_a",))] * 4)
    assert [result.status for (result,) in results] == ["passed"] * 4


def test_patterns_compiled_for_one_trial_serve_the_next(open_sandbox):
    tests = "import re\ndef test_a(): assert len(re._cache) == (re.compile('a+b') and len(re._cache))\n"
    sandbox = open_sandbox({"test_a.py": tests})
    sandbox.lanes = 1
    results = sandbox.try_each({}, sandbox.run({}), [Trial({}, ("test_a.py::test_a",))] * 2)
    assert [result.status for (result,) in results] == ["failed", "passed"]


def test_a_test_that_is_slow_only_on_its_own_is_not_called_hung(open_sandbox):
    tests = """
        import functools, time
        @functools.cache
        def table():
            end = time.process_time() + 0.5
            while time.process_time() < end: pass
        def test_first(): table()
        def test_second(): table()
    """
    sandbox = open_sandbox({"test_a.py": tests})
    (results,) = sandbox.try_each({}, sandbox.run({}), [Trial({}, ("test_a.py::test_second",))])
    assert statuses(results) == {"test_second": "passed"}


def test_trials_are_pulled_lazily_and_follow_the_base(open_sandbox):
    sandbox = open_sandbox({"shop.py": SHOP, "test_shop.py": TEST_SHOP})
    known, pulled = sandbox.run({}), count()
    for base, status in [({}, "failed"), ({"shop.py": MENDED}, "passed"), ({}, "failed")]:
        results = sandbox.try_each(base, known, (Trial({}, (TOTAL,)) for _ in pulled))
        assert next(results)[0].status == status
        results.close()
    assert next(pulled) <= 3 * 2 * sandbox.lanes
