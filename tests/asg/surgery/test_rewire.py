import pytest

from regraft.asg.surgery import redirect, rename, rewire
from regraft.errors import RegraftError
from tests.asg.surgery.programs import after, graph


def test_a_rename_goes_through_re_exports_and_stops_at_aliases():
    files = {
        "p/__init__.py": "from .lib import old\n__all__ = ['old']\n",
        "p/lib.py": "def old(): ...\n",
        "a.py": "import p\np.old()\n",
        "b.py": "from p import old as mine\nmine()\n",
        "c.py": "from p import *\ndef f(x: 'list[old]'):\n    return f'{old()}'\n",
    }
    assert after(rename(graph(files), "p.lib.old", "new")) == {k: v.replace("old", "new") for k, v in files.items()}


def test_namesakes_stay():
    code = """\
def NAME(): ...
def f(old, g=NAME):
    return old, x.old, g(old=1), "old"
def h():
    return [old for old in NAME()], lambda old: old
class C:
    old = NAME
    new = old
    def m(self):
        return NAME
"""
    whole = graph({"m.py": code.replace("NAME", "old")})
    assert after(rename(whole, "m.old", "fresh")) == {"m.py": code.replace("NAME", "fresh")}


def test_an_importer_that_has_the_new_name_gets_an_alias():
    files = {"lib.py": "def old(): ...\n", "m.py": "from lib import old\ndef f(new):\n    old(new)\n"}
    assert after(rename(graph(files), "lib.old", "new"))["m.py"] == files["m.py"].replace("old\n", "new as old\n")


@pytest.mark.parametrize("name", ["hidden", "f", "class", "a.b"])
def test_a_name_that_cannot_be_used_is_refused(name):
    with pytest.raises(RegraftError):
        rename(graph({"m.py": "def old(): ...\ndef f(hidden):\n    old()\n"}), "m.old", name)


def test_an_attribute_is_renamed_where_it_is_set_and_read():
    code = "class A:\n    def __init__(self):\n        self.old = 1\n    def f(self):\n        self.old += 1\nA().old\n"
    assert after(rename(graph({"m.py": code}), "m.A.old", "new")) == {"m.py": code.replace("old", "new")}


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("from p.old import f\n", "p.new"),
        ("from p.new import old\nold()\n", "f"),
        ("def g(new): ...\ng(old=1)\n", "new"),
    ],
)
def test_dangling_references_are_rewired(code, name):
    whole = graph({"p/__init__.py": "", "p/new.py": "def f(): ...", "m.py": code})
    operation = rewire(whole, whole.dangling, name)
    assert after(operation) == {"m.py": code.replace("old", name.removeprefix("p."))}
    assert not operation.graph.dangling


def test_an_attribute_of_a_module_follows_its_name_elsewhere():
    whole = graph({"a.py": "X = 1", "b.py": "def f(): ...", "m.py": "import a\n\na.f(a.X)\n"})
    assert after(redirect(whole, {"a.f": "b.f"})) == {"m.py": "import a\nfrom b import f\n\nf(a.X)\n"}
