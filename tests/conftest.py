import sys
from textwrap import dedent

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("REGRAFT_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(autouse=True)
def our_python(monkeypatch):
    """The repos under test have no environment, and some need what ours has."""
    monkeypatch.setenv("REGRAFT_PYTHON", sys.executable)


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    """The repos under test leave out our own pytest plugins unless they name them, as those double each start-up."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def make_repo(tmp_path):
    """Writes {path: content} as a repo. Text is dedented, and bytes are written as they are."""

    def write(files, name="my répo"):
        root = tmp_path / name
        root.mkdir(exist_ok=True)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
            (root / path).write_bytes(data)
        return root

    return write
