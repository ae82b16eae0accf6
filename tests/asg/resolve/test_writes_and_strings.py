import pytest

from regraft.asg.graph import graph_of
from regraft.asg.source import Source

STATE = "TABLE = {}\nCOUNT = 0\n\n\nclass Box:\n    def size(self):\n        return 0\n"


def graph(code):
    return graph_of([Source("state.py", STATE.encode()), Source("m.py", code.encode())])


@pytest.mark.parametrize(
    ("statement", "written"),
    [
        ("state.COUNT = 1", {"state.COUNT"}),
        ("state.COUNT += 1", {"state.COUNT"}),
        ("state.TABLE['a']['b'] = state.COUNT", {"state.TABLE"}),
        ("del state.TABLE['a']", {"state.TABLE"}),
        ("state.TABLE.update(a=1)", {"state.TABLE"}),
        ("global LAST; LAST = 2", {"m.LAST"}),
        ("LAST = state.TABLE.get('a')", set()),
    ],
)
def test_a_change_to_a_variable_is_an_edge(statement, written):
    built = graph(f"import state\nLAST = 1\ndef f():\n    {statement}\n")
    assert {edge.target for edge in built.edges_from("m.f", "writes")} == written


@pytest.mark.parametrize(
    "call",
    [
        "mock.patch('state.Box.%s')",
        "mock.patch.object(state.Box, '%s')",
        "monkeypatch.setattr('state.Box.%s', 1)",
        "monkeypatch.setattr(state.Box, '%s', 1)",
    ],
)
def test_a_name_that_is_patched_is_a_reference(call):
    code = f"import state\nfrom unittest import mock\ndef f(monkeypatch):\n    {call}\n"
    (reference,) = graph(code % "size").references_to("state.Box.size")
    assert (code % "size")[reference.start_byte : reference.end_byte] == "size"
    assert [(each.name, each.owner) for each in graph(code % "gone").dangling] == [("gone", "state.Box")]


@pytest.mark.parametrize("call", ["mock.patch('state.gone', create=True)", "print('state.gone')", "web.patch('/a.b')"])
def test_other_strings_are_not(call):
    assert not graph(f"import mock, web\n{call}\n").dangling
