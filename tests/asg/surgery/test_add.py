import pytest

from regraft.asg.surgery import Import, add_import, add_node, imports_for
from regraft.errors import RegraftError
from tests.asg.surgery.programs import after, graph

NEW = "def new():\n    pass\n"


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("", NEW),
        ("X = 1", f"X = 1\n\n\n{NEW}"),
        ("import os\n\n\n# Why.\ndef f():\n    new()\n", f"import os\n\n\n{NEW}\n\n# Why.\ndef f():\n    new()\n"),
        ("X = 1\n\n\nif __name__ == 'm':\n    pass\n", f"X = 1\n\n\n{NEW}\n\nif __name__ == 'm':\n    pass\n"),
        ("#!/bin/python\nnew()\n", f"#!/bin/python\n{NEW}\n\nnew()\n"),
    ],
)
def test_a_function_goes_before_its_first_user(before, expected):
    assert after(add_node(graph({"m.py": before}), "m", NEW)) == {"m.py": expected}


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("class A:\n\tx = 1\n", "class A:\n\tx = 1\n\n\tdef new():\n\t\tpass\n"),
        ("class A:\n    pass\n", "class A:\n    def new():\n        pass\n"),
        ("class A: x = 1\n", "class A:\n    x = 1\n\n    def new():\n        pass\n"),
    ],
)
def test_a_method_takes_the_style_of_its_class(before, expected):
    assert after(add_node(graph({"m.py": before}), "m.A", NEW)) == {"m.py": expected}


def test_a_class_goes_below_its_base():
    code = after(add_node(graph({"m.py": "def f():\n    New()\n\n\nclass Base: ...\n"}), "m", "class New(Base): ..."))
    assert code["m.py"].endswith("class Base: ...\n\n\nclass New(Base): ...\n")


@pytest.mark.parametrize(("parent", "text"), [("m", "def f(:"), ("m", "# nothing"), ("m.f", NEW), ("nowhere", NEW)])
def test_a_bad_request_is_refused(parent, text):
    with pytest.raises(RegraftError):
        add_node(graph({"m.py": "def f(): ..."}), parent, text)


@pytest.mark.parametrize(
    ("before", "wanted", "expected"),
    [
        (
            '"""Doc."""\nfrom __future__ import annotations\n\n\ndef f(): ...\n',
            Import("math"),
            '"""Doc."""\nfrom __future__ import annotations\n\nimport math\n\n\ndef f(): ...\n',
        ),
        ("# Licence.\n\n# Why.\nX = 1\n", Import("math"), "# Licence.\n\nimport math\n\n# Why.\nX = 1\n"),
        ("import abc\nimport os\n", Import("math"), "import abc\nimport math\nimport os\n"),
        ("from .lib import a\n", Import("math"), "import math\n\nfrom .lib import a\n"),
        ("from .lib import a, c\n", Import("p.lib", "b"), "from .lib import a, b, c\n"),
        (
            "from .lib import (\n    a,  # first\n)\n",
            Import("p.lib", "b"),
            "from .lib import (\n    a,  # first\n    b,\n)\n",
        ),
        ("from .lib import *\n", Import("p.lib", "b"), "from .lib import *\nfrom .lib import b\n"),
        ("from .lib import a\n", Import("p.more", "b"), "from .lib import a\nfrom .more import b\n"),
        ("from p.lib import a\n", Import("p.more", "b"), "from p.lib import a\nfrom p.more import b\n"),
        ("X = b\nfrom .lib import a\n", Import("p.lib", "b"), "from .lib import b\n\nX = b\nfrom .lib import a\n"),
    ],
)
def test_an_import_goes_in_its_place(before, wanted, expected):
    files = {"p/__init__.py": "", "p/lib.py": "", "p/more.py": "", "p/m.py": before}
    assert after(add_import(graph(files), "p/m.py", wanted)) == {"p/m.py": expected}


def test_an_import_that_is_there_is_not_doubled():
    assert add_import(graph({"m.py": "import os\n"}), "m.py", Import("os")).patch == ()


def test_the_repo_comes_before_the_standard_library():
    found = imports_for(graph({"m.py": "Path('a')", "routes.py": "class Path: ..."}), "m.py", "Path")
    assert found[:2] == [Import("routes", "Path"), Import("pathlib", "Path")]
