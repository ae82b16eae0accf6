import sys

import pytest

from regraft.errors import RegraftError
from regraft.sandbox.outcome import STARTUP
from tests.sandbox.samples import BACKENDS, MENDED, SHOP, TEST_SHOP, TOTAL, by_name, make_environment, statuses

KINDS = """
    import asyncio, unittest, pytest
    from shop import total

    @pytest.fixture
    def bad_end():
        yield
        raise OSError("at teardown")

    def test_passes(capsys):
        print("seen")
        assert capsys.readouterr().out == "seen\\n"
    def test_compares():
        price = 5
        assert total(price, 2) == 7
    def test_chained():
        try:
            {}["key"]
        except KeyError:
            raise ValueError("x" * 1_000_000)
    def test_teardown(bad_end): pass
    def test_no_fixture(missing): pass
    def test_skipped(): pytest.skip()
    @pytest.mark.xfail
    def test_xfailed(): assert False
    @pytest.mark.xfail
    def test_xpassed(): pass
    @pytest.mark.xfail(strict=True)
    def test_strict(): pass
    @pytest.mark.parametrize("n", [1, 2])
    def test_each(n): assert n == 1

    class Case(unittest.TestCase):
        def test_equal(self): self.assertEqual(total(5, 2), 7)
        def test_subtests(self):
            for n in (1, 2, 3):
                with self.subTest(n=n):
                    self.assertNotEqual(n, 2)
        @unittest.expectedFailure
        def test_expected(self): self.fail()

    class Later(unittest.IsolatedAsyncioTestCase):
        async def test_async(self):
            await asyncio.sleep(0)
            self.assertTrue(total(1, 1))
"""


def test_each_kind_of_test_gets_its_verdict_and_facts(open_sandbox):
    results = open_sandbox({"shop.py": SHOP, "test_kinds.py": KINDS}).run({}).results
    failed = ["compares", "chained", "teardown", "no_fixture", "strict", "each[2]", "equal", "subtests", "async"]
    assert statuses(results) == {
        **{f"test_{name}": "passed" for name in ("passes", "xpassed", "each[1]")},
        **{f"test_{name}": "failed" for name in failed},
        "test_skipped": "skipped",
        "test_xfailed": "xfailed",
        "test_expected": "xfailed",
    }
    failures = {name: result.failure for name, result in by_name(results).items()}
    (frame,) = failures["test_compares"].frames
    assert (frame.file, frame.code, frame.values) == ("test_kinds.py", "assert total(price, 2) == 7", {"price": "5"})
    assert failures["test_compares"].compared == failures["test_equal"].compared == ("3", "7")
    assert failures["test_chained"].cause.error == "KeyError"
    assert len(failures["test_chained"].message) == 2000
    assert failures["test_teardown"].message == "at teardown"
    assert failures["test_subtests"].error == "AssertionError"


def test_long_texts_are_cut_around_their_difference(open_sandbox):
    tests = """
        import unittest
        GOT, WANTED = ("a" * 900 + word + "z" * 900 for word in ("cat", "mouse"))
        def test_plain():
            assert GOT == WANTED
        class Case(unittest.TestCase):
            def test_equal(self):
                self.assertEqual(GOT, WANTED)
    """
    cut = tuple(repr("..." + "a" * 50 + word + "z" * 50 + "...") for word in ("cat", "mouse"))
    assert [result.failure.compared for result in open_sandbox({"test_a.py": tests}).run({}).results] == [cut, cut]


def test_a_difference_deep_in_any_long_value_is_shown(open_sandbox):
    tests = """
        import pytest
        def among_many(word):
            return [*range(300), word, *range(300)]
        SHAPES = [
            among_many,
            lambda word: dict(enumerate(among_many(word))),
            lambda word: b"a" * 900 + word.encode() + b"z" * 900,
            lambda word: [[[[[word]]]]],
        ]
        @pytest.mark.parametrize("shape", SHAPES)
        def test_equal(shape):
            assert shape("cat") == shape("mouse")
    """
    compared = [result.failure.compared for result in open_sandbox({"test_a.py": tests}).run({}).results]
    assert [("cat" in got, "mouse" in wanted, len(got + wanted) < 250) for got, wanted in compared] == [(True,) * 3] * 4


def test_doctests_point_at_their_example(open_sandbox):
    module = '''
        def half(n):
            """
            >>> half(4)
            2
            """
            return n / 2

        def invert(n):
            """
            >>> invert(0)
            0
            """
            return 1 / n
    '''
    wrong, raising = open_sandbox({"maths.py": module}, "--doctest-modules").run({}).results
    assert (wrong.kind, wrong.file, wrong.failure.compared) == ("doctest", "maths.py", ("2.0", "2"))
    assert [(frame.line, frame.code) for frame in raising.failure.frames] == [(10, "invert(0)"), (13, "return 1 / n")]


