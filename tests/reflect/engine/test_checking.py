import difflib
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

import regraft
from regraft.asg.unified import files_after
from tests.repos import MENDED_TOTAL, REVERSED, SHOP, TOTAL, command, contents

FREE = "from shop import total\ndef test_free():\n    assert total(9, 0) == 9\n"


def diff(old, new, path="shop.py"):
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}"))


@pytest.mark.parametrize(
    ("new", "verdict", "words"),
    [
        (MENDED_TOTAL, "believed", ""),
        (TOTAL.replace("price - shipping", "-shipping + price"), "ineffective", "no failing test"),
        (TOTAL.replace("price - shipping", "price + (shipping or 1)"), "refused", "breaks test_free.py"),
        (TOTAL.replace("price - shipping", "{500: 620, 30: 37, 9: 9}[price]"), "doubted", ""),
        (TOTAL.replace("price - shipping", "price +"), "refused", "SyntaxError"),
    ],
)
def test_verdicts(make_repo, state_folder, new, verdict, words):
    repo = make_repo({**SHOP, "test_free.py": FREE})
    before = contents(repo)
    found = regraft.check(diff(TOTAL, new), repo)
    assert found.verdict == verdict and words in found.reason
    assert contents(repo) == before and not list(state_folder.glob("runs/*/*"))


def test_a_patch_that_fits_only_the_test_is_not_believed(make_repo):
    old = REVERSED["m.py"]
    found = regraft.check(diff(old, "def f(v):\n    return [2, 1, 3][: len(v)]\n", "m.py"), make_repo(REVERSED))
    assert found.verdict in ("doubted", "refused") and found.status == "unrepaired"


@pytest.mark.parametrize("path", ["test_shop.py", "pytest.ini", "tests/wanted.txt"])
def test_a_patch_may_not_touch_the_tests(make_repo, path):
    files = {**SHOP, "pytest.ini": "[pytest]\n", "tests/wanted.txt": "a\n"}
    found = regraft.check(diff(files[path], files[path] + "# more\n", path), make_repo(files))
    assert found.verdict == "refused" and "tests" in found.reason


CASES = "import shop\nclass TestFree:\n    def test_one(self):\n        assert shop.total(9, 0) == 9\n"


def new_file(path, text):
    return "".join(difflib.unified_diff([], text.splitlines(True), "/dev/null", f"b/{path}"))


@pytest.mark.parametrize(
    ("addition", "verdict", "words"),
    [
        (new_file("test_more.py", FREE), "believed", ""),
        (
            diff(CASES, CASES + "    def test_two(self):\n        assert shop.total(1, 1) == 2\n", "test_c.py"),
            "believed",
            "",
        ),
        (diff(CASES, CASES.replace("import shop", "import os, shop") + FREE, "test_c.py"), "believed", ""),
        (new_file("test_more.py", FREE.replace("== 9", "== 8")), "refused", "test_more.py::test_free fails"),
        (diff(CASES, CASES + "    def test_one(self):\n        pass\n", "test_c.py"), "refused", "edits tests"),
        (diff(CASES, CASES.replace("assert", "return\n        assert") + FREE, "test_c.py"), "refused", "edits tests"),
        (diff(CASES, CASES + "shop.total = max\n" + FREE, "test_c.py"), "refused", "edits tests"),
        (diff(CASES, CASES + "    __test__ = False\n" + FREE, "test_c.py"), "refused", "no longer runs"),
        (new_file("conftest.py", "LIMIT = 1\n"), "refused", "no new test runs"),
    ],
)
def test_a_patch_may_add_tests_and_not_weaken_any(make_repo, addition, verdict, words):
    found = regraft.check(diff(TOTAL, MENDED_TOTAL) + addition, make_repo({**SHOP, "test_c.py": CASES}))
    assert found.verdict == verdict and words in found.reason


def test_added_tests_are_no_evidence(make_repo):
    repo = make_repo({**SHOP, "test_free.py": FREE})
    table = diff(TOTAL, TOTAL.replace("price - shipping", "{500: 620, 30: 37, 9: 9}[price]"))
    alone, with_test = regraft.check(table, repo), regraft.check(table + new_file("test_more.py", FREE), repo)
    assert (with_test.verdict, with_test.chance) == ("doubted", alone.chance)


def test_a_patch_to_code_that_passes_is_tried_all_the_same(make_repo):
    repo = make_repo({**SHOP, "shop.py": MENDED_TOTAL})
    assert regraft.check(diff(MENDED_TOTAL, TOTAL), repo).verdict == "refused"
    found = regraft.check(diff(MENDED_TOTAL, MENDED_TOTAL + "X = 1\n"), repo)
    assert (found.verdict, found.status) == ("harmless", "passing")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_reads_a_patch_as_windows_saves_it(make_repo, encoding):
    repo = make_repo({**SHOP, "shop.py": b"\xef\xbb\xbf" + TOTAL.replace("\n", "\r\n").encode(), "NEWS": "a\n"})
    patch = (diff(TOTAL, MENDED_TOTAL) + diff("a\n", "b\n", "NEWS")).replace("\n", "\r\n").encode(encoding)
    done = subprocess.run(command("check", "-", "--json"), cwd=repo, input=patch, capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["mended"]) == (0, ["test_shop.py::test_total"])


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ("hello", "changes no file"),
        (diff(MENDED_TOTAL, TOTAL), "does not fit shop.py"),
        (diff(TOTAL, MENDED_TOTAL, "gone.py"), "does not have"),
        (diff(TOTAL, MENDED_TOTAL, "../shop.py"), "outside the repo"),
        (diff(TOTAL, MENDED_TOTAL).replace("+1,2", "+1,9"), "not a whole unified diff"),
    ],
)
def test_a_bad_patch_is_a_clear_error(make_repo, patch, words):
    with pytest.raises(regraft.RegraftError, match=words):
        regraft.check(patch, make_repo(SHOP))


def test_gits_new_deleted_and_renamed_files(make_repo):
    repo = make_repo({"old.py": "A = 1\n", "gone.py": "B = 1\n"})
    patch = (
        "diff --git a/old.py b/moved.py\nsimilarity index 100%\nrename from old.py\nrename to moved.py\n"
        "diff --git a/gone.py b/gone.py\ndeleted file mode 100644\n"
        "--- a/gone.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-B = 1\n"
        "diff --git a/new.py b/new.py\nnew file mode 100644\n--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+C = 1\n"
    )
    assert files_after(repo, patch.encode()) == {
        "old.py": None,
        "moved.py": b"A = 1\n",
        "gone.py": None,
        "new.py": b"C = 1\n",
    }


@given(*[st.lists(st.sampled_from(["a\n", "b\n", "\n", "é\n", "-- c\n"]), min_size=1, max_size=25).map("".join)] * 2)
def test_any_diff_gives_its_new_side(tmp_path_factory, old, new):
    repo = tmp_path_factory.mktemp("repo")
    (repo / "shop.py").write_text(old, encoding="utf-8")
    assert old == new or files_after(repo, diff(old, new).encode()) == {"shop.py": new.encode()}
