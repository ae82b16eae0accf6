from regraft.sandbox.outcome import Call

FILES = {
    "shapes.py": """
        SIDES = 4

        class Square:
            def __repr__(self):
                return "Square"

        def area(side):
            if side < 0:
                raise ValueError("negative")
            result = times(side, side)
            return result

        def times(a, b):
            return sum(a for _ in range(b))
    """,
    "test_shapes.py": """
        import threading, pytest, shapes

        @pytest.fixture
        def nine():
            return shapes.times(3, 3)

        def test_both():
            shapes.area(2)
            shapes.area(-1)
        def test_repr(nine):
            assert shapes.Square() == nine
        def test_thread():
            thread = threading.Thread(target=shapes.area, args=[0])
            thread.start()
            thread.join()
    """,
    "test_broken.py": "import shapes\nshapes.area(-1)\n",
}


def test_each_test_has_the_lines_that_it_ran(open_sandbox):
    trace = open_sandbox(FILES).run({}, trace=True).trace
    assert {id.rpartition("::")[2]: lines["shapes.py"] for id, lines in trace.lines.items()} == {
        "test_broken.py": (1, 3, 4, 7, 8, 9, 13),
        "test_both": (8, 9, 10, 11, 14),
        "test_repr": (14,),
        "test_thread": (8, 10, 11, 14),
    }
    assert set(trace.import_lines) == set(FILES)
    assert trace.calls == ()


def test_calls_are_traced_on_request(open_sandbox):
    calls = open_sandbox(FILES).run({}, calls=True).trace.calls
    assert {("test_shapes.py", 8, "shapes.py", 7), ("shapes.py", 10, "shapes.py", 13)} <= set(calls)


def test_watching_gives_the_values_of_each_call(open_sandbox):
    sandbox = open_sandbox(FILES)
    known = sandbox.run({})
    assert sandbox.watch({}, "test_shapes.py::test_both", "shapes.py", 7, 11, known=known) == (
        Call({"side": "2"}, returned="4", values={"side": "2", "result": "4"}),
        Call({"side": "-1"}, raised="ValueError: negative", values={"side": "-1"}),
    )
    (call,) = sandbox.watch({}, "test_shapes.py::test_repr", "shapes.py", 13, 14, known=known)
    assert (call.arguments, call.returned) == ({"a": "3", "b": "3"}, "9")


def test_a_shared_fixture_counts_for_each_test_that_uses_it(open_sandbox):
    tests = """
        import pytest, m

        @pytest.fixture(scope="module", params=[True, False])
        def shared(request):
            return m.pick(request.param)

        @pytest.fixture(scope="session")
        def late():
            return m.late()

        @pytest.fixture
        def through(shared):
            return shared

        def test_first(shared): pass
        def test_through(through): pass
        def test_asks(request): m.pick(True), request.getfixturevalue("late")
        def test_asks_too(request): request.getfixturevalue("late")
        def test_without(): pass
    """
    source = "def pick(yes):\n    if yes:\n        return 1\n    return 0\ndef late():\n    return 2\n"
    trace = open_sandbox({"m.py": source, "test_m.py": tests}).run({}, trace=True).trace
    assert {id.rpartition("::")[2]: lines.get("m.py") for id, lines in trace.lines.items()} == {
        "test_first[True]": (2, 3),
        "test_through[True]": (2, 3),
        "test_first[False]": (2, 4),
        "test_through[False]": (2, 4),
        "test_asks": (2, 3, 6),
        "test_asks_too": (6,),
        "test_without": None,
    }


def test_calls_on_import_are_always_traced(open_sandbox):
    assert open_sandbox(FILES).run({}, trace=True).trace.import_calls == (("test_broken.py", 2, "shapes.py", 7),)
