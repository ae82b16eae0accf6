import pytest
from hypothesis import given
from hypothesis import strategies as st

from regraft.asg.graph import graph_of
from regraft.asg.source import Source
from regraft.reflect.locate.ranking import locate, ranked
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.sandbox import outcome as run

SOURCE = b"""\
import os
LIMIT = 3
class A:
    size = LIMIT
    def grow(self, n):
        def inner(): return n
        while n < LIMIT:
            n = inner()
        return self.size
@os.wraps
def f(x=LIMIT):
    return A().grow(x)
"""
FILES = {"m.py": SOURCE, "empty.py": b"", "bad.py": b"def f(:\n", "test_m.py": b"import m\ndef test_0():\n    m.f()\n"}
GRAPH = graph_of(Source(path, data) for path, data in FILES.items())

files = st.sampled_from([*FILES, "m.py", "gone.py"])
lines = st.integers(0, 15)
frames = st.builds(run.Frame, files, lines, st.just("f"), st.booleans())
errors = st.sampled_from(["TypeError", "NameError", "AttributeError", "ImportError", "RecursionError", "SyntaxError"])
messages = st.sampled_from(["", "f() got an unexpected", "'A' object has no attribute 'x'", "module 'm' has no"])
failures = st.builds(run.Failure, errors, messages, st.lists(frames, max_size=4).map(tuple))
traces = st.dictionaries(files, st.lists(lines, unique=True).map(tuple))
statuses = st.sampled_from(["passed", "failed", "hung", "crashed", "skipped"])
kinds = st.sampled_from(["test", "doctest", "collection"])


@st.composite
def outcomes(draw):
    results = [
        run.TestResult(f"test_m.py::test_{n}", draw(statuses), 0, draw(kinds), "test_m.py", draw(st.none() | failures))
        for n in range(draw(st.integers(0, 6)))
    ]
    return run.Outcome(tuple(results), 0, run.Trace({result.id: draw(traces) for result in results}))


@given(outcomes())
def test_every_failure_is_in_one_group_and_every_suspect_is_sound(outcome):
    ignored = {"test_m.py::test_1"}
    groups = locate(GRAPH, outcome, ignored)
    assert sorted(test for group in groups for test in group.tests) == sorted({r.id for r in outcome.failing} - ignored)
    for group in groups:
        scores = [suspect.score for suspect in group.suspects]
        assert scores == sorted(scores, reverse=True)
        assert not scores or sum(scores) == pytest.approx(1)
        for suspect in group.suspects:
            node = GRAPH.node(suspect.node)
            assert suspect.file != "test_m.py"
            assert suspect.why.endswith(".")
            assert len(set(suspect.lines)) == len(suspect.lines) > 0
            assert all(node.start_line <= line <= max(node.end_line, 1) for line in suspect.lines)


def test_ranked_names_each_node_once_and_rewards_agreement():
    def group(**scores):
        return FailureGroup(("t",), tuple(Suspect(id, "m.py", id, score, (1,), "") for id, score in scores.items()))

    merged = ranked([group(a=0.6, b=0.4), group(b=0.5, c=0.5)])
    assert [(suspect.node, round(suspect.score, 2)) for suspect in merged] == [("b", 0.7), ("a", 0.6), ("c", 0.5)]
