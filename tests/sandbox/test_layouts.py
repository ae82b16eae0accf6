import os
import py_compile
import shutil
import subprocess

import pytest

from tests.sandbox.samples import BACKENDS, CONFINING, MENDED, SHOP, TEST_SHOP, TOTAL, make_environment

TEST_CHILD = """
import subprocess, sys
def test_child():
    code = "import shop; assert shop.total(5, 2) == 7"
    subprocess.run([sys.executable, "-c", code], cwd="/", check=True)
"""
FINDER = """
import sys
from importlib.util import spec_from_file_location
MAPPING = {{"shop": {folder!r}}}
class Finder:
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, MAPPING[name] + "/__init__.py") if name in MAPPING else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("backend", CONFINING)
@pytest.mark.parametrize("how", ["pth", "pth through a link", "finder", "PYTHONPATH", "not editable"])
def test_imports_reach_the_copy(open_sandbox, make_repo, tmp_path, monkeypatch, backend, how):
    repo = make_repo({"src/shop/__init__.py": SHOP, "test_shop.py": TEST_SHOP + TEST_CHILD})
    python, site = make_environment(repo / ".venv")
    if how == "pth":
        (site / "shop.pth").write_text(f"{repo}/src\n")
    elif how == "pth through a link":
        (tmp_path / "link").symlink_to(repo)
        (site / "shop.pth").write_text(f"{tmp_path}/link/src\n")
    elif how == "finder":
        (site / "__editable___shop_finder.py").write_text(FINDER.format(folder=f"{repo}/src/shop"))
        (site / "shop.pth").write_text("import __editable___shop_finder\n")
    elif how == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", f"{repo}/src")
    else:
        shutil.copytree(repo / "src/shop", site / "shop")
    sandbox = open_sandbox(repo, f"{repo}/test_shop.py", python=python, backend=backend)
    outcome = sandbox.run({"src/shop/__init__.py": MENDED}, trace=True)
    assert outcome.passed == {TOTAL, "test_shop.py::test_child"}
    assert outcome.trace.lines[TOTAL] == {"test_shop.py": (5,), "src/shop/__init__.py": (2,)}
    assert not list((tmp_path / "scratch").rglob("pyvenv.cfg"))


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_repo_as_people_keep_it(open_sandbox, make_repo, tmp_path, monkeypatch, backend):
    monkeypatch.setattr("regraft.sandbox.snapshot.LARGE_COUNT", 3)
    tests = """
        import os, subprocess
        import alias, asg, reflect, regraft, sandbox
        def test_own_packages(): assert asg.OWN and reflect.OWN and regraft.OWN and sandbox.OWN
        def test_data(): assert len(os.listdir("data")) == 5 and open("data/4").read() == "4"
        def test_git(): subprocess.run(["git", "rev-parse", "--git-dir"], check=True)
        def test_link(): assert alias.total(5, 2) == 7
    """
    own = {f"{name}/__init__.py": "OWN = True\n" for name in ("asg", "reflect", "regraft", "sandbox")}
    repo = make_repo({"shop.py": SHOP, "test_a.py": tests, **own, **{f"data/{n}": str(n) for n in range(5)}})
    (repo / "alias.py").symlink_to(repo / "shop.py")
    os.mkfifo(repo / "pipe")
    subprocess.run(["git", "init", "-q", repo], check=True)
    (tmp_path / "tox.ini").write_text("[pytest]\naddopts = --not-this-repos\n")
    outcome = open_sandbox(repo, backend=backend).run({"shop.py": MENDED}, trace=True)
    assert len(outcome.passed) == 4
    assert "shop.py" in outcome.trace.lines["test_a.py::test_link"]
    copied = [folder for folder, _, names in os.walk(tmp_path / "scratch") if "4" in names]
    assert bool(copied) == (backend == "none")


def test_an_id_that_holds_a_path_is_the_same_in_every_copy(open_sandbox):
    files = {"test_a.py": "import pytest\n@pytest.mark.parametrize('path', [__file__])\ndef test_a(path): pass\n"}
    (id,) = open_sandbox(files, backend="none").run({}).passed
    assert open_sandbox(files, backend="none").run({}, tests=[id]).passed == {id}


@pytest.mark.parametrize("mode", list(py_compile.PycInvalidationMode))
def test_the_users_stale_bytecode_is_left_behind(open_sandbox, make_repo, mode):
    repo = make_repo({"shop.py": MENDED, "test_shop.py": TEST_SHOP})
    source, before = repo / "shop.py", (repo / "shop.py").stat()
    py_compile.compile(str(source), invalidation_mode=mode)
    source.write_text(SHOP)
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not open_sandbox(repo).run({}).passed


@pytest.mark.parametrize(("options", "processes"), [("", 1), ("# -n auto", 1), ("-n auto", 2)])
def test_a_suite_is_spread_over_the_cores_only_if_the_repo_does_that_itself(
    open_sandbox, monkeypatch, options, processes
):
    monkeypatch.setattr("regraft.sandbox.session._cores", lambda: 2)
    test = "import os, shared\ndef test_it():\n    assert False, shared.PROCESS\n"
    files = {f"test_{number}.py": test for number in range(8)}
    files |= {
        "shared.py": "import uuid\nPROCESS = uuid.uuid4().hex\n",
        "tox.ini": f"[testenv]\ncommands = pytest {options}\n",
    }
    results = open_sandbox(files).run({}).results
    assert sorted(result.id for result in results) == [f"test_{number}.py::test_it" for number in range(8)]
    assert len({result.failure.message for result in results}) == processes


def test_many_middling_folders_of_data_are_read_where_they_lie(open_sandbox, monkeypatch):
    monkeypatch.setattr("regraft.sandbox.snapshot.LARGE_COUNT", 50)
    files = {f"set{folder}/{number}.txt": "x" for folder in range(4) for number in range(41 + folder)}
    test = "import glob\ndef test_it():\n    assert len(glob.glob('set*/*.txt')) == 171\n"
    sandbox = open_sandbox({**files, "test_it.py": test, "few/0.txt": "", "set3/test_it.doc.txt": ">>> 1\n1\n"})
    assert sandbox.run({}).passed == {"test_it.py::test_it", "set3/test_it.doc.txt::test_it.doc.txt"}
    assert sandbox.can_change("few/0.txt") and not any(sandbox.can_change(f"set{n}/0.txt") for n in range(4))
