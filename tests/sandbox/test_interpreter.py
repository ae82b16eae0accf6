import shutil
import sys
import venv
from contextlib import suppress
from pathlib import Path

import pytest

from regraft.errors import RegraftError
from regraft.sandbox.environments import find_python
from tests.sandbox.samples import CONFINING


def test_what_is_no_python_is_refused(tmp_path, open_sandbox):
    with pytest.raises(RegraftError, match="nowhere is not a Python"):
        find_python(tmp_path, "nowhere")
    with pytest.raises(RegraftError, match="not a working Python"):
        open_sandbox({}, python=shutil.which("true"))
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("backend", CONFINING)
@pytest.mark.parametrize("how", ["a script for python", "a .pth file"])
def test_nothing_in_the_repos_environment_runs_outside(tmp_path, make_repo, open_sandbox, backend, how):
    repo, outside = make_repo({}), tmp_path / "outside"
    venv.create(repo / ".venv", symlinks=True)
    python = repo / ".venv/bin/python"
    if how == "a .pth file":
        (next(repo.glob(".venv/lib/*/site-packages")) / "a.pth").write_text(f"import os; os.mkdir({str(outside)!r})\n")
    else:
        python.unlink()
        python.write_text(f"#!/bin/sh\nmkdir '{outside}'\n")
        python.chmod(0o755)
    with suppress(RegraftError):
        open_sandbox(repo, python=find_python(repo, str(python)), backend=backend).run({})
    assert not outside.exists()


def test_an_environment_cannot_have_a_folder_without_python_opened(tmp_path, make_repo, open_sandbox):
    private = make_repo({"id_rsa": "mine"}, "private")
    repo = make_repo({"test_a.py": f"def test_read():\n    open('{private}/id_rsa')\n"})
    venv.create(repo / ".venv", symlinks=True)
    listed = f"{private}\n{Path(pytest.__file__).parent.parent}\n"
    (next(repo.glob(".venv/lib/*/site-packages")) / "a.pth").write_text(listed)
    (result,) = open_sandbox(repo, python=repo / ".venv/bin/python").run({}).results
    assert result.failure.error in ("FileNotFoundError", "PermissionError")


def test_a_version_managers_script_is_followed_to_its_interpreter(tmp_path, make_repo):
    shim = make_repo({"python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'}, "shims") / "python"
    shim.chmod(0o755)
    assert find_python(make_repo({}), str(shim)) == Path(sys.executable)