def test_files_that_cannot_be_collected_do_not_stop_the_rest(open_sandbox):
    sandbox = open_sandbox(
        {
            "broken.py": "x = 1\ndef f(:\n",
            "test_a.py": "import broken\ndef test_a(): pass\n",
            "test_b.py": "import absent\n",
            "test_c.py": "import pytest\npytest.importorskip('absent')\n",
            "test_d.py": "def test_d(): pass\n",
        }
    )
    found = by_name(sandbox.run({}).results)
    assert [result.status for result in found.values()] == ["failed", "failed", "skipped", "passed"]
    assert [(frame.file, frame.line) for frame in found["test_a.py"].failure.frames] == [
        ("test_a.py", 1),
        ("broken.py", 2),
    ]
    assert (found["test_b.py"].kind, found["test_b.py"].failure.error) == ("collection", "ModuleNotFoundError")

    asked = sandbox.run({}, tests=["test_d.py::test_d", "test_a.py::test_a", "test_d.py::test_gone"])
    errors = {result.id: result.failure.error for result in asked.failing}
    assert errors == {"test_a.py": "SyntaxError", "test_a.py::test_a": "SyntaxError", "test_d.py::test_gone": "NotRun"}
    assert asked.passed == {"test_d.py::test_d"}


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "import shop\n"},
        {"pytest.ini": "[pytest]\nfilterwarnings = ignore::shop.Old\n"},
        {"pytest.ini": "[pytest]\naddopts = -p shop\n"},
    ],
    ids=["conftest", "warning filter", "plugin"],
)
def test_a_fault_before_collection_is_a_startup_result(open_sandbox, files):
    (result,) = open_sandbox({"shop.py": "x = 1\nundefined\n", "test_shop.py": TEST_SHOP, **files}).run({}).results
    assert (result.id, result.status, result.failure.error) == (STARTUP, "failed", "NameError")
    assert (result.failure.frames[-1].file, result.failure.frames[-1].line) == ("shop.py", 2)


def test_options_that_get_in_the_way_are_turned_off(open_sandbox):
    options = "-p xdist.plugin -p pytest_cov.plugin -n 2 -x --lf --sw --pdb --cov=shop --cov-fail-under=100"
    files = {
        "pytest.ini": f"[pytest]\naddopts = {options}\nfilterwarnings = error\n",
        "shop.py": SHOP,
        "test_shop.py": TEST_SHOP + "def test_cache(cache): assert cache.get('a/b', 1)\n",
    }
    outcome = open_sandbox(files, python=sys.executable).run({}, trace=True)
    assert statuses(outcome.results) == {"test_total": "failed", "test_cache": "passed"}
    assert outcome.trace.lines[TOTAL]["shop.py"] == (2,)


def test_the_probe_is_unmoved_by_what_tests_patch(open_sandbox):
    tests = """
        import os
        from shop import total

        class Awkward:
            def __repr__(self): raise SystemExit
        class Slow:
            def __repr__(self):
                while True: pass

        def test_patches(monkeypatch, tmp_path):
            monkeypatch.chdir(tmp_path)
            for name in ("os.write", "os.getpid", "json.dumps", "builtins.open", "time.monotonic"):
                monkeypatch.setattr(name, lambda *_, **__: 0)
            assert total(5, 2) == 7
        def test_reprs():
            awkward, slow, odd = Awkward(), Slow(), "\\udc80"
            assert slow == awkward, odd
        def test_closes():
            os.close(0); os.close(1); os.close(2)
        def test_forks():
            if pid := os.fork():
                os.waitpid(pid, 0)
    """
    outcome = open_sandbox({"shop.py": SHOP, "test_a.py": tests}, "-s").run({}, trace=True)
    patches, reprs, *rest = outcome.results
    assert (patches.failure.compared, patches.failure.frames[0].file) == (("3", "7"), "test_a.py")
    assert reprs.failure.compared == ("<Slow>", "<Awkward>")
    assert [result.status for result in rest] == ["passed", "passed"]


def test_a_patch_of_the_same_size_never_runs_stale_bytecode(open_sandbox):
    sandbox = open_sandbox({"shop.py": SHOP, "test_shop.py": TEST_SHOP})
    versions = [{}, {"shop.py": MENDED}, {"shop.py": MENDED.replace(b"+", b"*")}, {"shop.py": MENDED}, {}]
    assert [bool(sandbox.run(files).passed) for files in versions] == [False, True, False, True, False]
    assert sandbox.fresh_runs == 5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((), "no tests"), (("--nonsense",), "unrecognized arguments: --nonsense"), (("gone",), "not found: gone")],
)
def test_a_job_that_cannot_be_done_is_one_sentence(open_sandbox, arguments, words):
    with pytest.raises(RegraftError, match=words) as raised:
        open_sandbox({"shop.py": SHOP}, *arguments).run({})
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_interpreter_without_pytest_is_lent_ours(open_sandbox, tmp_path, backend):
    python, _ = make_environment(tmp_path / "bare", with_pytest=False)
    before = set((tmp_path / "bare").rglob("*"))
    files = {"test_it.py": "import sys\ndef test_it():\n    assert 'bare' in sys.prefix\n    import msgspec\n"}
    (result,) = open_sandbox(files, python=python, backend=backend).run({}).results
    assert result.failure.message == "No module named 'msgspec'"
    assert set((tmp_path / "bare").rglob("*")) == before


def test_a_named_test_whose_file_cannot_be_imported_is_a_failure_and_not_a_bad_argument(open_sandbox):
    (result,) = open_sandbox({"test_shop.py": TEST_SHOP}, TOTAL).run({}).results
    assert (result.id, result.failure.error) == ("test_shop.py", "ModuleNotFoundError")
