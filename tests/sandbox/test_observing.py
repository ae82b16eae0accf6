import socket
import subprocess

import pytest

from regraft.sandbox.observing import observed
from regraft.sandbox.outcome import SESSION, WAITING
from regraft.sandbox.preludes import with_preludes
from regraft.sandbox.session import Trial
from tests.sandbox.samples import CONFINING, statuses

HEADER = "import os, pathlib, shutil, socket, subprocess, sys, time\nimport pytest\n"
GIT = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]


def suite(before="", **bodies):
    tests = "".join(f"def test_{name}():\n    {body}\n" for name, body in bodies.items())
    return {"test_a.py": f"{HEADER}{before}\n{tests}"}


def hidden(outcome):
    return {test.rpartition("::test_")[2]: advice for test, advice in outcome.hidden.items()}


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    (folder / "bin").mkdir(parents=True)
    (folder / ".apprc").write_text("eu")
    monkeypatch.setenv("HOME", str(folder))
    return folder


def test_a_harmless_variable_is_let_through_if_the_repo_names_it_or_asks_for_it(open_sandbox, monkeypatch):
    for name in ("SHOP_REGION", "SHOP_ZONE", "NOBODY_ASKS"):
        monkeypatch.setenv(name, "eu")
    tests = suite(
        child="""assert subprocess.check_output('echo $SHOP_REGION', shell=True) == b'eu\\n'""",
        computed="assert os.getenv('_'.join(['SHOP', 'ZONE'])) == 'eu'",
        others="assert not any('BODY' in name for name in os.environ)",
    )
    outcome = observed(open_sandbox(tests), {})
    assert (len(outcome.passed), outcome.variables) == (3, ("SHOP_ZONE",))


