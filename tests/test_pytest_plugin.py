import os
import subprocess
import sys

import pytest

from tests.repos import MENDED_TOTAL, SHOP, TOTAL

NO_MODEL = {"pyproject.toml": '[tool.regraft]\nmodel = "none"\n[tool.pytest.ini_options]\npythonpath = ["."]\n'}


@pytest.fixture(autouse=True)
def no_plugins():
    """Here the entry point is under test."""


def run_pytest(folder, *words, **variables):
    command = [sys.executable, "-m", "pytest", *words]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, input="")


def test_a_failing_run_is_followed_by_an_offer_even_from_a_subfolder(make_repo):
    repo = make_repo({**NO_MODEL, "shop.py": TOTAL, "tests/test_shop.py": SHOP["test_shop.py"]})
    done = run_pytest(repo / "tests", "--regraft", "-x", "test_shop.py::test_total")
    assert done.returncode == 1
    assert done.stdout.index("1 failed") < done.stdout.index("+    return price + shipping")
    assert (repo / "shop.py").read_text() == TOTAL


def test_from_a_subfolder_the_offer_is_for_the_tests_that_ran(make_repo):
    elsewhere = {"test_total.py": "def test_total():\n    assert False\n", "tests/total/data.txt": ""}
    repo = make_repo({**NO_MODEL, **elsewhere, "shop.py": TOTAL, "tests/test_shop.py": SHOP["test_shop.py"]})
    assert "\nrepaired " in run_pytest(repo / "tests", "--regraft", "-k", "total").stdout


def test_a_file_that_cannot_be_collected_gets_an_offer(make_repo):
    repo = make_repo({**NO_MODEL, **SHOP, "shop.py": MENDED_TOTAL.replace("):", ")")})
    assert "+def total(price, shipping):" in run_pytest(repo, "--regraft").stdout


@pytest.mark.parametrize(
    ("code", "words", "variables"),
    [(TOTAL, [], {}), (MENDED_TOTAL, ["--regraft"], {}), (TOTAL, ["--regraft"], {"REGRAFT_SANDBOX": "1"})],
    ids=["no flag", "passing", "in the sandbox"],
)
def test_otherwise_it_does_nothing(make_repo, state_folder, code, words, variables):
    done = run_pytest(make_repo({**NO_MODEL, **SHOP, "shop.py": code}), *words, **variables)
    assert done.returncode == (code == TOTAL)
    assert not state_folder.exists()


def test_it_imports_nothing_else_of_ours():
    code = "import sys, regraft.pytest_plugin; print(*sorted(m for m in sys.modules if m.startswith('regraft')))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "regraft",
        "regraft.pytest_plugin",
    ]
