"""Making the pages, and looking at them."""

import json
import re

from regraft.reflect.engine.home import run_path
from regraft.reflect.engine.store import Store
from regraft.reflect.report.html.run_page import run_page

MARKUP = "<img src=x onerror=alert(1)></script><!--{{ 7*7 }}"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True, "color_scheme": "dark"}


def page_of(run):
    with Store(run_path(run)) as store:
        return run_page(store.state(), store)


def picture_in(html):
    return json.loads(re.search(r'<script id="picture" type="application/json">(.*?)</script>', html)[1])


def drawn(page, selector="node"):
    return set(page.evaluate("selector => cy.$(selector).map(found => found.id())", selector))


def place_of(page, id):
    return page.evaluate("id => cy.getElementById(id).renderedPosition()", id)


def click(page, id, **options):
    page.click("#canvas", position=place_of(page, id), **options)


def swipe(page, points):
    finger = page.context.new_cdp_session(page)
    for number, (x, y) in enumerate(points):
        kind = "touchMove" if number else "touchStart"
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.textContent")


def is_in_sight(page, selector):
    """Inside the window, and not scrolled out of a box."""
    return page.locator(selector).evaluate(
        """row => {
            const box = row.getBoundingClientRect();
            return row.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
        }"""
    )


def fits_the_phone(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    return page.evaluate("document.documentElement.scrollWidth") == 360


def is_dark(page):
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    ink = page.evaluate("cy.$('node').not('.failing')[0].style('color')")
    return _brightness(paper) < 50 and _brightness(ink) > 150


def _brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3
