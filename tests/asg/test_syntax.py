import inspect

import pytest

from regraft.asg import syntax
from regraft.asg.scopes import local_names
from tests.asg.graphs import graph

CODE = '''
@decorated
def f(a, /, b: int = 1,  # why
      *c: int, d, **e) -> int:
    """Doc."""
    global g
    # A comment.
    g = h, (i, *j) = 1
    with x as k, y as (l, m.n):
        import o.p, q as r
    match a:
        case [s, *t] | P(z=u) as v:
            def w(hidden): inner = 1
    return [unseen for unseen in a if (walrus := unseen)]

class C(
    Base,
):
    X = [
        1,
    ]
'''


def defined(id):
    built = graph(CODE)
    return syntax.definition(built.sources["m.py"], built.node(id))


@pytest.mark.parametrize(
    ("id", "line"),
    [("m.f", "def f(a, /, b: int = 1, *c: int, d, **e) -> int"), ("m.C", "class C(Base)"), ("m.C.X", "X = [1]")],
)
def test_a_signature_is_one_line(id, line):
    built = graph(CODE)
    assert syntax.signature(built.sources["m.py"], built.node(id)) == line


def test_parameters_agree_with_inspect():
    expected = inspect.signature(lambda a, /, b=1, *c, d, **e: None).parameters.values()
    found = syntax.parameters(defined("m.f"))
    assert [(p.name, p.kind) for p in found] == [(p.name, p.kind) for p in expected]
    assert (found[1].default, found[1].annotation) == ("1", "int")


def test_local_names():
    source = graph(CODE).sources["m.py"]
    function = source.tree.root_node.children[0].children[-1]
    assert local_names(source, function) == {*"abcdehijklorstuvw", "walrus"}


def test_statements_leave_out_the_docstring_and_comments():
    function = defined("m.f")
    assert syntax.text(syntax.docstring(function)) == '"""Doc."""'
    first_words = [syntax.text(found).split()[0] for found in syntax.statements(function)]
    assert first_words == ["global", "g", "with", "import", "match", "def", "inner", "return"]
