import sys
from math import inf
from pathlib import Path
from textwrap import dedent

import pytest

from regraft.asg.graph import build_graph
from regraft.asg.patch import replace_lines
from regraft.reflect.gate.context import TrialContext
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Sandbox

FILES = {
    "post.py": '''
        def fee(weight, zone):
            """>>> fee(1, "home")
            3
            """
            if weight is not None and weight < 0:
                raise ValueError("negative weight")
            if zone == "hom":
                return 3
            rate = 2
            return weight * rate

        def label(zone):
            return zone.upper()
    ''',
    "test_post.py": """
        import doctest
        from post import fee

        def test_abroad():
            assert fee(14, "abroad") == 42
            assert fee(15, "abroad") == 45

        def test_nothing():
            assert fee(0, "abroad") == 0

        def test_many():
            assert [fee(0, "x") for _ in range(5)] == [0] * 5
    """,
}


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    repo = tmp_path_factory.mktemp("repo")
    for name, text in FILES.items():
        (repo / name).write_text(dedent(text).lstrip())
    with Sandbox(repo, Path(sys.executable), (), Policy(), tmp_path_factory.mktemp("scratch")) as sandbox:
        outcome = sandbox.run({}, trace=True)
        yield TrialContext(sandbox, build_graph(repo), {}, outcome, ("test_post.py::test_abroad",), inf)


@pytest.fixture
def change(context):
    """The patch that puts new text in place of old."""

    def patch(old, new, file="post.py"):
        source = context.graph.sources[file]
        assert old in source.code.decode()
        return replace_lines(source, 1, source.code.count(b"\n"), source.code.decode().replace(old, new))

    return patch
