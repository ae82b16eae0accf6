import pytest

from regraft.asg.graph import build_graph
from tests.asg.graphs import dangling, graph

PACKAGE = {
    "p/__init__.py": "",
    "p/a.py": "def f(x, /, y, *, z=0): ...\nclass C:\n def __init__(self, n=0): self.n = n\n def go(self, fast=0): ...",
}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def g(): return math.pi", ("name", "math", None)),
        ("class K:\n x = 1\n def g(self): return x", ("name", "x", None)),
        ("def g():\n global count\n return count", ("name", "count", None)),
        ("try: gone()\nexcept Exception: pass", ("name", "gone", None)),
        ("__all__ = ['gone']", ("name", "gone", None)),
        ("from p import a\na.gone()", ("attribute", "gone", "p.a")),
        ("import p.a\np.a.C.gone", ("attribute", "gone", "p.a.C")),
        ("from p.a import C\ndef g():\n c = C()\n c.gone()", ("attribute", "gone", "p.a.C")),
        ("from p.a import C\ndef g(c: C): c.gone", ("attribute", "gone", "p.a.C")),
        ("class K(dict):\n def g(self): self.get(1); self.gone()", ("attribute", "gone", "p.m.K")),
        ("from p.a import C\nclass K(C):\n def gone(self): super().gone()", ("attribute", "gone", "p.m.K")),
        ("from p.gone import f\nf()", ("module", "p.gone", "p")),
        ("import p.gone.deeper", ("module", "p.gone.deeper", "p")),
        ("from .gone import f", ("module", ".gone", "p")),
        ("from .a import f, gone\ngone()", ("imported", "gone", "p.a")),
        ("from . import gone", ("imported", "gone", "p")),
        ("from .a import f\nf(1, y=2, zz=3)", ("keyword", "zz", "p.a.f")),
        ("from .a import f\nf(x=1, y=2)", ("keyword", "x", "p.a.f")),
        ("from .a import C\nC(m=1)", ("keyword", "m", "p.a.C.__init__")),
        ("from .a import C\nC().go(slow=1)", ("keyword", "slow", "p.a.C.go")),
    ],
)
def test_what_dangles(code, expected):
    built = graph({**PACKAGE, "p/m.py": code})
    [found] = built.dangling
    assert (found.kind, found.name, found.owner) == expected
    assert code.encode()[found.start_byte : found.end_byte].decode() == found.name
    assert found in built.references("p/m.py")


@pytest.mark.parametrize(
    "code",
    [
        "print(len, __name__, __file__, WindowsError)",
        "import yaml\nfrom numpy.linalg import norm\nyaml.anything",
        "from os.path import *\njoin",
        "try:\n from .fast import f\nexcept ImportError:\n from .a import f",
        "try: unicode\nexcept NameError: pass",
        "import pytest\nfrom .a import C, f\nwith pytest.raises((AttributeError, TypeError)): C().gone; f(gone=1)",
        "globals().update(x=1)\nx",
        "def g():\n global made\n made = 1\nmade",
        "import ext\nclass K(ext.Base):\n def g(self): self.theirs",
        "class K:\n def __getattr__(self, name): ...\nK().anything",
        "class K:\n def __init__(self, **kw): self.__dict__.update(kw)\nK().anything",
        "class K: ...\ndef fill(o, name): setattr(o, name, 1)\nk = K()\nfill(k, 'x')\nk.x",
        "class K: ...\nk = K()\nk.late = 1\nk.late",
        "class K:\n __slots__ = ('x',)\n def g(self): return self.x",
        "class K:\n def g(self): return self.hook()\nclass L(K):\n def hook(self): ...",
        "class SizeMixin:\n def g(self): return self.size",
        "class K:\n def g(self): return super().g() + self.size",
        "class K:\n def g(self): return self.x if hasattr(self, 'x') else 0",
        "import ext\n@ext.model\nclass K: ...\nK.objects\nK(x=1)",
        "import ext\nclass K(metaclass=ext.Meta): ...\nK.objects",
        "import enum\nclass K(enum.Enum):\n A = 1\nK.A.value",
        "from dataclasses import dataclass\nfrom .a import C\n@dataclass\nclass K(C):\n x: int\nK(x=1).x",
        "import ext\n@ext.inject\ndef g(): ...\ng(extra=1)",
        "def g(**options): ...\ng(any=1)",
        "from .a import C\ndef g(x, c):\n y = C()\n if c: y = x\n y.other",
        "from typing import Literal\ndef g(x: Literal['fast'], y: 'some prose', z: 'Later'): ...",
        "def broken(:\n  return what",
    ],
)
def test_no_false_alarm(code):
    assert dangling({**PACKAGE, "p/m.py": code}) == []


def test_modules_that_may_hold_anything(make_repo):
    files = {
        "p/__init__.py": "",
        "p/fast.pyx": "",
        "p/binary.py": b"\xff\xfe",
        "p/lazy.py": "def __getattr__(name): ...",
        "p/broken.py": "def f(:",
        "p/m.py": "from .fast import a\nfrom .binary import b\nfrom .lazy import c\nfrom .broken import d",
    }
    assert not build_graph(make_repo(files)).dangling


def test_a_namespace_package_dangles_only_where_it_holds_modules():
    code = "import acme.billing.money, acme.billing.gone, acme.other_distribution"
    assert [name for _, name, _ in dangling({"acme/billing/money.py": "", "m.py": code})] == ["acme.billing.gone"]


def test_references_to_a_node():
    code = "from p.a import f as g, C\nimport p.a\n__all__ = ['C']\né = g(1, y=2), p.a.f\ndef h(c: 'C'): return c.n"
    built = graph({**PACKAGE, "m.py": code})

    def spelled(id):
        return [(r.kind, code.encode()[r.start_byte : r.end_byte].decode()) for r in built.references_to(id)]

    assert spelled("p.a.f") == [("imported", "f"), ("name", "g"), ("keyword", "y"), ("attribute", "f")]
    assert spelled("p.a.C") == [("imported", "C"), ("name", "C"), ("name", "C")]
    assert spelled("p.a.C.n") == [("attribute", "n")]
    assert "c" not in [found.name for found in built.references("m.py")]
