import shutil
import sqlite3
import zlib
from contextlib import closing

import regraft
from regraft.reflect.engine.home import run_path
from regraft.reflect.engine.run import Watcher, forked, opened, started
from regraft.reflect.engine.seen_sources import seen_sources
from regraft.reflect.engine.settings import Settings
from regraft.sandbox.masking import Mask
from tests.asg.graphs import graph
from tests.reflect.engine.test_store import format_1_run
from tests.reflect.report.pages import page_of, picture_in
from tests.repos import BANNER, SHOP, TEST_TOTAL, TOTAL, edit


def texts(run):
    return picture_in(page_of(run))["texts"]


def stored_parts(run):
    with closing(sqlite3.connect(run_path(run))) as database:
        return [zlib.decompress(part).decode() for (part,) in database.execute("SELECT part FROM parts")]


def test_a_report_is_the_same_once_the_repo_has_changed_or_gone(make_repo):
    repo = make_repo(BANNER)
    run = regraft.repair(repo, model="none").run
    page = page_of(run)
    assert picture_in(page)["texts"] == BANNER
    edit(repo, "banner.py", "def banner", "# later\ndef renamed")
    assert page_of(run) == page
    shutil.rmtree(repo)
    assert page_of(run) == page


def test_a_run_that_starts_over_shows_the_new_code_and_a_fork_the_old(make_repo):
    repo = make_repo(SHOP)
    run = regraft.repair(repo, model="none").run
    edit(repo, "shop.py", "def total", "# later\ndef total")
    with opened(run, Watcher()) as held:
        held.advance()
    with forked(run, 3, Watcher()) as fork:
        shutil.rmtree(repo)
    assert texts(run)["shop.py"] == "# later\n" + TOTAL
    assert texts(fork.state.run) == SHOP
    assert sum("from shop import total" in part for part in stored_parts(run)) == 1


def test_a_run_that_has_seen_nothing_has_a_report(make_repo):
    with started(make_repo(SHOP), Settings(), Watcher()) as run:
        assert f"regraft resume {run.state.run}" in page_of(run.state.run)


def test_a_secret_that_the_source_repeats_is_not_stored(make_repo):
    secret = "made-up-key-5f1c9e0b7a"
    files = SHOP | {".env": f"PAY_KEY={secret}\n", "test_shop.py": f"{TEST_TOTAL}KEY = '{secret}'\n"}
    run = regraft.repair(make_repo(files), model="none").run
    assert texts(run)["test_shop.py"] == f"{TEST_TOTAL}KEY = '***'\n"
    assert secret not in page_of(run) + "".join(stored_parts(run))


def test_masking_leaves_names_lines_and_encoding():
    code = '# coding: latin-1\r\ndef hunter():  # é hunter\r\n    return """a\r\nhunter""", 4321\r\n'
    seen = seen_sources(graph({"m.py": code.encode("latin-1")}), "repo", Mask(["hunter", "4321"], "").text).graph()
    assert seen.sources["m.py"].lines(2, 4) == 'def hunter():  # é ***\n    return """a\n***""", ...\n'
    assert "m.hunter" in seen


def test_a_run_of_format_1_uses_the_repo_only_as_it_saw_it(make_repo):
    repo, path = format_1_run(make_repo, 30)
    notice = "only the patch's files are shown"
    assert texts(path.stem) == SHOP | BANNER
    assert 'id="partial"' not in page_of(path.stem)
    edit(repo, "test_shop.py", "620", "621")
    patched_files = {"shop.py": TOTAL, "banner.py": BANNER["banner.py"]}
    assert texts(path.stem) == patched_files
    shutil.rmtree(repo)
    assert texts(path.stem) == patched_files
    assert notice in page_of(path.stem).replace("&#39;", "'")
