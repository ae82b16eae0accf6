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
