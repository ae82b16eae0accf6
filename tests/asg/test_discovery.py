import os

import pytest

from regraft.asg.graph import build_graph
from regraft.asg.parsing import MAX_BYTES, MAX_NESTING
from regraft.errors import RegraftError
from tests.asg.graphs import graph, targets
from tests.repos import git


def test_environments_and_build_output_are_skipped(make_repo):
    skipped = [
        "any/pyvenv.cfg",
        "any/x.py",
        ".tox/x.py",
        "build/lib/x.py",
        "node_modules/x.py",
        "c/conda-meta/a",
        "c/x.py",
    ]
    kept = ["build2/x.py", "dist/__init__.py", "env/x.py", "p/__init__.py", "p/build/x.py"]
    assert list(build_graph(make_repo(dict.fromkeys(skipped + kept, ""))).sources) == kept


def test_links_and_pipes_are_not_followed(make_repo):
    outside, repo = make_repo({"secret.py": "KEY = 1"}, "outside"), make_repo({"a.py": "from .link import KEY"})
    (repo / "link.py").symlink_to(outside / "secret.py")
    (repo / "folder").symlink_to(outside)
    (repo / "loop").symlink_to(repo / "loop")
    os.mkfifo(repo / "pipe.py")
    built = build_graph(repo)
    assert list(built.sources) == ["a.py"]
    assert built.problems == {"link.py": "skipped: a link out of the repo", "pipe.py": "skipped: not a regular file"}
    assert not built.dangling


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"#" * (MAX_BYTES + 1), "larger than 5 MB"),
        (b"x = " + b"[" * 50_000 + b"]" * 50_000, "nested"),
        (b"x = " + b"a + " * 50_000 + b"a", "nested"),
        (b"".join(b" " * depth + b"if x:\n" for depth in range(600)), "nested"),
        (b"\x00\xff\xfe", "encoding"),
        (b"# coding: nonsense\n", "encoding"),
        (b"# coding: hex\n", "encoding"),
    ],
    ids=range(7),
)
def test_a_file_past_a_limit_is_skipped_and_named(make_repo, content, why):
    built = build_graph(make_repo({"bad.py": content, "good.py": "def f(): ..."}))
    assert why in built.problems["bad.py"]
    assert [node.id for node in built.nodes] == ["good", "good.f"]


@pytest.mark.parametrize("wrap", ["f({})", "{}.x", "[{}]", "({} or f)", "f if f else {}", "{}[0]", "{}.get()"])
def test_nesting_up_to_the_limit_is_read(wrap):
    code = "f()"
    for _ in range(MAX_NESTING // 2 - 5):
        code = wrap.format(code)
    built = graph(f"def f(x): return x\ndef g(): return {code}")
    assert not built.problems
    assert targets(built, "m.g") == {"m.f"}


def test_long_chains_of_definitions_are_read():
    aliases = "".join(f"a{n + 1} = a{n}\n" for n in range(6000))
    built = graph(f"def g(): a6000().go()\nclass a0:\n def go(self): ...\n{aliases}")
    assert targets(built, "m.g") == {"m.a0", "m.a0.go"}


def test_a_file_keeps_what_did_parse():
    built = graph("def before(): ...\n\nx = = 1\n\ndef after(): before()\n")
    assert built.problems == {"m.py": "parsed in part: a syntax error near line 3"}
    assert targets(built, "m.after") == {"m.before"}


def test_other_encodings_and_line_endings():
    node = graph({"m.py": "# coding: latin-1\r\n# é\r\ndef café(): ...\r\n".encode("latin-1")}).node("m.café")
    assert (node.start_line, node.start_byte) == (3, 23)


def test_no_code_of_the_repo_runs(make_repo, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    assert len(build_graph(make_repo({"setup.py": code, "p/__init__.py": code, "m.py": "import p"})).sources) == 3
    assert not (tmp_path / "ran").exists()


def test_a_path_that_is_no_folder(tmp_path):
    with pytest.raises(RegraftError, match="not a folder"):
        build_graph(tmp_path / "missing")


def test_what_git_ignores_is_left_out_unless_it_is_tracked_or_in_a_package(make_repo):
    files = [
        "main.py",
        "old/a.py",
        "lib/a.py",
        "scratch.py",
        "keep_me.py",
        "pkg/__init__.py",
        "pkg/_version.py",
        "sub/a.py",
    ]
    ignores = {
        ".gitignore": b"\xef\xbb\xbfold/\r\nlib/\r\nscratch.py\r\n_version.py\r\nkeep_*\r\n!keep_me.py\r\n",
        "sub/.gitignore": "a.py",
    }
    repo = make_repo({**dict.fromkeys(files, ""), **ignores, "main.py": "import scratch\nfrom old import a\n"})
    git(repo, "init")
    git(repo, "add", "--force", "lib")
    graph = build_graph(repo)
    assert list(graph.sources) == ["keep_me.py", "lib/a.py", "main.py", "pkg/__init__.py", "pkg/_version.py"]
    assert not graph.dangling
