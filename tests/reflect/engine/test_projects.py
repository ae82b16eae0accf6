"""Projects as they are: started from anywhere, made for unittest, or with no tests but a script that crashes."""

import venv

import pytest

import regraft
from regraft.reflect.engine.project import repo_at
from tests.repos import MENDED_TOTAL, SHOP, TOTAL, contents, offered, regraft_json
from tests.scripted_server import fenced, scripted_server

UNITTEST = """
    import unittest
    from shop import total

    class Totals(unittest.TestCase):
        def test_total(self):
            self.assertEqual(total(500, 120), 620)
            self.assertEqual(total(30, 7), 37)
"""
REPORT = "def main():\n    print(json.dumps({'ok': True}))\n\n\nmain()\n"


@pytest.mark.parametrize(
    ("files", "here", "top"),
    [
        (["pyproject.toml", "docs/a.md"], "docs", "."),
        (["setup.py", "src/shop/__init__.py"], "src/shop", "."),
        ([".git/HEAD", "shop/__init__.py", "shop/test_a.py"], "shop", "."),
        ([".git/HEAD", "pyproject.toml", "api/pyproject.toml", "api/tests/test_a.py"], "api/tests", "api"),
        ([".git/HEAD", "week1/a.py", "week1/test_a.py", "week2/b.py"], "week1", "week1"),
        ([".git/HEAD", "week1/a.py", "week1/tests/test_a.py"], "week1/tests", "week1"),
        (["a.py", "tests/test_a.py", "tests/helpers.py"], "tests", "."),
        (["a.py", "test_a.py", "notes/a.md"], "notes", "notes"),
        (["pyproject.toml", "other/.git/HEAD", "other/a.py"], "other", "other"),
    ],
)
def test_the_top_is_found_from_inside(make_repo, monkeypatch, files, here, top):
    repo = make_repo(dict.fromkeys(files, ""))
    monkeypatch.chdir(repo / here)
    assert repo_at(None) == repo / top
    assert repo_at(".") == repo / here


def test_a_test_path_is_taken_from_where_it_was_typed(make_repo):
    files = {
        "pytest.ini": "",
        "shop.py": TOTAL,
        "tests/test_shop.py": SHOP["test_shop.py"],
        "tests/test_other.py": "1/0",
    }
    result = regraft_json(make_repo(files) / "tests", "repair", "--model", "none", "--", "test_shop.py::test_total")
    assert result["status"] == "repaired"


@pytest.mark.parametrize("name", ["tests.py", "test.py", "testshop.py"])
def test_unittests_own_file_names_are_found_in_an_environment_with_no_pytest(make_repo, monkeypatch, name):
    monkeypatch.delenv("REGRAFT_PYTHON")
    repo = make_repo({"shop.py": TOTAL, name: UNITTEST, "testimonials.py": "raise SystemExit"})
    venv.create(repo / "env", symlinks=True)
    before = contents(repo)
    result = regraft.repair(repo, model="none")
    assert result.status == "repaired" and "price + shipping" in result.diff and contents(repo) == before


def test_a_module_about_tests_is_not_collected_in_a_repo_made_for_pytest(make_repo):
    repo = make_repo({**SHOP, "shop.py": MENDED_TOTAL, "tests.py": "def test_odd(value):\n    return value % 2\n"})
    assert regraft.repair(repo, model="none").status == "passing"


@pytest.mark.parametrize("command", ["python report.py", "python3 -m report > out.txt"])
def test_a_command_that_crashes_is_a_failing_test(make_repo, command):
    repo = make_repo({"report.py": REPORT})
    result = regraft.repair(repo, model="none", command=command, apply=True)
    assert result.status == "repaired" and contents(repo) == {"report.py": b"import json\n\n\n" + REPORT.encode()}


def test_a_command_runs_where_it_was_typed(make_repo):
    repo = make_repo({"setup.py": "", "tools/report.py": REPORT})
    found = regraft_json(repo / "tools", "locate", "--command", "python report.py")
    assert found["failures"] == {"<command>": "NameError: name 'json' is not defined"}
    assert (found["suspects"][0]["file"], found["suspects"][0]["lines"][0]) == ("tools/report.py", 2)


def test_an_exit_code_is_too_little_to_believe_a_guess(make_repo):
    repo = make_repo({"last.py": "def last(items):\n    return items[len(items)]\n\n\nprint(last([1, 2]))\n"})
    with scripted_server([fenced("def last(items):\n    return items[-1]")]) as server:
        result = regraft.repair(repo, model=server.url, command="python last.py")
    assert result.status == "unrepaired" and "items[-1]" in result.doubted.diff
    assert "IndexError" in server.requests[0]["messages"][0]["content"]


def test_a_patch_for_a_command_must_keep_the_tests_passing(make_repo):
    files = {
        "shop.py": "def first(items):\n    return items[0]\n",
        "main.py": "from shop import first\nfirst([])\n",
        "test_shop.py": "import pytest\nfrom shop import first\n"
        "def test_it():\n    pytest.raises(IndexError, first, [])\n",
    }
    result = regraft.repair(make_repo(files), model="none", command="python main.py")
    assert "shop.py" not in offered(result)
    assert any(each.turned_down for each in result.plan if each.file == "shop.py")


def test_a_command_that_only_exits_is_located_by_what_it_ran(make_repo):
    script = "import sys\ndef unused():\n    pass\ndef check():\n    sys.exit('too low')\ncheck()\n"
    found = regraft.locate(make_repo({"main.py": script}), command="python main.py")
    assert found.failures == {"<command>": "CommandFailed: it exits with 1: too low"}
    assert found.suspects[0].qualname == "check"


def test_a_script_may_have_the_name_of_a_standard_module(make_repo):
    repo = make_repo({"json.py": "A = 1\n", "random.py": "", "main.py": "import json\nprint(json.A)\n"})
    assert regraft.repair(repo, model="none", command="python main.py").status == "passing"


@pytest.mark.parametrize(
    ("command", "advice"), [("python ask.py", "waits for the keyboard"), ("no-such-program", "did not find a program")]
)
def test_a_command_that_cannot_run_is_no_fault_of_the_code(make_repo, command, advice):
    result = regraft.repair(make_repo({"ask.py": "name = input('Name? ')\n"}), model="none", command=command)
    assert result.status == "error" and advice in result.reason
