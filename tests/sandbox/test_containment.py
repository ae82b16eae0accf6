import time

import pytest

from regraft.sandbox.outcome import STARTUP
from regraft.sandbox.session import OutOfTime
from tests.sandbox.samples import by_name, statuses

SPIN = "def spin(n):\n    while n:\n        n += 1\n"


def test_tests_that_die_are_named_and_the_rest_go_on(open_sandbox):
    tests = """
        import os, pytest, sys
        def test_aborts(): os.abort()
        def test_leaves(): os._exit(0)
        def test_stops_pytest(): pytest.exit("done", returncode=0)
        def test_raises_exit(): sys.exit(0)
        def test_eats(): bytearray(1 << 30)
        def test_floods():
            for _ in range(400): print("x" * (1 << 20))
        def test_recurses(): test_recurses()
        def test_last(): pass
    """
    found = by_name(open_sandbox({"test_a.py": tests}, memory_mb=300).run({}).results)
    assert [result.status for result in found.values()] == [
        *["crashed"] * 3,
        "failed",
        "failed",
        "passed",
        "failed",
        "passed",
    ]
    assert found["test_aborts"].failure.frames[-1].code == "def test_aborts(): os.abort()"
    assert found["test_eats"].failure.error == "MemoryError"
    assert len(found["test_recurses"].failure.frames) == 40


def test_a_hang_has_its_frames_and_lines(open_sandbox):
    tests = """
        import time
        from loops import spin
        def test_spins(): spin(1)
        def test_sleeps(): time.sleep(60)
        def test_stuck_in_c(): sum(range(1 << 60))
        def test_last(): spin(0)
    """
    outcome = open_sandbox({"loops.py": SPIN, "test_a.py": tests}, test_seconds=0.3).run({}, trace=True)
    assert [result.status for result in outcome.results] == ["hung", "hung", "hung", "passed"]
    assert [result.failure.frames[-1].function for result in outcome.failing] == [
        "spin",
        "test_sleeps",
        "test_stuck_in_c",
    ]
    assert outcome.trace.lines["test_a.py::test_spins"]["loops.py"] == (2, 3)


def test_an_import_that_hangs_or_exits_is_named(open_sandbox):
    files = {
        "loops.py": SPIN,
        "test_a.py": "import loops\nloops.spin(1)\n",
        "test_b.py": "import os\nos._exit(0)\n",
        "test_c.py": "raise KeyboardInterrupt\n",
        "test_d.py": "def test_d(): pass\n",
    }
    sandbox = open_sandbox(files, test_seconds=0.5)
    outcome = sandbox.run({})
    assert statuses(outcome.results) == {
        "test_a.py": "hung",
        "test_b.py": "crashed",
        "test_c.py": "crashed",
        "test_d": "passed",
    }
    assert outcome.results[0].failure.frames[-1].function == "spin"
    assert statuses(sandbox.run({"conftest.py": b"import os\nos._exit(0)\n"}).results) == {STARTUP: "crashed"}


def test_a_deadline_ends_the_run_and_the_sandbox_still_works(open_sandbox):
    sandbox = open_sandbox({"loops.py": SPIN, "test_a.py": "from loops import spin\ndef test_a(): spin(1)\n"})
    with pytest.raises(OutOfTime):
        sandbox.run({}, deadline=time.monotonic() + 0.3)
    assert sandbox.run({"loops.py": b"spin = abs\n"}).passed == {"test_a.py::test_a"}
