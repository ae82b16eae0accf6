import json
import os
import re
import subprocess
import sys

import networkx
import pydot
import pytest

from regraft.asg.export import View, export
from regraft.asg.graph import graph_of
from regraft.asg.source import Source
from regraft.errors import RegraftError
from tests.asg.graphs import graph

FILES = {
    "a.py": "import b, os\ndef f():\n    b.g()\n    b.g()\n    return b.g, gone",
    "b.py": "import a\ndef g():\n    import c\n    c.K().h()",
    "c.py": "import b\nclass K:\n    def h(self): self.i()\n    def i(self): ...",
}
HOSTILE = 'x"];<b>&amp;:`\\'


def shown(**view):
    data = json.loads(export(graph(FILES), "json", View(**view)))
    return {node["id"] for node in data["nodes"]}, {(e["source"], e["target"], e["kind"]) for e in data["edges"]}


def test_networkx_loads_the_json_with_no_edge_lost():
    built = graph(FILES)
    loaded = networkx.node_link_graph(json.loads(export(built, "json")))
    assert loaded.is_directed()
    assert (len(loaded), loaded.number_of_edges()) == (len(built.nodes), len(built.edges))
    assert sorted(edge["kind"] for edge in loaded["a.f"]["b.g"].values()) == ["calls", "calls", "reads"]
    assert [found["name"] for found in loaded.graph["dangling"]] == ["gone"]


def test_the_same_repo_gives_the_same_bytes(make_repo):
    script = """
import sys, pathlib
from regraft.asg.export import export
from regraft.asg.graph import build_graph
graph = build_graph(pathlib.Path(sys.argv[1]))
print(*(export(graph, format) for format in ("json", "dot", "mermaid", "graphml")))
"""
    repos = {"1": make_repo(FILES, "one"), "2": make_repo(dict(reversed(FILES.items())), "two")}
    one, two = (
        subprocess.check_output([sys.executable, "-c", script, repo], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed, repo in repos.items()
    )
    assert one == two


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_names_stay_text():
    built = graph({f"{HOSTILE}.py": "def __init__(): ..."})
    assert set(networkx.parse_graphml(export(built, "graphml").decode())) == {HOSTILE, f"{HOSTILE}.__init__"}
    [dot] = pydot.graph_from_dot_data(export(built, "dot").decode())
    assert (len(dot.get_nodes()), len(dot.get_edges())) == (2, 1)
    assert dot.get_nodes()[0].get_label() == r'"x\"];<b>&amp;amp;:`\\"'
    labels = re.findall(r'"(.*)"', export(built, "mermaid").decode())
    assert all(re.fullmatch(r"([a-z.]|#\d+;)+", label) for label in labels)
    assert re.sub(r"#(\d+);", lambda found: chr(int(found[1])), labels[0]) == HOSTILE


def test_levels():
    imports = {("a", "b", "imports"), ("b", "a", "imports"), ("b", "c", "imports"), ("c", "b", "imports")}
    assert shown(level="module") == ({"a", "b", "c"}, imports)
    nodes, edges = shown(level="class")
    assert nodes == {"a", "b", "c", "c.K"}
    assert ("b", "c.K", "calls") in edges


def test_cycles_leave_out_imports_that_wait():
    assert shown(cycles=True) == ({"a", "b"}, {("a", "b", "imports"), ("b", "a", "imports")})


def test_focus():
    assert shown(focus="K.i")[0] == {"c.K.i", "c.K.h", "c.K"}
    assert shown(focus="c.py", depth=0)[0] == {"c", "c.K", "c.K.h", "c.K.i"}
    assert "b.g" in shown(focus="K.i", depth=2)[0]
    assert shown(focus="a.f", level="module")[0] == {"a", "b"}


@pytest.mark.parametrize(
    ("format", "view", "message"),
    [("svg", View(), "no format"), ("json", View("c.K.hh"), "did you mean c.K.h"), ("json", View(depth=-1), "depth")],
)
def test_bad_requests(format, view, message):
    with pytest.raises(RegraftError, match=message):
        export(graph(FILES), format, view)


def test_the_paths_between_two_nodes_and_a_picture_without_builtins():
    code = b"def a(): b(); c(); x()\ndef b(): d()\ndef c(): d(len)\ndef d(): y()\ndef x(): ...\ndef y(): ...\n"
    graph = graph_of([Source("m.py", code)])
    for ends in (("a", "d"), ("d", "a")):
        data = json.loads(export(graph, "json", View(between=ends)))
        assert [node["id"] for node in data["nodes"]] == ["m.a", "m.b", "m.c", "m.d"] and len(data["edges"]) == 4
    with pytest.raises(RegraftError, match=r"no path between m\.x and m\.y"):
        export(graph, "json", View(between=("x", "y")))
    assert [b"builtins" in export(graph, format) for format in ("json", "dot", "mermaid")] == [True, False, False]
