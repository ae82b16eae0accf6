import pytest

from regraft.asg.surgery.performing import effects_of
from regraft.asg.surgery.specs import EditSpan
from tests.asg.graphs import graph

CODE = "def first():\n    pass\ndef second():\n    pass\n"


@pytest.mark.parametrize(
    ("before", "text", "node"),
    [
        ("def first", "import os\n", "m"),
        ("def second", "LIMIT = 1\n", "m"),
        ("def second", "    return 1\n", "m.first"),
        ("def second", "@cache\n", "m.second"),
        ("def second", "async ", "m.second"),
    ],
)
def test_inserted_text_counts_for_the_node_that_it_joins(before, text, node):
    at = CODE.index(before)
    assert [effect.node for effect in effects_of(graph(CODE), [EditSpan("m.py", at, at, text)])] == [node]
