import pytest

from regraft.asg.diff import FileChange
from regraft.reflect.report.html.patched_graph import PatchedGraph
from regraft.reflect.report.html.picture import Hunk
from tests.asg.graphs import graph

CART = """\
class Cart:
    def add(self, item):
        if item:
            return count(self)

    def size(self):
        return count(self)


@staticmethod
def count(cart):
    return 1
"""
NEW = "@staticmethod\ndef weigh(cart):\n    return 1\n\n\n"


def patched(before, after):
    files = {"m.py": before.encode()} if before is not None else {}
    return PatchedGraph(graph(files), [FileChange("m.py", files.get("m.py"), after and after.encode())])


@pytest.mark.parametrize(
    ("before", "changed"),
    [
        (CART.replace("Cart:", "Cart"), "m.Cart"),
        (CART.replace("item):", "item)"), "m.Cart.add"),
        (CART.replace("item:", "item"), "m.Cart.add"),
        (CART.replace("item):", "item:"), "m.Cart.add"),
        (CART.replace("    return 1", "return 1"), "m.count"),
        (CART.replace("    def size", "  def size"), "m.Cart.size"),
    ],
)
def test_mended_syntax_changes_one_node_and_no_edge(before, changed):
    mended = patched(before, CART)
    assert (mended.surgery, mended.moved_edges()) == ({changed: "changed"}, [])
    shape = mended.shape(changed)
    assert (mended.text(shape), len(shape.hunks)) == (before, 1)


@pytest.mark.parametrize(
    ("before", "after", "surgery"),
    [
        (CART, CART.replace("Cart", "Basket"), {"m.Cart": "changed"}),
        (CART, CART.replace("def size", "def length"), {"m.Cart.size": "changed"}),
        (CART, CART.replace("@static", NEW + "@static"), {"m.weigh": "added"}),
        (CART.replace("@static", NEW + "@static"), CART, {"m.weigh": "removed"}),
        (CART, "import os\n" + CART, {"m": "changed"}),
        (None, CART, {"m": "added"}),
        (CART, None, {"m": "removed"}),
    ],
)
def test_only_what_the_patch_touches_is_marked(before, after, surgery):
    assert patched(before, after).surgery == surgery


def test_a_renamed_node_keeps_its_edges():
    renamed = patched(CART, CART.replace("count", "tally"))
    assert set(renamed.surgery) == {"m.Cart.add", "m.Cart.size", "m.count"}
    assert renamed.moved_edges() == []
    assert renamed.shape("m.count").hunks == [Hunk(11, 1, ("def tally(cart):",))]


def test_a_moved_file_is_one_module_gone_and_one_new():
    code = CART.encode()
    moved = PatchedGraph(graph(CART), [FileChange("m.py", code, None), FileChange("shop/cart.py", None, code)])
    assert moved.surgery == {"m": "removed", "shop.cart": "added"}
    assert [moved.text(moved.shape(id)) for id in moved.surgery] == [CART, CART]


def test_a_new_node_shows_its_own_lines_and_its_neighbour_does_not():
    grown = patched(CART, CART + "\n\ndef weigh():\n    return 2\n")
    assert grown.text(grown.shape("m.weigh")) == "\n" * 14 + "def weigh():\n    return 2\n"
    assert grown.shape("m.count").hunks == []
