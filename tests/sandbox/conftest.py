import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from regraft.errors import RegraftError
from regraft.sandbox.isolation import choose_backend
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Sandbox

# Set this to run these tests against another Python, or another pytest.
PYTHON = os.environ.get("REGRAFT_TEST_PYTHON", sys.executable)


@pytest.fixture
def open_sandbox(tmp_path, make_repo):
    """Takes a repo, or its files."""
    with ExitStack() as stack:

        def start(repo, *arguments, python=PYTHON, **policy):
            if "backend" in policy:
                try:
                    choose_backend(Policy(**policy))
                except RegraftError as error:
                    pytest.skip(str(error))
            root = repo if isinstance(repo, Path) else make_repo(repo)
            return stack.enter_context(Sandbox(root, Path(python), arguments, Policy(**policy), tmp_path / "scratch"))

        yield start
