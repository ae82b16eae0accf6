import shlex

import regraft
from regraft.reflect.engine import approval
from regraft.reflect.engine.run import Watcher, forked, opened
from tests.reflect.engine.test_weighing import TWO_WAYS
from tests.reflect.report.pages import (
    MARKUP,
    PHONE,
    click,
    drawn,
    fits_the_phone,
    focused,
    is_dark,
    is_in_sight,
    page_of,
)
from tests.repos import BANNER, REVERSED, RIGHT_BANNER, SHOP
from tests.repos import regraft as run_command
from tests.scripted_server import fenced, scripted_server

HYPOTENUSE = {
    "shop.py": f"def hyp(a, b):\n    # {MARKUP}\n    return math.sqrt(a * a + b * b)\n",
    "test_shop.py": f"""
        import pytest
        from shop import hyp

        @pytest.mark.parametrize("a", [3], ids=[{MARKUP!r}])
        def test_hyp(a):
            assert hyp(a, 4) == 5
    """,
}


def commands(page):
    return page.locator("#next .command").all_inner_texts()


def test_a_run_shows_its_fault_surgery_and_evidence(visit, make_repo):
    repo = make_repo(HYPOTENUSE, "<img src=x>")
    result = regraft.repair(repo, model="none", apply=True)
    page = visit(page_of(result.run))
    assert page.inner_text("h1") == "<img src=x> repaired"
    assert commands(page) == [f"regraft undo {result.run}"]
    assert drawn(page, ".failing") == {"test_shop.test_hyp"}
    assert drawn(page, "node.changed") == {"shop"}
    assert set(page.evaluate("cy.$('edge.added').map(edge => edge.target().id())")) == {"math", "math.sqrt"}
    assert page.inner_text(".source .added") == "import math"
    click(page, "shop.hyp")
    assert MARKUP in page.inner_text("#panel .source")
    assert "Suspect 1: most likely" in page.inner_text("#panel")
    assert page.inner_text("#suspects li").startswith("hyp shop.py:3 most likely")
    assert "%" not in page.inner_text("body")
    assert "+import math" in page.inner_text("#patch .added")
    assert MARKUP in page.inner_text("#attempts")
    assert page.locator("#attempts .used").count() == 1
    assert "Run the tests" in page.text_content("#steps")
    assert page.locator("#audits dt").count() == len(result.audits) > 0
    assert str(repo.parent) not in page.content()


def test_the_source_opens_at_the_fault_and_every_caller_counts(visit, make_repo):
    long = "def total(price, shipping):\n" + "    # more\n" * 90 + "    return price - shipping\n"
    callers = "from shop import total\n" + "".join(f"def use_{n}(): total(1, 2)\n" for n in range(19))
    html = page_of(regraft.repair(make_repo(SHOP | {"shop.py": long, "uses.py": callers}), model="none").run)
    page = visit(html)
    assert page.inner_text(".source .opening").strip() == "return price - shipping"
    assert is_in_sight(page, ".source .opening")
    assert len(drawn(page)) < 20
    assert "Called by (20)" in page.inner_text("#panel")
    assert page.locator("#panel li:has-text('uses.use_')").count() == 19

    phone = visit(html, **PHONE)
    phone.press("#suspects a", "Enter")
    assert focused(phone) == "total"
    assert is_in_sight(phone, ".source .opening")


def test_a_run_with_a_model_on_a_phone(visit, make_repo):
    with scripted_server([RIGHT_BANNER]) as server:
        result = regraft.repair(make_repo(BANNER), model=server.url)
    page = visit(page_of(result.run), **PHONE)
    assert "model: scripted" in page.inner_text("header")
    assert f"{result.tokens.prompt:,}\ntokens sent" in page.inner_text("#tokens")
    assert "The model's changes in banner" in page.inner_text("#attempts li:has(.used)")
    assert fits_the_phone(page)
    assert page.locator("#steps li > div").first.bounding_box()["width"] > 280
    assert is_dark(page)


def test_the_error_of_a_discarded_change_is_not_laid_on_the_code(visit, make_repo):
    with scripted_server([fenced("def banner(words):\n    return len(words) / 0")]) as server:
        result = regraft.repair(make_repo(BANNER), model=server.url, max_answers=1)
    page = visit(page_of(result.run))
    assert "banner.py:2" in page.inner_text("#next")
    assert "ZeroDivisionError" not in page.inner_text("body")
    assert "not in your code" in page.text_content("#attempts .discarded:has-text('ZeroDivisionError')")


def test_the_page_follows_what_the_user_decides(visit, make_repo):
    run = regraft.repair(make_repo(SHOP), model="none").run
    assert commands(visit(page_of(run))) == [f"regraft approve {run}", f"regraft reject {run}"]
    with opened(run, Watcher()) as held:
        approval.approve(held)
        approval.undo(held)
    page = visit(page_of(run))
    assert (page.inner_text("h1 .badge"), page.inner_text("#patch h2")) == ("undone", "The patch that was taken back")

    with forked(run, 3, Watcher()) as fork:
        fork.advance()
        approval.reject(fork)
    page = visit(page_of(fork.state.run))
    assert f"forked from {run} after step 3" in page.inner_text("header")
    assert "You turned the patch down" in page.inner_text("#headline")
    assert commands(page)[0].startswith(f"regraft resume {fork.state.run} --hint")
    assert "price - shipping" in page.inner_text(".source .removed")


def test_a_doubted_patch_is_not_shown_as_a_repair(visit, make_repo):
    run = regraft.repair(make_repo(REVERSED), model="none").run
    page = visit(page_of(run))
    assert page.inner_text("h1 .badge") == "doubted"
    assert "Changed by the doubted patch" in page.inner_text("#panel")
    assert commands(page)[0].startswith(f"regraft approve {run} --")


def test_a_question_is_answered_by_the_command_on_the_page(visit, make_repo):
    repo = make_repo(TWO_WAYS)
    result = regraft.repair(repo, model="none")
    page = visit(page_of(result.run))
    assert page.locator("#question .diff").count() == len(result.question.choices)
    assert run_command(repo, *shlex.split(commands(page)[1])[1:]).returncode == 0
    page = visit(page_of(result.run))
    assert page.inner_text("h1 .badge") == "applied"
    assert "You chose this one" in page.inner_text("#question p:has-text('With patch 2')")
    assert page.inner_text(".source .added") in (repo / "m.py").read_text()


def test_a_run_with_nothing_to_mend(visit, make_repo):
    result = regraft.repair(make_repo({"test_it.py": "def test_it(): pass"}), model="none")
    page = visit(page_of(result.run))
    assert "nothing to do" in page.inner_text("#next")
    assert not page.is_visible(".viewer")
