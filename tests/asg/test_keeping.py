import subprocess
import sys

import pytest

from regraft.asg import files
from regraft.asg.export import View, export
from regraft.asg.graph import build_graph
from regraft.asg.keeping import kept_graph
from regraft.asg.source import Source
from tests.repos import edit

FILES = {
    "a.py": "import b\n\ndef f():\n    return b.g(nowhere)\n" + "# padding\n" * 11_000,
    "b.py": "def g(x): ...\n",
    "c.py": "def (",
}


def test_a_kept_graph_is_the_same_and_parses_nothing_until_it_must(make_repo, tmp_path, monkeypatch):
    repo, file = make_repo(FILES), tmp_path / "kept/graph"
    first = kept_graph(repo, file)
    with monkeypatch.context() as patch:
        patch.setattr(files, "read_all", None)
        second = kept_graph(repo, file)
        assert export(second, "json") == export(first, "json") == export(second, "json", View())
    assert second.members("a") == first.members("a")
    assert "b.h" in second.updated([Source("b.py", b"def h(): ...\n")])


@pytest.mark.parametrize("change", ["edit", "new file", "damage"])
def test_a_kept_graph_is_never_stale(make_repo, tmp_path, change):
    repo, file = make_repo(FILES), tmp_path / "graph"
    kept_graph(repo, file)
    if change == "edit":
        edit(repo, "b.py", "g", "h")
    elif change == "new file":
        (repo / "d.py").touch()
    else:
        file.write_bytes(file.read_bytes()[:50])
    assert export(kept_graph(repo, file), "json") == export(build_graph(repo), "json")


@pytest.mark.parametrize("format", ["json", "html", "dot", "mermaid", "graphml"])
def test_the_graph_needs_nothing_that_windows_lacks(make_repo, format):
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['regraft.sandbox', 'fcntl', 'resource']));"
        "import regraft; assert 'b.g' in regraft.graph(sys.argv[1]);"
        "from regraft.reflect.cli.app import main; main(['graph', *sys.argv[1:]])"
    )
    done = subprocess.run([sys.executable, "-c", code, make_repo(FILES), "--format", format], capture_output=True)
    assert done.returncode == 0 and b"b.g" in done.stdout, done.stderr
