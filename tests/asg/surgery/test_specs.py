import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regraft.asg.diff import changes_between, exact_diff
from regraft.asg.graph import build_graph, graph_of
from regraft.asg.patch import between, patched
from regraft.asg.source import Source
from regraft.asg.surgery import Import, perform, specs
from regraft.asg.surgery.performing import effects_of
from regraft.errors import RegraftError

FILES = {
    "shop/__init__.py": b"",
    "shop/cart.py": b"from shop.tax import rate\n\n\ndef total(net):\n    return net * rate()\n"
    b"\n\ndef old():\n    pass\n",
    "shop/tax.py": b"# coding: latin-1\r\ndef rate():\r\n    return 2  # \xe9\r\n",
    "shop/spare.py": b"",
    "test_cart.py": b"from unittest import mock\n\nmock.patch('shop.tax.rate')\n",
}
GRAPH = graph_of(Source(path, data) for path, data in FILES.items())
INDEPENDENT = [
    specs.Replace("shop.cart.total", "def total(net):\n    return math.ceil(net * rate())"),
    specs.AddImport("shop/cart.py", Import("math")),
    specs.Prune("shop.cart.old"),
    specs.Add("shop", "VERSION = 2"),
    specs.CreateFile("shop/new/fees.py", "FEE = 1\n"),
    specs.CreateFile("shop/new/__init__.py", ""),
    specs.MoveFile("shop/tax.py", "shop/vat.py"),
    specs.Redirect((("shop.tax", "shop.vat"),)),
    specs.DeleteFile("shop/spare.py"),
]


def after(*operations):
    return {path: source.saved for path, source in patched(GRAPH.sources, perform(GRAPH, operations)).items()}


def test_operations_across_files_are_made_together():
    assert after(*INDEPENDENT) == {
        "shop/__init__.py": b"VERSION = 2\n",
        "shop/cart.py": b"import math\n\nfrom shop.vat import rate\n\n\n"
        b"def total(net):\n    return math.ceil(net * rate())\n",
        "shop/new/__init__.py": b"",
        "shop/new/fees.py": b"FEE = 1\n",
        "shop/spare.py": None,
        "shop/tax.py": None,
        "shop/vat.py": FILES["shop/tax.py"],
        "test_cart.py": FILES["test_cart.py"].replace(b"tax", b"vat"),
    }


def test_each_operation_says_which_nodes_it_touched():
    assert [(effect.kind, effect.node) for effect in effects_of(GRAPH, INDEPENDENT)] == [
        ("replace", "shop.cart.total"),
        ("rewire", "shop.cart"),
        ("prune", "shop.cart.old"),
        ("add", "shop.VERSION"),
        ("create", "shop.new.fees"),
        ("create", "shop.new"),
        ("move", "shop.tax"),
        ("redirect", "shop.cart"),
        ("redirect", "test_cart"),
        ("delete", "shop.spare"),
    ]


@given(st.lists(st.sampled_from(INDEPENDENT), unique=True))
def test_the_graph_follows_and_the_patch_can_be_found_again(operations):
    changed = patched(GRAPH.sources, perform(GRAPH, operations))
    updated = GRAPH.updated(changed.values())
    assert updated.nodes == graph_of(updated.sources.values()).nodes
    again = patched(GRAPH.sources, between(GRAPH.sources, changed))
    assert {path: source.code for path, source in again.items() if path != "shop/vat.py"} == {
        path: source.code for path, source in changed.items() if path != "shop/vat.py"
    }


def test_git_applies_a_diff_in_which_files_come_and_go(make_repo):
    repo = make_repo(FILES)
    changed = patched(GRAPH.sources, perform(GRAPH, INDEPENDENT))
    subprocess.run(["git", "apply"], input=exact_diff(changes_between(GRAPH.sources, changed)), cwd=repo, check=True)
    assert build_graph(repo).sources == GRAPH.updated(changed.values()).sources


@pytest.mark.parametrize(
    "operations",
    [
        *([specs.CreateFile(path, "")] for path in ("../out.py", "/out.py", ".git/x.py", "a.pth", "shop/tax.py")),
        [specs.MoveFile("shop/tax.py", "shop/cart.py")],
        [specs.DeleteFile("notes.txt")],
        [specs.DeleteFile("shop/tax.py"), specs.MoveFile("shop/tax.py", "a.py")],
        [specs.CreateFile("a.py", "A = 1"), specs.MoveFile("shop/tax.py", "a.py")],
        [specs.EditSpan("shop/cart.py", 5, 9999, "")],
        [specs.EditSpan("shop/cart.py", 0, 9, "a"), specs.EditSpan("shop/cart.py", 3, 4, "b")],
    ],
)
def test_what_cannot_be_made_is_refused(operations):
    with pytest.raises(RegraftError):
        perform(GRAPH, operations)
