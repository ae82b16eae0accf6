import gc
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regraft.asg import parsing
from regraft.asg.export import export
from regraft.errors import RegraftError
from tests.asg.graphs import graph, source, targets

SHOP = """
from typing import overload
RATE = 2
DOUBLE = RATE * 2

class Till:
    kind = "till"

    def __init__(self):
        self.total = 0

    @property
    def cents(self):
        def scale(x): return x * RATE
        return scale(self.total)

    @cents.setter
    def cents(self, value):
        self.total = value

@overload
def pay(x: int): ...
async def pay(x):
    return getattr(x, "go")()
"""


def test_nodes():
    found = [(n.id, n.kind, n.qualname, n.start_line, n.end_line) for n in graph(SHOP).nodes if n.kind != "external"]
    assert found == [
        ("m", "module", "<module>", 1, 23),
        ("m.RATE", "variable", "RATE", 2, 2),
        ("m.DOUBLE", "variable", "DOUBLE", 3, 3),
        ("m.Till", "class", "Till", 5, 18),
        ("m.Till.kind", "variable", "Till.kind", 6, 6),
        ("m.Till.__init__", "function", "Till.__init__", 8, 9),
        ("m.Till.total", "variable", "Till.total", 9, 9),
        ("m.Till.cents", "function", "Till.cents", 11, 14),
        ("m.Till.cents.scale", "function", "Till.cents.scale", 13, 13),
        ("m.Till.cents#2", "function", "Till.cents", 16, 18),
        ("m.pay#2", "function", "pay", 20, 21),
        ("m.pay", "function", "pay", 22, 23),
    ]


def test_finding_ones_way():
    built = graph(SHOP)
    assert [built.node_at("m.py", line).id for line in (1, 2, 7, 9, 11, 13, 99)] == [
        *("m", "m.RATE", "m.Till", "m.Till.__init__", "m.Till.cents", "m.Till.cents.scale", "m")
    ]
    assert built.node_at("other.py", 1) is None
    assert (built.parent("m.Till.total").id, built.parent("m")) == ("m.Till", None)
    assert [node.name for node in built.children("m")] == ["RATE", "DOUBLE", "Till", "pay", "pay"]
    assert set(built.members("m.Till")) == {"kind", "__init__", "total", "cents"}
    assert {edge.source for edge in built.edges_to("m.RATE", "reads")} == {"m.DOUBLE", "m.Till.cents.scale"}
    assert targets(built, "m.Till.cents", "reads") == {"m.Till.total"}
    with pytest.raises(RegraftError, match="no node"):
        built.node("m.nothing")


def test_a_module_keeps_its_id_from_a_function_of_the_same_name():
    built = graph({"p/__init__.py": "def run(): ...", "p/run.py": ""})
    assert (built.node("p.run").kind, built.node("p.run#2").kind) == ("module", "function")


def test_a_body_starts_after_decorators_and_the_whole_header():
    built = graph({"m.py": "@wrap\ndef f(\n    a,\n):\n    return a\ndef g(): return 1\n"})
    assert (built.body_line("m.f"), built.body_line("m.g")) == (5, 6)


def test_tests_are_marked():
    code = "def test_a(): ...\ndef helper(): ...\nclass TestB:\n def test_c(self): ..."
    built = graph({"test_x.py": code, "x.py": code})
    assert [node.id for node in built.nodes if node.test] == [
        "test_x",
        "test_x.test_a",
        "test_x.TestB",
        "test_x.TestB.test_c",
    ]


def test_a_run_adds_observed_calls_and_coverage():
    static = graph(SHOP)
    calls = [("m.py", 14, "m.py", 13), ("m.py", 23, "m.py", 11), ("m.py", 14, "m.py", 14), ("gone.py", 1, "m.py", 8)]
    built = static.with_run(calls, {"t::a": {"m.py": (13,)}, "t::b": {"m.py": (9,), "gone.py": (1,)}})
    observed = [(edge.source, edge.target) for edge in built.edges if edge.observed]
    assert observed == [("m.Till.cents", "m.Till.cents.scale"), ("m.pay", "m.Till.cents")]
    assert [built.covering(id) for id in ("m.Till.cents.scale", "m.Till", "m.pay")] == [["t::a"], ["t::a", "t::b"], ()]
    assert targets(built, "m.pay") == {"m.Till.cents"}
    assert not targets(static, "m.pay")


def test_an_update_parses_only_what_changed(monkeypatch):
    before = graph({"a.py": "from b import f\nf()", "b.py": ""})
    parsed, parse = [], parsing.parse
    monkeypatch.setattr(parsing, "parse", lambda code: parsed.append(code) or parse(code))
    after = before.updated([source("b.py", "def f(): ...")]).resolved()
    assert parsed == [b"def f(): ..."]
    assert (targets(before, "a"), len(before.dangling)) == (set(), 1)
    assert (targets(after, "a"), len(after.dangling)) == ({"b.f"}, 0)


def test_building_leaves_the_interpreter_as_it_was():
    def settings():
        return gc.isenabled(), gc.get_freeze_count(), sys.getrecursionlimit()

    before = settings()
    graph(SHOP)
    assert settings() == before


STATEMENTS = [
    *("from .a import *", "from p.b import f, C", "import p.a", "from . import b", "import b", "__all__ = ['f']"),
    *("def f(x=None): return x", "def g(h): h(y=1)", "g(f)", "f(C()).go()", "C = D", "p.a.f(g)", "b.C().n", "x = = ("),
    "class C:\n  def go(self): self.n = f",
    "class D(C):\n  def go(self): super().go(); self.n()",
    "class C(D): pass",
]
PATHS = st.sampled_from(["p/__init__.py", "p/a.py", "p/b.py", "b.py", "src/p/a.py", "p.py"])
TEXTS = st.lists(st.sampled_from(STATEMENTS), max_size=6).map("\n".join) | st.just(b"\xff")
FILES = st.dictionaries(PATHS, TEXTS)


def everything(built):
    return export(built, "json"), [built.references(file) for file in built.sources]


@settings(max_examples=80)
@given(FILES, st.lists(FILES, min_size=1, max_size=3))
def test_an_updated_graph_equals_a_fresh_one(files, edits):
    first = built = graph(files)
    unchanged = everything(first)
    for edit in edits:
        built, files = built.updated(source(*item) for item in edit.items()), files | edit
        assert everything(built) == everything(graph(files))
    assert everything(first) == unchanged


TOKENS = re.findall(r"\w+|\s+|.", SHOP + "\n".join(STATEMENTS) + "\ntype T[U] = 'U'\nwith a as b: [c for c in d if e]")


@settings(max_examples=80)
@given(st.lists(st.tuples(st.integers(0, len(TOKENS)), st.integers(0, 4), st.sampled_from(["", *TOKENS])), max_size=8))
def test_damaged_code_still_gives_a_whole_graph(damage):
    tokens = list(TOKENS)
    for at, length, token in damage:
        tokens[at : at + length] = [token]
    built = graph({"m.py": "".join(tokens).encode()})
    assert all(edge.source in built and edge.target in built for edge in built.edges)
    assert all(found.scope in built and (found.target or found.scope) in built for found in built.references("m.py"))
