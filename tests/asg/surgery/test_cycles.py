import pytest

from regraft.asg.surgery import cut_cycle, cuts
from regraft.errors import RegraftError
from tests.asg.surgery.programs import after, graph

B = "from .a import A\n\n\nclass B(A): ...\n"


def package(a):
    return graph({"p/__init__.py": "", "p/a.py": a, "p/b.py": B})


def test_a_name_that_many_functions_use_is_reached_through_its_module():
    methods = "".join(f"    def m{index}(self):\n        return B\n" for index in range(7))
    cut = cut_cycle(package(f"from .b import B\n\n\nclass A:\n{methods}"), ["p.a", "p.b"])
    assert after(cut) == {"p/a.py": f"from . import b\n\n\nclass A:\n{methods.replace('B', 'b.B')}"}


def test_an_import_joins_the_type_checking_block():
    head = "from __future__ import annotations\n\nimport typing as t\n"
    block = "\nif t.TYPE_CHECKING:\n    import os\n"
    rest = "\n\nclass A:\n    b: B\n"
    cut = cut_cycle(package(f"{head}from .b import B\n{block}{rest}"), ["p.a", "p.b"])
    assert after(cut) == {"p/a.py": f"{head}{block}    from .b import B\n{rest}"}


def test_the_import_that_was_added_last_is_cut_first():
    files = {
        "a.py": "from b import g\nimport os\n\n\ndef f():\n    g()\n",
        "b.py": "import os\nfrom a import f\n\n\ndef g():\n    f()\n",
    }
    assert cuts(graph(files), ["a", "b"])[0].summary == "defer the import of a in b.py"


def test_a_cycle_that_both_sides_need_on_import_cannot_be_cut():
    with pytest.raises(RegraftError, match="a module of its own"):
        cut_cycle(package("from .b import B\n\n\nclass A(B): ...\n"), ["p.a", "p.b"])
