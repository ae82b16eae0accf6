import pytest
from playwright.sync_api import expect

from regraft.asg.views import View
from regraft.reflect.report.html.graph_page import graph_page
from tests.asg.graphs import graph
from tests.reflect.report.pages import (
    MARKUP,
    PHONE,
    click,
    drawn,
    fits_the_phone,
    focused,
    is_dark,
    is_in_sight,
    picture_in,
    place_of,
    swipe,
)

PAIR = {"p/a.py": "from . import b\ndef f(): b.g()", "p/b.py": "def g(): len([])"}
TANGLED = {
    "a.py": "import b",
    "b.py": "\nimport a\ndef f():\n" + "    pass\n" * 80 + "    gone()",
    "c.py": "import a\ndef later():\n    import d",
    "d.py": "import c",
}
POPULAR = "def hub(): ...\n" + "".join(f"def caller_{n}(): hub()\n" for n in range(60))


def test_a_graph_opens_from_modules_down_to_source(visit):
    hostile = "<img src=x onerror=alert(1)>"
    files = {"p/a.py": f"from . import b\ndef f(): b.g()  # {MARKUP}", "p/b.py": "def g(): gone", f"{hostile}.py": "(:"}
    page = visit(graph_page(graph(files)))
    assert drawn(page) == {"p.a", "p.b", hostile}
    assert len(drawn(page, "edge")) == 1
    click(page, "p.a")
    assert MARKUP in page.inner_text("#panel")
    page.click("#panel a:text('Open')")
    assert drawn(page) == {"p.a.f"}
    page.fill("#search", "b.g")
    page.click("#matches a")
    assert drawn(page) == {"p.a.f", "p.b.g"}
    assert "Line 1: gone is not defined." in page.inner_text("#panel")


def test_a_large_graph_is_drawn_a_part_at_a_time(visit):
    files = {f"p{n % 3}/m{n}.py": f"import p{(n + 1) % 3}.m{n + 1}" for n in range(240)}
    page = visit(graph_page(graph(files)))
    assert drawn(page) == {"p0/", "p1/", "p2/"}
    click(page, "p1/", click_count=2)
    assert len(drawn(page)) == 60
    assert "60 of 80 nodes" in page.inner_text("#notice")


@pytest.mark.parametrize(("view", "expected"), [(View(focus="m.f"), {"m", "m.f", "m.g"}), (View(cycles=True), set())])
def test_a_view_is_what_opens(visit, view, expected):
    assert drawn(visit(graph_page(graph("def f(): g()\ndef g(): ...\ndef h(): ..."), view))) == expected


def test_a_view_counts_the_callers_that_it_leaves_out(visit):
    page = visit(graph_page(graph(POPULAR), View(focus="caller_7")), "#node=m.hub")
    assert "Called by (60)" in page.inner_text("#panel")


def test_cycles_and_dangling_references_are_listed_and_marked(visit):
    page = visit(graph_page(graph(TANGLED)))
    assert (drawn(page, "node.cycle"), len(drawn(page, "edge.cycle"))) == ({"a", "b"}, 2)
    assert drawn(page, "node.dangling") == {"b"}
    page.click("#cycles summary:text('1 import cycle')")
    assert page.locator("#cycles li li").all_inner_texts() == ["a.py:1 imports b", "b.py:1 imports a"]
    page.click("#cycles a")
    assert drawn(page) == {"a", "b"}
    page.click("#dangling summary:text('1 dangling reference')")
    page.click("#dangling a:text('b.py:83')")
    assert page.inner_text(".source .opening").strip() == "gone()"
    assert is_in_sight(page, ".source .opening")


