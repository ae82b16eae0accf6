import pytest

from regraft.asg.surgery import prune_edge, prune_import, prune_node, unused_imports
from regraft.errors import RegraftError
from tests.asg.surgery.programs import after, graph


@pytest.mark.parametrize(
    ("before", "node", "expected"),
    [
        ("A = 1\n\n\n@cache\ndef f(): ...\n\n\nB = 2\n", "m.f", "A = 1\n\n\nB = 2\n"),
        ("def f(): ...\n\n\nB = 2\n", "m.f", "B = 2\n"),
        ("A = 1\n\n\ndef f(): ...\n", "m.f", "A = 1\n"),
        ("class C:\n    def f(self): ...\n", "m.C.f", "class C:\n    pass\n"),
    ],
)
def test_a_node_goes_with_its_blank_lines(before, node, expected):
    assert after(prune_node(graph({"m.py": before}), node)) == {"m.py": expected}


def test_a_statement_that_sets_two_names_is_not_pruned():
    with pytest.raises(RegraftError, match="does more"):
        prune_node(graph({"m.py": "A, B = 1, 2\n"}), "m.A")


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("from x import a, b, c\n", "from x import a, c\n"),
        ("from x import a, z as b\n", "from x import a\n"),
        ("from x import (\n    a,  # kept\n    b,  # gone\n)\n", "from x import (\n    a,  # kept\n)\n"),
        ("import a\nimport b.c\n\nX = 1\n", "import a\n\nX = 1\n"),
        ("try:\n    import b\nexcept ImportError:\n    pass\n", "try:\n    pass\nexcept ImportError:\n    pass\n"),
    ],
)
def test_an_import_goes_and_its_neighbours_stay(before, expected):
    assert after(prune_import(graph({"m.py": before}), "m.py", "b")) == {"m.py": expected}


@pytest.mark.parametrize(
    ("kind", "target", "gone"), [("inherits", "m.B", ", B"), ("decorates", "m.C", "@mark\n"), ("imports", "os", ", os")]
)
def test_an_edge_goes_with_the_code_that_makes_it(kind, target, gone):
    code = "import re, os\nclass A: ...\nclass B: ...\ndef mark(c): ...\n@mark\nclass C(A, B): ...\n"
    whole = graph({"m.py": code})
    (edge,) = [edge for edge in whole.edges if (edge.kind, edge.target) == (kind, target)]
    assert after(prune_edge(whole, edge)) == {"m.py": code.replace(gone, "")}


def test_an_import_is_used_by_annotations_lists_and_other_files():
    code = """
        from x import cast_to, idle, listed, passed_on, quoted, shadowed
        __all__ = ["listed"]
        def f(shadowed: "list[quoted]"):
            return cast("cast_to", shadowed.idle), "idle"
    """
    assert unused_imports(graph({"m.py": code, "n.py": "from m import passed_on"}), "m.py") == {"idle", "shadowed"}
