import pytest

from regraft.reflect.locate.hint import with_hint
from regraft.reflect.locate.suspect import FailureGroup, Suspect

GROUP = FailureGroup(
    ("test",),
    (Suspect("a.f", "a.py", "f", 0.7, (), ""), Suspect("p.b.C.pay", "p/b.py", "C.pay", 0.3, (), "")),
)


@pytest.mark.parametrize(
    ("hint", "first"), [("", "a.f"), ("payment", "a.f"), ("see pay()", "p.b.C.pay"), ("in b.py", "p.b.C.pay")]
)
def test_a_node_or_file_that_the_hint_names_comes_first(hint, first):
    suspects = with_hint(GROUP, hint).suspects
    assert suspects[0].node == first
    assert sum(suspect.score for suspect in suspects) == pytest.approx(1)
