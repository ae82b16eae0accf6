"""Finding the change that broke the tests, in real repositories."""

import pytest

import regraft
from tests.repos import MENDED_TOTAL, SHOP, commit, contents, edit, git

SOUND = {**SHOP, "shop.py": MENDED_TOTAL + "\n\ndef label(name):\n    return name\n"}


@pytest.fixture
def shop(make_repo):
    repo = make_repo(SOUND)
    commit(repo)
    return repo


def slip(repo):
    edit(repo, "shop.py", "price + shipping", "price - shipping")


def other_work(repo, count):
    for number in range(count):
        edit(repo, "shop.py", "return name", f"return name or {number}")
        commit(repo, "Other work")


def cause(repo):
    found = regraft.locate(repo).cause
    return found and (found.commit, found.file, found.lines)


@pytest.mark.parametrize("staged", [False, True])
def test_uncommitted_work_is_narrowed_to_its_line(shop, staged):
    slip(shop)
    edit(shop, "shop.py", "return name", "return name.title()")
    git(shop, "add" if staged else "status", ".")
    found = regraft.locate(shop)
    assert (found.cause.commit, found.cause.lines) == (None, (2,))
    assert found.diagnosis == ("Your uncommitted change to `total` (shop.py:2) broke `test_total`.",)


def test_a_commit_is_named_with_todays_lines(shop):
    other_work(shop, 3)
    slip(shop)
    breaking = commit(shop, "Tidy")
    edit(shop, "shop.py", "def total", "import os\n\n\ndef total")
    other_work(shop, 11)
    assert cause(shop) == (breaking, "shop.py", (5,))


def test_the_commit_behind_a_merge_is_named(shop):
    git(shop, "checkout", "-qb", "side")
    slip(shop)
    breaking = commit(shop)
    commit(shop, "More")
    git(shop, "checkout", "-q", "main")
    other_work(shop, 1)
    git(shop, "merge", "side", "-m", "Merge")
    assert cause(shop)[0] == breaking


def test_old_versions_use_their_own_tests_where_todays_cannot_run(shop):
    slip(shop)
    breaking = commit(shop)
    edit(shop, "shop.py", "def label", "def title")
    edit(shop, "test_shop.py", "import total", "import title, total")
    commit(shop)
    assert cause(shop)[0] == breaking


def test_an_untracked_file_may_be_the_cause(make_repo):
    repo = make_repo(
        {"a.py": "import colorsys\n", "test_a.py": "import a\ndef test():\n    assert a.colorsys.ONE_THIRD\n"}
    )
    commit(repo)
    (repo / "colorsys.py").write_text("RED = 1\n")
    assert cause(repo) == (None, "colorsys.py", ())


def test_a_data_file_may_be_the_cause(make_repo):
    code = "def rate():\n    return int(open('rate.txt').read())\n"
    repo = make_repo(
        {"a.py": code, "rate.txt": "20", "test_a.py": "import a\ndef test():\n    assert a.rate() == 20\n"}
    )
    commit(repo)
    edit(repo, "rate.txt", "20", "21")
    result = regraft.repair(repo, model="none", apply=True)
    assert (result.cause.file, result.applied) == ("rate.txt", False)


def test_a_changed_function_ranks_first_though_no_version_passes(make_repo):
    code = "def a(x):\n    return x + 1\n\n\ndef b(x):\n    return x * 2\n\n\ndef c(x):\n    return b(a(x))\n"
    repo = make_repo({"m.py": code})
    commit(repo)
    (repo / "test_m.py").write_text("from m import c\ndef test():\n    assert c(1) == 9\n")
    for name, old in {"a": "x + 1", "b": "x * 2"}.items():
        edit(repo, "m.py", old, f"{old} + 1")
        found = regraft.locate(repo)
        assert (found.cause, found.suspects[0].qualname) == (None, name)
        git(repo, "checkout", "m.py")


def test_a_test_that_fails_only_after_another_blames_no_harmless_change(make_repo):
    tests = "import m\ndef test_a():\n    m.SEEN.append(1)\ndef test_b():\n    assert not m.SEEN\n"
    repo = make_repo({"m.py": "SEEN = []\nOTHER = 1\n", "test_m.py": tests})
    commit(repo)
    edit(repo, "m.py", "1", "2")
    assert cause(repo) is None


def test_the_repository_is_only_read_and_nothing_it_names_is_run(shop, tmp_path):
    hook = tmp_path / "hook"
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    hook.chmod(0o755)
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.external", "core.pager"):
        git(shop, "config", key, hook)
    (shop / ".gitattributes").write_text("* filter=x\n")
    slip(shop)
    before = contents(shop)
    assert cause(shop) == (None, "shop.py", (2,))
    assert contents(shop) == before
    assert not (tmp_path / "ran").exists()


def test_a_worktree_and_a_shallow_clone(shop, tmp_path):
    other_work(shop, 1)
    slip(shop)
    breaking = commit(shop)
    git(shop, "worktree", "add", tmp_path / "tree")
    for depth in (1, 2):
        git(tmp_path, "clone", "--depth", depth, shop.as_uri(), f"clone{depth}")
    assert cause(tmp_path / "tree")[0] == cause(tmp_path / "clone2")[0] == breaking
    assert cause(tmp_path / "clone1") is None


def test_a_rebase_under_way(shop):
    (shop / "notes.txt").write_text("one")
    commit(shop)
    git(shop, "checkout", "-qb", "side", "HEAD~1")
    (shop / "notes.txt").write_text("two")
    slip(shop)
    commit(shop)
    git(shop, "rebase", "main")
    assert "UU" in git(shop, "status", "-s").replace("AA", "UU")
    assert cause(shop) == (None, "shop.py", (2,))


def test_a_subfolder_saved_with_other_line_endings(make_repo):
    top = make_repo({f"app/{path}": text for path, text in SOUND.items()})
    commit(top)
    slip(top / "app")
    for path in SOUND:
        edit(top / "app", path, "\n", "\r\n")
    assert cause(top / "app") == (None, "shop.py", (2,))


@pytest.mark.parametrize("damage", ["no commits", "HEAD", "index", "objects"])
def test_without_a_readable_history_the_repair_goes_on(make_repo, damage):
    repo = make_repo(SHOP)
    git(repo, "init")
    if damage != "no commits":
        commit(repo)
    for path in (repo / ".git").glob("objects/??/*" if damage == "objects" else damage):
        path.unlink()
        path.write_bytes(b"junk")
    edit(repo, "shop.py", "def total", "# A note.\ndef total")
    result = regraft.repair(repo, model="none")
    assert (result.status, result.cause) == ("repaired", None)


def test_a_pointer_to_someone_elses_repository_is_not_followed(shop, make_repo):
    stranger = make_repo({**SHOP, ".git": f"gitdir: {shop / '.git'}\n"}, name="stranger")
    assert cause(stranger) is None