def test_a_clean_graph_says_so_and_has_no_builtins():
    html = graph_page(graph(PAIR))
    assert "No import cycles" in html
    assert "No dangling references" in html
    assert "builtins" not in str(picture_in(html))


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_sixty_callers_can_all_be_read(visit, device):
    page, seen = visit(graph_page(graph(POPULAR)), "#around=m.hub", **device), set()
    assert "Called by (60)" in page.inner_text("#panel")
    page.focus("#following")
    while not drawn(page) <= seen:
        seen |= drawn(page)
        assert page.evaluate("cy.zoom()") >= 0.85
        page.keyboard.press("Enter")
        assert focused(page) == "following"
    assert len(seen) == 61


def test_search_takes_paths_and_puts_exact_names_first(visit):
    files = {
        "a.py": "def saved(): ...\ndef Save(): ...",
        "shop/long_name/store.py": "class Store:\n    def save(self):\n        pass",
        "store_tools.py": "",
    }
    page = visit(graph_page(graph(files)))
    module = "shop.long_name.store"
    firsts = {
        "save": f"{module}.Store.save",
        "Store": f"{module}.Store",
        "store.py": module,
        "./shop/long_name/store.py": module,
        "/home/me/repo/shop/long_name/store.py": module,
        "long_name/st": module,
        "shop/long_name/store.py:3": f"{module}.Store.save",
        "shop/long_name/store.py::Store::save[1]": f"{module}.Store.save",
    }
    for query, first in firsts.items():
        page.fill("#search", query)
        assert page.inner_text("#matches a") == first, query
    page.fill("#search", "nowhere")
    assert page.inner_text("#matches") == "Nothing has that name or path."


def test_a_node_has_a_url_and_back_works(visit):
    html = graph_page(graph(PAIR))
    page = visit(html)
    click(page, "p.a")
    page.click("#panel a:text('Open')")
    page.click("#panel li a:text('f')")
    assert visit(html, "#" + page.url.partition("#")[2]).inner_text("#panel h3") == "f"
    page.go_back()
    page.go_back()
    expect(page.locator("#panel h3")).to_have_text("p.a")
    assert drawn(page) == {"p.a", "p.b"}
    page.go_forward()
    assert drawn(page) == {"p.a.f"}
    assert drawn(visit(html, "#node=gone&in=gone&cycle=9&page=x&line=x")) == {"p.a", "p.b"}


def test_the_keyboard_reaches_a_node_and_keeps_the_focus(visit):
    page = visit(graph_page(graph(PAIR)))
    page.focus("#canvas")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert (drawn(page), focused(page)) == ({"p.b.g"}, "canvas")
    page.focus("#search")
    page.keyboard.type("a.f")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert (focused(page), page.is_visible("#matches")) == ("f", False)
    page.press("#panel a:text('p.b.g')", "Enter")
    assert focused(page) == "g"
    page.press("#trail a", "Enter")
    assert focused(page) == "p"


def test_the_wheel_scrolls_the_page_and_zooms_only_with_ctrl(visit):
    page = visit(graph_page(graph(PAIR)), viewport={"width": 700, "height": 400})
    zoom = page.evaluate("cy.zoom()")
    page.mouse.move(350, 200)
    page.keyboard.down("Control")
    page.mouse.wheel(0, 100)
    page.keyboard.up("Control")
    page.wait_for_function("zoom => cy.zoom() < zoom", arg=zoom)
    zoom = page.evaluate("cy.zoom()")
    page.mouse.wheel(0, 100)
    page.wait_for_function("() => scrollY > 0")
    assert page.evaluate("cy.zoom()") == zoom


def test_on_a_phone_a_tap_chooses_and_a_finger_scrolls(visit):
    page = visit(graph_page(graph(TANGLED)), **PHONE)
    page.tap("#canvas", position=place_of(page, "b"))
    expect(page.locator("#panel h3")).to_have_text("b")
    left = page.evaluate("cy.pan().x")
    swipe(page, [(30, 450), (80, 450), (130, 450)])
    page.wait_for_function("left => cy.pan().x > left + 90", arg=left)
    swipe(page, [(30, 450), (30, 400), (30, 300), (30, 250)])
    page.wait_for_function("() => scrollY > 0")
    assert fits_the_phone(page)
    assert is_dark(page)
