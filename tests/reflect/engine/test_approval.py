import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import regraft
from regraft.asg.diff import FileChange
from regraft.reflect.engine.writing import write_all
from tests.repos import MENDED_TOTAL, REVERSED, SHOP, STOCK, contents, regraft_json
from tests.repos import regraft as run_command

KILLED_BETWEEN_FILES = """
import os, pathlib, signal, sys
from regraft.reflect.cli.app import main

rename = pathlib.Path.replace
def rename_and_die(self, target):
    rename(self, target)
    os.kill(os.getpid(), signal.SIGKILL)
pathlib.Path.replace = rename_and_die
main(sys.argv[1:])
"""


@pytest.fixture
def waiting(make_repo):
    """A repo, and a run whose patch to two of its files waits for approval."""
    repo = make_repo(SHOP | STOCK)
    (repo / "shop.py").chmod(0o750)
    result = regraft.repair(repo, model="none")
    assert (result.status, result.applied) == ("repaired", False)
    return repo, result.run


def test_approve_then_undo_puts_back_every_byte(waiting):
    repo, run = waiting
    before = contents(repo)
    assert regraft.approve(run).applied
    assert ((repo / "shop.py").read_text(), (repo / "shop.py").stat().st_mode & 0o777) == (MENDED_TOTAL, 0o750)
    assert regraft_json(repo, "undo", run)["decision"] == "undone"
    assert contents(repo) == before


def test_one_changed_file_stops_the_whole_patch(waiting):
    repo, run = waiting
    (repo / "stock.py").write_text("# mine\n")
    edited = contents(repo)
    with pytest.raises(regraft.RegraftError, match=r"later changes to stock\.py"):
        regraft.approve(run)
    assert contents(repo) == edited


def test_undo_refuses_to_lose_later_work(waiting):
    repo, run = waiting
    regraft.approve(run)
    (repo / "shop.py").write_text(MENDED_TOTAL + "# later\n")
    edited = contents(repo)
    refused = run_command(repo, "undo", run)
    assert (refused.returncode, "shop.py" in refused.stderr, contents(repo)) == (2, True, edited)


def test_a_refused_approval_of_the_doubted_patch_does_not_make_it_the_offer(make_repo):
    repo = make_repo(SHOP | REVERSED)
    before = contents(repo)
    result = regraft.repair(repo, model="none")
    assert (result.status, "reverse" in result.doubted.diff) == ("partial", True)
    (repo / "m.py").write_text("# mine\n")
    assert "later changes" in regraft_json(repo, "approve", result.run, "--doubted")["reason"]
    (repo / "m.py").write_bytes(before["m.py"])
    assert regraft_json(repo, "resume", result.run, "--apply")["applied"]
    assert contents(repo) == before | {"shop.py": MENDED_TOTAL.encode()}


def test_a_doubted_patch_that_was_applied_once_is_still_doubted(make_repo):
    repo = make_repo(REVERSED)
    before, run = contents(repo), regraft.repair(repo, model="none").run
    last_step = len(regraft_json(repo, "approve", run, "--doubted")["steps"])
    shown = run_command(repo, "show", run).stdout
    assert ("Doubted, because" in shown, "Why it is believed" in shown) == (True, False)
    regraft_json(repo, "undo", run)
    assert not regraft_json(repo, "resume", run, "--from", last_step, "--apply")["applied"]
    with pytest.raises(regraft.RegraftError, match="--doubted"):
        regraft.approve(run)
    assert contents(repo) == before


@pytest.mark.parametrize("then", ["approve", "resume", "repair", "undo"])
def test_a_crash_between_two_files_is_made_good(waiting, then):
    repo, run = waiting
    before = contents(repo)
    killed = subprocess.run([sys.executable, "-P", "-c", KILLED_BETWEEN_FILES, "approve", run])
    assert killed.returncode == -signal.SIGKILL
    assert run_command(repo, then, *(["--model", "none"] if then == "repair" else [run])).returncode == 0
    mended = before | {"shop.py": MENDED_TOTAL.encode(), "stock.py": before["stock.py"].replace(b">", b">=")}
    assert contents(repo) == (before if then == "undo" else mended)


def test_a_file_that_cannot_be_written_leaves_all_as_they_were(make_repo):
    repo = make_repo({"a.py": "1", "b.py": "2", ".b.py.regraft/in the way": ""})
    before = contents(repo)
    with pytest.raises(OSError, match=r"b\.py"):
        write_all(repo, [FileChange("a.py", b"1", b"3"), FileChange("b.py", b"2", b"4")])
    assert contents(repo) == before


@pytest.mark.parametrize("path", ["../outside.py", "link.py", "folder/outside.py"])
def test_a_patch_never_writes_outside_the_repo(make_repo, tmp_path, path):
    repo, outside = make_repo({}), tmp_path / "outside.py"
    outside.write_text("mine")
    (repo / "link.py").symlink_to(outside)
    (repo / "folder").symlink_to(tmp_path)
    with pytest.raises(regraft.RegraftError, match="outside the repo"):
        write_all(repo, [FileChange(path, b"mine", b"lost")])
    assert outside.read_text() == "mine"


def test_python_does_not_run_stale_bytecode_after_a_patch_of_the_same_size(make_repo):
    repo = make_repo({"m.py": "X = 1\n"})
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def imported():
        return subprocess.check_output([sys.executable, "-c", "import m; print(m.X)"], cwd=repo, env=environment)

    assert imported() == b"1\n"
    write_all(Path(repo), [FileChange("m.py", b"X = 1\n", b"X = 2\n")])
    assert imported() == b"2\n"
