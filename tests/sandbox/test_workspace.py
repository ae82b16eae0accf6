import os
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regraft.errors import RegraftError
from regraft.sandbox.backends.landlock import Landlock
from regraft.sandbox.scratch import remove
from regraft.sandbox.snapshot import Snapshot
from regraft.sandbox.workspace import Workspace

ORIGINAL = {"a.py": b"a", "pkg/b.py": b"b", "pkg/sub/c.py": b"c"}
FILES = [*ORIGINAL, "new.py", "pkg/new/d.py", "pkg/new/deep/e.py"]


def make_workspace(folder):
    for path, data in {**{f"repo/{path}": data for path, data in ORIGINAL.items()}, "outside/b.py": b"mine"}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    snapshot = Snapshot(folder / "repo", folder / "snapshot", Landlock(), [], folder / "scratch")
    return closing(Workspace(snapshot, folder / "work"))


def contents(root):
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in root.rglob("*")}


def damage(how, path, outside):
    if how == "write":
        path.write_bytes(b"x")
    elif how == "lock":
        path.chmod(0)
    elif how == "move":
        path.rename(path.with_name("moved"))
    else:
        remove(path)
        if how == "folder":
            path.mkdir()
        elif how == "link":
            path.symlink_to(outside / "b.py" if path.suffix else outside)


damages = st.tuples(
    st.sampled_from(["write", "lock", "move", "remove", "folder", "link"]),
    st.sampled_from([*FILES, "pkg", "pkg/sub", "pkg/new"]),
)
rounds = st.tuples(
    st.dictionaries(st.sampled_from(FILES), st.sampled_from([b"1", b"2"])), st.lists(damages, max_size=4)
)


@given(st.lists(rounds, min_size=2, max_size=5), st.booleans())
def test_whatever_tests_do_the_next_use_starts_clean(rounds, notified):
    with tempfile.TemporaryDirectory() as name, make_workspace(Path(name).resolve()) as workspace:
        outside = Path(name, "outside")
        if not notified:
            workspace.close()
        for files, damages in rounds:
            workspace.reset()
            workspace.lay(files)
            wanted = ORIGINAL | files
            folders = {str(folder): False for path in wanted for folder in Path(path).parents[:-1]}
            assert contents(workspace.copy) == wanted | folders
            assert contents(outside) == {"b.py": b"mine"}
            for how, path in damages:
                if Path(os.path.realpath(workspace.copy / path)).is_relative_to(workspace.copy):
                    with suppress(OSError):
                        damage(how, workspace.copy / path, outside)
        workspace.reset()


@pytest.mark.parametrize(
    "path", ["../escape.py", "pkg/../../escape.py", "/escape.py", "away/b.py", "pkg", "..", ".git/x"]
)
def test_no_file_is_laid_outside_the_copy(tmp_path, path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    (tmp_path / "repo/away").symlink_to(tmp_path / "outside")
    with make_workspace(tmp_path) as workspace, pytest.raises(RegraftError, match="not a file inside the repo"):
        workspace.lay({path: b"lost"})
