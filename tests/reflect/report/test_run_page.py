import shutil

import pytest
from playwright.sync_api import sync_playwright

import regraft
from regraft.asg.views import View
from regraft.reflect.engine.home import run_path
from regraft.reflect.engine.store import Store
from regraft.reflect.report.html import graph_page, run_page
from tests.asg.graphs import graph

MARKUP = "<img src=x onerror=alert(1)></script><!--{{ 7*7 }}"
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
SHOP = {
    "shop.py": f"def hyp(a, b):\n    # {MARKUP}\n    return math.sqrt(a * a + b * b)\n",
    "test_shop.py": f"""
        import pytest
        from shop import hyp

        @pytest.mark.parametrize("a", [3], ids=[{MARKUP!r}])
        def test_hyp(a):
            assert hyp(a, 4) == 5
    """,
}


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*FLAGS.split(), "--disable-sync"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it raised nothing, fetched nothing and made no element of a name."""
    page, trouble = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def show(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    assert (trouble, page.locator("img").count()) == ([], 0)
    page.close()


def drawn(page, selector="node"):
    return set(page.evaluate("selector => cy.$(selector).map(found => found.id())", selector))


def click(page, id, **options):
    page.click("#canvas", position=page.evaluate("id => cy.getElementById(id).renderedPosition()", id), **options)


def page_of(run):
    with Store(run_path(run)) as store:
        return run_page(store.state(), store)


def test_a_graph_opens_from_modules_down_to_source(visit):
    hostile = "<img src=x onerror=alert(1)>"
    files = {"p/a.py": f"from . import b\ndef f(): b.g()  # {MARKUP}", "p/b.py": "def g(): gone", f"{hostile}.py": "(:"}
    page = visit(graph_page(graph(files), View()))
    assert drawn(page) == {"p.a", "p.b", hostile}
    assert len(drawn(page, "edge")) == 1
    click(page, "p.a")
    assert MARKUP in page.inner_text("#panel")
    page.click("#panel button:text('Open')")
    assert drawn(page) == {"p.a.f"}
    page.fill("#search", "b.g")
    page.click("#panel a")
    assert drawn(page) == {"p.a.f", "p.b.g"}
    assert "gone, on line 1, resolves to nothing" in page.inner_text("#panel")


def test_a_large_graph_is_drawn_a_part_at_a_time(visit):
    files = {f"p{n % 3}/m{n}.py": f"import p{(n + 1) % 3}.m{n + 1}" for n in range(240)}
    page = visit(graph_page(graph(files), View()))
    assert drawn(page) == {"p0/", "p1/", "p2/"}
    click(page, "p1/", click_count=2)
    assert len(drawn(page)) == 60
    assert "of 80 nodes" in page.inner_text("#notice")


@pytest.mark.parametrize(("view", "expected"), [(View(focus="m.f"), {"m", "m.f", "m.g"}), (View(cycles=True), set())])
def test_a_view_is_what_opens(visit, view, expected):
    assert drawn(visit(graph_page(graph("def f(): g()\ndef g(): ...\ndef h(): ..."), view))) == expected


def test_a_run_shows_its_fault_surgery_and_evidence(visit, make_repo):
    repo = make_repo(SHOP, "<img src=x>")
    result = regraft.repair(repo, model="none", apply=True)
    page = visit(page_of(result.run))
    assert page.inner_text("h1") == "<img src=x> repaired"
    assert drawn(page, ".failing") == {"test_shop.test_hyp"}
    assert drawn(page, "node.changed") == {"shop"}
    assert set(page.evaluate("cy.$('edge.added').map(edge => edge.target().id())")) == {"math", "math.sqrt"}
    click(page, "shop.hyp")
    assert MARKUP in page.inner_text("#panel .source")
    assert "Suspect" in page.inner_text("#panel")
    assert "+import math" in page.inner_text("#patch .added")
    assert MARKUP in page.inner_text("#plan")
    assert page.locator("#plan .branch.kept").count() == 1
    assert page.locator("#steps li").count() == len(result.steps)
    assert page.locator("#audits tr").count() == len(result.audits) > 0
    assert str(repo.parent) not in page.content()

    shutil.rmtree(repo)
    assert "shop.hyp" in drawn(visit(page_of(result.run)))


def test_a_run_with_nothing_to_mend(visit, make_repo):
    result = regraft.repair(make_repo({"test_it.py": "def test_it(): pass"}), model="none")
    assert "nothing to draw" in visit(page_of(result.run)).inner_text("#notice")
