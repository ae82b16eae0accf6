import sys
from pathlib import Path

import pytest

from regraft.asg.graph import build_graph
from regraft.reflect.locate.ranking import locate
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Sandbox


@pytest.fixture
def groups_of(make_repo, tmp_path):
    """Runs a tiny repo's tests and locates their failures."""

    def run(files, *args, test_seconds=30):
        repo = make_repo(files)
        with Sandbox(repo, Path(sys.executable), args, Policy(test_seconds=test_seconds), tmp_path) as sandbox:
            return locate(build_graph(repo), sandbox.run({}, trace=True))

    return run


@pytest.fixture
def suspects_of(groups_of):
    """The suspects of a repo with one fault, by node id, the likeliest first."""

    def run(*args, **options):
        (group,) = groups_of(*args, **options)
        return {suspect.node: suspect for suspect in group.suspects}

    return run
