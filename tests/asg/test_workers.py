import sys
import tempfile

import pytest

from regraft.asg import parsing, workers
from regraft.asg.export import export
from tests.asg.graphs import graph

FILES = {
    "a.py": "from b import Base\nclass A(Base):\n    def go(self, n: 'A'):\n        return n.run(key=gone)",
    "b.py": "class Base:\n    def run(self):\n        self.next = x = [self]\n        x = x[0]\n        return x.go(x)",
    "c.py": "import a\nx = = (",
    "d.py": b"\xff",
    "e.py": "import a\na.A().run()",
}


def everything(files):
    built = graph(files)
    return export(built, "json"), [built.references(file) for file in built.sources]


@pytest.fixture
def share_out(monkeypatch):
    """Call it to use three processes from then on. It returns the code that this process goes on to parse."""

    def start():
        parsed, parse = [], parsing.parse
        monkeypatch.setattr(parsing, "parse", lambda code: parsed.append(code.decode()) or parse(code))
        monkeypatch.setattr(workers, "MIN_BYTES_PER_PROCESS", 1)
        monkeypatch.setattr(workers, "_cores", lambda: 3)
        return parsed

    return start


def test_workers_give_the_same_graph(share_out):
    alone, parsed = everything(FILES), share_out()
    assert everything(FILES) == alone
    assert parsed == [FILES["a.py"]]


@pytest.mark.parametrize("code", ["x = " + "[" * 600 + "f" + "]" * 600, "x: x = 1"], ids=["deep", "circular"])
def test_a_file_that_a_worker_cannot_hand_back_is_read_here(share_out, code):
    files = {"a.py": "#" * 5000, "b.py": code, "c.py": "import b"}
    alone, parsed = everything(files), share_out()
    assert everything(files) == alone
    assert parsed == [files["a.py"], code]


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (sys, "executable", ""),
        (sys, "executable", "/no/such/python"),
        (tempfile, "tempdir", "/no/such/folder"),
        (workers, "_PROGRAM", "raise SystemExit('no')"),
        (workers, "_PROGRAM", "import pickle, sys; sys.stdout.buffer.write(pickle.dumps('cut short')[:-5])"),
    ],
)
def test_the_graph_is_built_when_workers_fail(share_out, monkeypatch, capfd, owner, name, broken):
    alone = everything(FILES)
    share_out()
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, broken)
        assert everything(FILES) == alone
    assert capfd.readouterr() == ("", "")


def test_a_worker_imports_nothing_from_the_repo(share_out, monkeypatch, make_repo):
    repo = make_repo({f"{name}.py": "open('ran', 'w')" for name in ("pickle", "msgspec", "sitecustomize")})
    monkeypatch.chdir(repo)
    monkeypatch.syspath_prepend(repo)
    monkeypatch.setenv("PYTHONPATH", str(repo))
    parsed = share_out()
    graph(FILES)
    assert parsed == [FILES["a.py"]]
    assert not (repo / "ran").exists()