@pytest.mark.parametrize(("name", "value"), [("PAY_TOKEN", "abcd"), ("DB", "postgres://al:hunter2@db/shop")])
def test_only_the_tests_that_miss_a_secret_are_blamed_on_it(open_sandbox, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    tests = suite(
        f"KEY = os.getenv('{name}')\nneeds_it = pytest.mark.skipif(not KEY, reason='')",
        reads=f"assert os.getenv('{name}')",
        kept="assert KEY",
        unrelated="assert 1 == 2",
        removes=f"pytest.MonkeyPatch().delenv('{name}', False); assert os.getenv('{name}')",
        other_skip="pytest.skip()",
    )
    tests["test_a.py"] += "@needs_it\ndef test_skipped(): pass\n"
    found = hidden(observed(open_sandbox(tests), {}))
    assert found.keys() == {"reads", "kept", "skipped"}
    assert f"--allow-env {name}" in found["kept"]


@pytest.mark.parametrize("backend", CONFINING)
def test_a_hidden_file_is_named_and_allowing_it_helps(open_sandbox, home, tmp_path, backend):
    (tmp_path / "rates.csv").write_text("eu")
    tests = suite(
        in_home="assert (pathlib.Path.home() / '.apprc').exists()",
        beside="assert os.path.isfile('../rates.csv') and open('../rates.csv').read()",
        nowhere="assert os.path.exists(os.path.expanduser('~/.other'))",
    )
    found = hidden(observed(open_sandbox(tests, backend=backend), {}))
    paths = {"in_home": str(home / ".apprc"), "beside": str(tmp_path / "rates.csv")}
    assert {test: advice.rpartition("--allow-path ")[2] for test, advice in found.items()} == {
        test: f"{path}." for test, path in paths.items()
    }
    allowed = observed(open_sandbox(tests, backend=backend, paths=tuple(paths.values())), {})
    assert ([result.id for result in allowed.failing], allowed.hidden) == (["test_a.py::test_nowhere"], {})


def test_a_skip_for_a_hidden_program_is_noticed(open_sandbox, home, monkeypatch):
    (home / "bin/mytool").touch(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}:/usr/bin:/bin")
    tests = suite(mine="shutil.which('mytool') or pytest.skip()", absent="shutil.which('nothing') or pytest.skip()")
    assert list(hidden(observed(open_sandbox(tests), {}))) == ["mine"]


@pytest.mark.parametrize("backend", CONFINING)
def test_a_swallowed_refusal_of_the_users_server_is_noticed(open_sandbox, backend):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"def up():\n    try:\n        return socket.create_connection({server.getsockname()})\n"
        tests = suite(code + "    except OSError:\n        return None", up="assert up()", other="assert 0")
        found = hidden(observed(open_sandbox(tests, backend=backend), {}))
    assert (list(found), "--allow-network" in found["up"]) == (["up"], True)


@pytest.mark.parametrize("backend", CONFINING)
@pytest.mark.parametrize("kind", ["worktree", "submodule"])
def test_git_works_in_a_worktree_and_a_submodule(open_sandbox, make_repo, tmp_path, backend, kind):
    repo, outer = make_repo(suite(git="subprocess.run(['git', 'log'], check=True)")), make_repo({"a": ""}, "outer")
    for folder in (repo, outer):
        for words in (["init"], ["add", "-A"], ["commit", "-m", "start"]):
            subprocess.run([*GIT, *words], cwd=folder, check=True, capture_output=True)
    where, words = (repo, [outer / "inner"]) if kind == "worktree" else (outer, [repo, "inner"])
    subprocess.run([*GIT, kind, "add", *words], cwd=where, check=True, capture_output=True)
    assert open_sandbox(outer / "inner", backend=backend).run({}).passed


def test_a_git_pointer_opens_no_folder_that_does_not_point_back(open_sandbox, make_repo):
    other = make_repo({"HEAD": "mine"}, "other")
    repo = make_repo({".git": f"gitdir: {other}\n", **suite(read=f"open('{other}/HEAD')")})
    assert not open_sandbox(repo).run({}).passed


def test_a_test_that_fails_only_under_tracing_has_passed(open_sandbox):
    traced = "sys.gettrace() or (hasattr(sys, 'monitoring') and sys.monitoring.get_tool(4))"
    outcome = observed(open_sandbox(suite(plain=f"assert not ({traced})", wrong="assert 0")), {})
    assert (statuses(outcome.results), outcome.unstable) == ({"test_plain": "passed", "test_wrong": "failed"}, ())


def test_waiting_is_not_hanging(open_sandbox):
    outcome = open_sandbox(suite(nap="time.sleep(1)", stuck="time.sleep(60)"), test_seconds=0.3).run({}, trace=True)
    assert statuses(outcome.results)["test_nap"] == "passed"
    assert [result.failure.error for result in outcome.failing] == [WAITING]


def test_a_session_that_fails_is_a_failure(open_sandbox):
    conftest = "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"
    outcome = observed(open_sandbox({"conftest.py": conftest, **suite(fine="pass")}), {})
    assert [result.id for result in outcome.failing] == [SESSION]


@pytest.mark.parametrize(("least", "failing"), [(90, [SESSION]), (10, [])])
def test_too_little_coverage_fails_the_session(open_sandbox, least, failing):
    files = {"m.py": "def f():\n    return 1\n", **suite("import m", fine="pass")}
    sandbox = open_sandbox(files, "-p", "pytest_cov", "--cov=m", f"--cov-fail-under={least}")
    assert [result.id for result in observed(sandbox, {}).failing] == failing


def test_an_id_that_changes_each_run_keeps_its_first_form(open_sandbox):
    code = HEADER + "@pytest.mark.parametrize('x', ['same', os.urandom(4).hex()])\ndef test_it(x): pass\n"
    sandbox = open_sandbox({"test_a.py": code})
    first = sandbox.run({})
    ((tried,),) = sandbox.try_each({}, first, [Trial({}, (first.results[1].id,))])
    assert (sandbox.run({}, known=first).passed, tried.status) == (first.passed, "passed")


def test_a_failure_that_an_earlier_file_causes_gets_that_test_as_its_prelude(open_sandbox):
    files = {"m.py": "SEEN = []\n", "test_b.py": "import m\ndef test_it():\n    assert not m.SEEN\n"}
    sandbox = open_sandbox(files | suite("import m", one="pass", leak="m.SEEN.append(1)", two="pass", three="pass"))
    outcome = with_preludes(sandbox, {}, observed(sandbox, {}), ["test_b.py::test_it"], float("inf"))
    assert (outcome.preludes, outcome.unstable) == ({"test_b.py::test_it": ("test_a.py::test_leak",)}, ())
    ((alone,),) = sandbox.try_each({}, outcome, [Trial({}, ("test_b.py::test_it",))])
    assert alone.status == "failed"


def test_with_the_network_candidates_take_turns_and_tear_down(open_sandbox, tmp_path):
    log = tmp_path / "log"
    fixture = f"""
        import time, pytest
        @pytest.fixture(scope="session", autouse=True)
        def service():
            print("up", file=open({str(log)!r}, "a"))
            time.sleep(0.1)
            yield
            print("down", file=open({str(log)!r}, "a"))
    """
    sandbox = open_sandbox({"conftest.py": fixture, **suite(one="assert 0", two="pass")}, backend="none", network=True)
    trial = Trial({}, ("test_a.py::test_one", "test_a.py::test_two"))
    list(sandbox.try_each({}, sandbox.run({}), [trial] * 3))
    assert log.read_text().split() == ["up", "down"] * 4
