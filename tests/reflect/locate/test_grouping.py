SHARED = "def cents(x):\n    return int(x)\n"
SOURCE = """
    from money import cents

    def total(a, b):
        return cents(a) - b

    def double(a):
        return cents(a) * 3

    def same(a):
        return cents(a)
"""


def leaders(groups):
    return [(group.suspects[0].node if group.suspects else None, len(group.tests)) for group in groups]


def test_faults_that_share_no_code_are_apart(groups_of):
    tests = "import a, b\ndef test_a():\n    assert a.f() == 1\ndef test_b():\n    assert b.f() == 1\n"
    groups = groups_of({"a.py": "def f():\n    return 0\n", "b.py": "def f():\n    return 0\n", "test_x.py": tests})
    assert leaders(groups) == [("a.f", 1), ("b.f", 1)]


def test_faults_that_share_a_well_tested_helper_are_apart(groups_of):
    tests = """
        import pytest, m
        @pytest.mark.parametrize("n", range(1, 5))
        def test_total(n):
            assert m.total(n, n) == 2 * n
        @pytest.mark.parametrize("n", range(1, 4))
        def test_double(n):
            assert m.double(n) == 2 * n
        @pytest.mark.parametrize("n", range(30))
        def test_same(n):
            assert m.same(n) == n
    """
    groups = groups_of({"m.py": SOURCE, "money.py": SHARED, "test_m.py": tests})
    assert leaders(groups) == [("m.total", 4), ("m.double", 3)]


def test_two_faults_of_a_few_tests_each_are_apart(groups_of):
    tests = """
        import pytest, m
        @pytest.mark.parametrize("n", range(1, 4))
        def test_total(n):
            assert m.total(n, n) == 2 * n
        @pytest.mark.parametrize("n", range(1, 4))
        def test_double(n):
            assert m.double(n) == 2 * n
        @pytest.mark.parametrize("n", range(15))
        def test_same(n):
            assert m.same(n) == n
    """
    groups = groups_of({"m.py": SOURCE, "money.py": SHARED, "test_m.py": tests})
    assert leaders(groups) == [("m.total", 3), ("m.double", 3)]


def test_one_fault_behind_several_callers_is_one_group(groups_of):
    tests = """
        import m
        def test_a():
            assert m.total(2, 0) == 2
        def test_b():
            assert m.double(2) == 6
        def test_c():
            assert m.same(2) == 2
    """
    groups = groups_of({"m.py": SOURCE, "money.py": SHARED.replace("int(x)", "-x"), "test_m.py": tests})
    assert leaders(groups) == [("money.cents", 3)]


def test_one_constant_behind_several_readers_is_one_group(groups_of):
    source = "WEEK = 6\ndef days(n):\n    return n * WEEK\ndef weeks(n):\n    return n / WEEK\n"
    tests = "import m\ndef test_a():\n    assert m.days(1) == 7\ndef test_b():\n    assert m.weeks(7) == 1\n"
    assert leaders(groups_of({"m.py": source, "test_m.py": tests})) == [("m.WEEK", 2)]


def test_one_missing_import_behind_several_functions_is_one_group(groups_of):
    source = "def a():\n    return math.pi\ndef b():\n    return math.e\n"
    tests = "import m\ndef test_a():\n    m.a()\ndef test_b():\n    m.b()\n"
    (group,) = groups_of({"m.py": source, "test_m.py": tests})
    assert {suspect.node for suspect in group.suspects} == {"m", "m.a", "m.b"}


def test_files_that_fail_on_one_import_are_one_group(groups_of):
    files = {"m.py": "import nowhere\n", "test_a.py": "import m\n", "test_b.py": "import m\n"}
    assert leaders(groups_of(files)) == [("m", 2)]


def test_a_test_that_dies_by_itself_comes_last_with_no_suspects(groups_of):
    files = {
        "m.py": "def f():\n    return 0\n",
        "test_a.py": "import os\ndef test_dies():\n    os.abort()\n",
        "test_m.py": "import m\ndef test_f():\n    assert m.f()\n",
    }
    assert leaders(groups_of(files)) == [("m.f", 1), (None, 1)]
