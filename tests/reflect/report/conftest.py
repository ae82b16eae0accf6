import shutil
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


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
    pages, trouble, numbers = [], [], count()

    def show(html, address="", **options):
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
        path = tmp_path / f"page-{next(numbers)}.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri() + address)
        return page

    yield show
    images = 0
    for page in pages:
        images += page.locator("img").count()
        page.close()
    assert (trouble, images) == ([], 0)
