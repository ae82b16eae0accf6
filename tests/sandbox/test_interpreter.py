import shutil
import sys
from pathlib import Path

import pytest

from regraft.errors import RegraftError
from regraft.sandbox.interpreter import find_python


def test_the_default_is_the_repos_then_the_active_environment_then_our_own(tmp_path, monkeypatch):
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert find_python(tmp_path, None) == Path(sys.executable)
    for name in ("active", ".venv"):
        python = tmp_path / name / "bin/python"
        python.parent.mkdir(parents=True)
        python.symlink_to(sys.executable)
        assert find_python(tmp_path, None) == python
    monkeypatch.chdir(tmp_path)
    assert (
        find_python(tmp_path, "active") == find_python(tmp_path, "active/bin/python") == tmp_path / "active/bin/python"
    )


def test_what_is_no_python_is_refused(tmp_path, open_sandbox):
    with pytest.raises(RegraftError, match="nowhere is not a Python"):
        find_python(tmp_path, "nowhere")
    with pytest.raises(RegraftError, match="not a working Python"):
        open_sandbox({}, python=shutil.which("true"))
    assert not list((tmp_path / "scratch").iterdir())
