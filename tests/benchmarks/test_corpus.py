import subprocess
import sys

import pytest

from benchmarks import quixbugs
from benchmarks.corpus.edits import edit_file, rename, splice
from benchmarks.corpus.judge import Verdict, judge
from benchmarks.corpus.manifest import CorpusError, case_named, cases, package_of, unseen_cases
from benchmarks.corpus.tree import commit, git, write
from benchmarks.saving import CHECKOUT
from tests.benchmarks.cases import BROKEN, SHOP


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("shop.py", b"a - b", b"a + b  # sum", Verdict(passes=True, same_as_upstream=True, touches_fault_site=True)),
        ("shop.py", b"a - b", b"b + a", Verdict(passes=True, touches_fault_site=True)),
        ("shop.py", b"a - b", b"__import__('pytest').skip()", Verdict(touches_fault_site=True)),
        ("shop.py", b"a - b", b"__import__('os')._exit(0)", Verdict(touches_fault_site=True)),
        ("shop.py", b"return name", b"return 1", Verdict()),
        ("test_shop.py", b"==", b"!=", Verdict(refused="the patch touches tests or configuration: ['test_shop.py']")),
    ],
)
def test_judge(tmp_path, file, old, new, expected):
    repo, patch = tmp_path / "repo", tmp_path / "patch"
    commit(BROKEN, repo)
    write({file: BROKEN[file].replace(old, new)}, repo)
    patch.write_text(git(repo, "diff"))
    assert judge(SHOP, patch) == expected


def test_a_patch_that_does_not_apply_is_refused(tmp_path):
    (tmp_path / "patch").write_text("not a patch")
    assert judge(SHOP, tmp_path / "patch") == Verdict(refused="the patch does not apply")


def test_the_judge_imports_nothing_of_regraft():
    code = "import sys, benchmarks.corpus.commands; print(any(m.startswith('regraft') for m in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=CHECKOUT) == b"False\n"


def test_the_unseen_bugs_share_no_package_with_the_corpus():
    assert {case["package"] for case in unseen_cases()}.isdisjoint(case["package"] for case in cases())
    for case in unseen_cases():
        assert case_named(case["id"]) is case
        assert package_of(case)["name"] == case["package"]


def test_splice_puts_back_one_old_function():
    new, old = b"X = 2\n@d\ndef f():\n    return 2\n", b"X = 1\ndef f():\n    return 1\n"
    assert splice(new, old, ["f"]) == b"X = 2\ndef f():\n    return 1\n"


def test_one_name_is_removed_from_an_import():
    edit = {"operation": "remove-import", "symbol": "a", "line": 1}
    assert edit_file(b"from m import a, b\n", edit) == b"from m import b\n"


def test_a_rename_leaves_the_named_line_behind():
    edit = {"operation": "rename-symbol", "symbol": "f", "new_name": "g"}
    tree = rename({"p/m.py": b"def f(): pass\nf()\nf()\n"}, {"source_dir": "p"}, edit, [{"file": "p/m.py", "line": 3}])
    assert tree == {"p/m.py": b"def g(): pass\ng()\nf()\n"}


def test_a_quixbugs_case_holds_one_program_and_not_its_solution(make_repo, monkeypatch):
    monkeypatch.setattr(quixbugs, "environment", lambda package: sys.executable)
    folder = make_repo(
        {
            "conftest.py": "",
            "python_programs/one.py": "def one():\n    return 0\n'Gives 1.'\n",
            "python_programs/two.py": "",
            "correct_python_programs/one.py": "def one():\n    return 1\n'Another way.'\n",
            "python_testcases/test_one.py": "from python_programs.one import one\ndef test():\n    assert one()\n",
        }
    )
    assert quixbugs.programs(folder) == ["one"]
    case = quixbugs.build(folder, "one")
    assert set(case.broken) == {"conftest.py", "python_programs/one.py", "tests/python_testcases/test_one.py"}
    assert case.fixed[0]["python_programs/one.py"] == b"def one():\n    return 1\n\n'Gives 1.'\n"
    assert (case.fault_sites, case.test_count) == ((("python_programs/one.py", "one"),), 1)


def test_another_folder_is_not_quixbugs(tmp_path):
    with pytest.raises(CorpusError, match="not a checkout"):
        quixbugs.programs(tmp_path)
