import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import regraft
from tests.repos import BANNER, RIGHT_BANNER, SHOP, WRONG_BANNER, command, regraft_json
from tests.scripted_server import scripted_server

# The real command, killed as its Nth checkpoint is about to be written.
KILLED_AT = """
import os, signal, sys
from regraft.reflect.cli.app import main
from regraft.reflect.engine.store import Store

save, left = Store.save, int(sys.argv[1])
def save_or_die(self, *checkpoint):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    save(self, *checkpoint)
Store.save = save_or_die
main(sys.argv[2:])
"""


def right_after_feedback(request):
    return RIGHT_BANNER if "did not work" in json.dumps(request) else WRONG_BANNER


def test_a_run_killed_at_every_step_ends_with_the_same_patch(make_repo):
    with scripted_server([right_after_feedback]) as server:
        whole = regraft.repair(make_repo(BANNER), model=server.url, apply=True)
    assert (whole.status, whole.answers) == ("repaired", 2)

    def kill_and_resume(saved):
        repo = make_repo(BANNER, f"killed after {saved}")
        with scripted_server([right_after_feedback]) as server:
            words = [str(saved), "repair", "--model", server.url, "--apply"]
            killed = subprocess.run([sys.executable, "-P", "-c", KILLED_AT, *words], cwd=repo, capture_output=True)
            assert killed.returncode == -signal.SIGKILL
            resumed = regraft_json(repo, "resume", regraft_json(repo, "runs")["runs"][0]["run"], "--apply")
        assert (resumed["status"], resumed["diff"], resumed["applied"]) == ("repaired", whole.diff, True)
        # Only an answer that was on its way into the database may be asked for again.
        assert len(server.requests) == 2 + bool(whole.steps[saved].tokens.total)
        assert resumed["tokens"]["completion"] == whole.tokens.completion

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(kill_and_resume, range(1, len(whole.steps))))


@pytest.fixture
def interruptible():
    """A shell's background job ignores SIGINT, and its children would too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_says_how_to_go_on(make_repo, interruptible):
    repo, running = make_repo(BANNER), []

    def interrupt(_):
        running[0].send_signal(signal.SIGINT)
        return RIGHT_BANNER

    with scripted_server([interrupt, RIGHT_BANNER]) as server:
        words = command("repair", "--model", server.url, "--json")
        running.append(subprocess.Popen(words, cwd=repo, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        out, err = running[0].communicate()
        (run,) = regraft_json(repo, "runs")["runs"]
        assert (running[0].returncode, run["status"]) == (130, "unfinished")
        assert f"regraft resume {run['run']}" in json.loads(out)["reason"]
        assert "Traceback" not in err
        assert regraft_json(repo, "resume", run["run"])["status"] == "repaired"


def test_a_run_goes_on_after_an_error(make_repo):
    repo = make_repo(BANNER)
    with scripted_server([401, RIGHT_BANNER]) as server:
        failed = regraft.repair(repo, model=server.url)
        assert (failed.status, "401" in failed.reason) == ("error", True)
        resumed = regraft_json(repo, "resume", failed.run)
    assert resumed["status"] == "repaired"
    assert [step["name"] for step in resumed["steps"]].count("observe") == 1


def test_a_fork_takes_another_model_and_a_hint_and_leaves_its_parent_alone(make_repo):
    repo = make_repo(BANNER)
    parent = regraft.repair(repo, model="none")
    with scripted_server([RIGHT_BANNER]) as server:
        fork = regraft_json(repo, "resume", parent.run, "--from", 3, "--model", server.url, "--hint", "sort them first")
    assert (fork["status"], fork["forked_from"]) == ("repaired", f"{parent.run}@3")
    assert "sort them first" in json.dumps(server.requests[0])
    listed = [(run["run"], run["status"]) for run in regraft_json(repo, "runs")["runs"]]
    assert listed == [(fork["run"], "repaired"), (parent.run, "unrepaired")]


def test_a_larger_budget_opens_a_run_again(make_repo):
    repo = make_repo(BANNER)
    with scripted_server([right_after_feedback]) as server:
        stopped = regraft.repair(repo, model=server.url, max_answers=1)
        assert regraft_json(repo, "resume", stopped.run)["status"] == "unrepaired"
        assert regraft_json(repo, "resume", stopped.run, "--max-answers", 2)["status"] == "repaired"
    assert len(server.requests) == 2


def test_a_changed_repo_is_observed_again(make_repo):
    repo = make_repo(SHOP)
    first = regraft.repair(repo, model="none")
    (repo / "shop.py").write_text("# moved down a line\n" + SHOP["shop.py"])
    resumed = subprocess.run(command("resume", first.run, "--apply"), capture_output=True, text=True)
    assert "has changed" in resumed.stderr
    assert (repo / "shop.py").read_text() == "# moved down a line\n" + SHOP["shop.py"].replace("-", "+")


def test_a_rejected_patch_is_not_offered_again(make_repo):
    repo = make_repo(BANNER)
    other = RIGHT_BANNER.replace("word.upper() for word in sorted(words)", "sorted(map(str.upper, words))")
    with scripted_server([RIGHT_BANNER, RIGHT_BANNER, other]) as server:
        first = regraft.repair(repo, model=server.url)
        assert regraft_json(repo, "reject", first.run)["decision"] == "rejected"
        assert "map(str.upper" in regraft_json(repo, "resume", first.run, "--hint", "use map")["diff"]


def test_two_runs_at_once_in_one_repo(make_repo):
    repo = make_repo(SHOP)
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: regraft_json(repo, "repair", "--model", "none"), range(2))
    assert one["run"] != other["run"]
    assert one["diff"] == other["diff"] != ""
