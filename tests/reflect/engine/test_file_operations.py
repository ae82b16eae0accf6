"""A proposer from another package, whose repair creates, moves and deletes files."""

import signal
import subprocess
import sys

import pytest

from tests.repos import contents, regraft, regraft_json

PLUGIN = """
    from regraft.proposing import Candidate, Import, Lead, Proposal, Terms, specs


    class Tidy:
        name, terms = "tidy", Terms()

        def leads(self, situation, model):
            return [Lead(situation.suspect, 50_000)]

        def propose(self, situation, model, attempt):
            operations = (
                specs.CreateFile("text/joining.py", "def joined(words):\\n    return ' & '.join(sorted(words))\\n"),
                specs.AddImport("banner.py", Import("text.joining", "joined")),
                specs.Replace("banner.banner", "def banner(words):\\n    return joined(words)"),
                specs.MoveFile("tool.py", "run.py"),
                specs.DeleteFile("unused.py"),
            )
            return Proposal((Candidate(operations, "tidy up", 0.5),))


    tidy = Tidy()
"""
REPO = {
    "banner.py": "def banner(words):\n    return str(words)\n",
    "tool.py": b"#!/usr/bin/env python\r\nimport subprocess\r\n",
    "unused.py": "",
    "test_banner.py": "import os\nfrom banner import banner\ndef test_banner():\n"
    "    assert banner(['pear', 'fig']) == 'fig & pear'\n    assert not os.path.exists('unused.py')\n",
}
KILLED_AT = """
import os, signal, sys
from regraft.reflect.cli.app import main
from regraft.reflect.engine import writing

put, left = writing._put_in_place, int(sys.argv[1])
def put_or_die(*arguments):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    put(*arguments)
writing._put_in_place = put_or_die
main(sys.argv[2:])
"""


def package(entry="tidy_plugin:tidy"):
    return {
        "tidy_plugin.py": PLUGIN,
        "tidy-1.dist-info/METADATA": "Name: tidy\nVersion: 1\n",
        "tidy-1.dist-info/entry_points.txt": f"[regraft.proposers]\ntidy = {entry}\n",
    }


@pytest.fixture
def repo(make_repo, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(make_repo(package(), "site")))
    repo = make_repo(REPO)
    (repo / "tool.py").chmod(0o750)
    return repo


def tree(repo):
    return contents(repo), {path: path.stat().st_mode for path in repo.rglob("*")}


def test_its_repair_is_proven_applied_and_undone(repo, make_repo, tmp_path):
    before = tree(repo)
    result = regraft_json(repo, "repair", "--model", "none", "--apply", "--patch", tmp_path / "fix.patch")
    assert (result["status"], result["operations"][0]["proposer"]) == ("repaired", "tidy")
    assert [effect["kind"] for effect in result["operations"][0]["effects"]] == [
        "create",
        "rewire",
        "replace",
        "move",
        "delete",
    ]
    assert sorted(contents(repo)) == ["banner.py", "run.py", "test_banner.py", "text/joining.py"]
    assert ((repo / "run.py").read_bytes(), (repo / "run.py").stat().st_mode & 0o777) == (REPO["tool.py"], 0o750)
    copy = make_repo(REPO, "copy")
    subprocess.run(["git", "apply", tmp_path / "fix.patch"], cwd=copy, check=True, capture_output=True)
    assert contents(copy) == contents(repo)
    regraft(repo, "report", result["run"], "-o", tmp_path / "report.html")
    assert '"surgery":"added"' in (tmp_path / "report.html").read_text()
    (repo / "text/__pycache__").mkdir()
    assert regraft(repo, "undo", result["run"]).returncode == 0
    assert tree(repo) == before


def test_a_file_made_since_is_not_overwritten_nor_one_edited_since_removed(repo):
    run = regraft_json(repo, "repair", "--model", "none")["run"]
    (repo / "run.py").write_text("mine")
    assert "run.py" in regraft_json(repo, "approve", run)["reason"]
    (repo / "run.py").unlink()
    assert regraft_json(repo, "approve", run)["applied"]
    (repo / "text/joining.py").write_text("mine")
    edited = tree(repo)
    assert "text/joining.py" in regraft_json(repo, "undo", run)["reason"]
    assert tree(repo) == edited


def test_a_write_that_is_killed_at_any_file_is_finished(repo):
    before, run = tree(repo), regraft_json(repo, "repair", "--model", "none")["run"]
    for written in (0, 2, 4):
        for command, decision in (("approve", "applied"), ("undo", "undone")):
            killed = subprocess.run([sys.executable, "-P", "-c", KILLED_AT, str(written), command, run], cwd=repo)
            assert killed.returncode == -signal.SIGKILL
            assert regraft_json(repo, command, run)["decision"] == decision
        assert tree(repo) == before


def test_it_can_be_left_out_or_uninstalled(repo, monkeypatch):
    assert regraft_json(repo, "repair", "--model", "none", "--without", "tidy")["status"] == "unrepaired"
    run = regraft_json(repo, "repair", "--model", "none")["run"]
    monkeypatch.delenv("PYTHONPATH")
    assert regraft_json(repo, "resume", run, "--from", 4)["status"] == "unrepaired"
    assert "no proposer 'tidy'" in regraft_json(repo, "repair", "--without", "tidy")["reason"]


@pytest.mark.parametrize("entry", ["tidy_plugin:Tidy", "tidy_plugin:gone"])
def test_a_broken_entry_point_is_named(make_repo, monkeypatch, entry):
    monkeypatch.setenv("PYTHONPATH", str(make_repo(package(entry), "site")))
    assert entry in regraft_json(make_repo(REPO), "repair", "--model", "none")["reason"]


def test_a_repo_cannot_bring_a_proposer_of_its_own(make_repo):
    repo = make_repo(REPO | package())
    script = "import regraft; print(regraft.repair(model='none').status)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=repo, text=True) == "unrepaired\n"
