import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import psutil
import pytest

from regraft.errors import RegraftError
from regraft.sandbox.backends.bubblewrap import Bubblewrap
from regraft.sandbox.backends.landlock import Landlock
from regraft.sandbox.backends.protocol import Jail
from regraft.sandbox.backends.seatbelt import Seatbelt
from regraft.sandbox.isolation import choose_backend
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import sweep
from tests.sandbox.samples import BACKENDS, CONFINING, statuses


def as_tests(**bodies):
    header = "import os, socket, subprocess, sys, time\n"
    return {"test_a.py": header + "".join(f"def test_{name}():\n    {body}\n" for name, body in bodies.items())}


def passed(sandbox):
    found = statuses(sandbox.run({}).results)
    return {name.removeprefix("test_") for name, status in found.items() if status == "passed"}


@pytest.mark.parametrize("backend", CONFINING)
def test_tests_reach_only_the_files_and_variables_let_through(open_sandbox, tmp_path, monkeypatch, backend):
    home = tmp_path / "home"
    home.mkdir()
    for name in ("key", "allowed"):
        (home / name).write_text("mine")
    for name, value in {"HOME": str(home), "MADE_UP_KEY": "secret", "WANTED": "yes"}.items():
        monkeypatch.setenv(name, value)
    tests = as_tests(
        read_key=f"open('{home}/key')",
        write_key=f"open('{home}/key', 'r+')",
        write_allowed=f"open('{home}/allowed', 'w')",
        see_key="os.environ['MADE_UP_KEY']",
        read_allowed=f"open('{home}/allowed')",
        see_wanted="assert os.environ['WANTED'] and os.environ['REGRAFT_SANDBOX'] and os.environ['PYTHONHASHSEED']",
        own_home="assert os.listdir(os.environ['HOME']) == ['allowed']; open(os.path.expanduser('~/note'), 'w')",
        own_copy="open('junk', 'w'); import multiprocessing; multiprocessing.Lock()",
    )
    sandbox = open_sandbox(tests, backend=backend, variables=("WANTED",), paths=(str(home / "allowed"),))
    assert sandbox.backend == backend
    assert passed(sandbox) == {"read_allowed", "see_wanted", "own_home", "own_copy"}
    assert {path.name: path.read_text() for path in home.iterdir()} == {"key": "mine", "allowed": "mine"}
    assert not (tmp_path / "my répo/junk").exists()


@pytest.mark.parametrize("backend", BACKENDS)
def test_links_let_no_write_through(open_sandbox, make_repo, tmp_path, backend):
    repo = make_repo(
        {
            "inside": "mine",
            **as_tests(**{name: f"open('{name}', 'w')" for name in ("near", "far")}, deep="open('away/file', 'w')"),
        }
    )
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("mine")
    for name, target in {
        "near": repo / "inside",
        "far": tmp_path / "outside/file",
        "away": tmp_path / "outside",
    }.items():
        (repo / name).symlink_to(target)
    assert "near" in passed(open_sandbox(repo, backend=backend))
    assert (repo / "inside").read_text() == (tmp_path / "outside/file").read_text() == "mine"


@pytest.mark.parametrize("backend", CONFINING)
@pytest.mark.parametrize("network", [False, True])
def test_the_network_is_closed_unless_let_through(open_sandbox, tmp_path, monkeypatch, backend, network):
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        unix.bind("socket")
        unix.listen()
        tests = as_tests(
            tcp=f"socket.create_connection({tcp.getsockname()})",
            udp=f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'hello', {udp.getsockname()})",
            unix=f"os.chdir('{tmp_path}'); socket.socket(socket.AF_UNIX).connect('socket')",
            pair="socket.socketpair()",
            own="server = socket.create_server(('127.0.0.1', 0)); socket.create_connection(server.getsockname())",
        )
        reached, heard = passed(open_sandbox(tests, backend=backend, network=network)), b""
        with suppress(BlockingIOError):
            heard = udp.recv(5)
    assert ("tcp" in reached, heard == b"hello", "pair" in reached) == (network, network, True)
    assert ("own" in reached) == (network or backend == "bubblewrap")
    assert network or "unix" not in reached


def marked(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or ())]


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False


def daemon(mark):
    return f"subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)', '{mark}'], start_new_session=True)"


@pytest.mark.parametrize("backend", BACKENDS)
def test_no_process_outlives_a_run(open_sandbox, backend):
    mark = uuid.uuid4().hex
    assert passed(open_sandbox(as_tests(daemon=daemon(mark)), backend=backend)) == {"daemon"}
    assert not marked(mark)


@pytest.mark.parametrize("backend", BACKENDS)
def test_nothing_is_left_when_regraft_is_killed(open_sandbox, make_repo, tmp_path, backend):
    mark, scratch = uuid.uuid4().hex, tmp_path / "scratch"
    repo = make_repo(as_tests(daemon=daemon(mark) + "; time.sleep(60)"))
    open_sandbox(repo, backend=backend)
    alive = set(scratch.iterdir())
    script = (
        "import sys; from pathlib import Path; from regraft.sandbox import policy, session\n"
        "repo, scratch, backend = sys.argv[1:]\n"
        "session.Sandbox(Path(repo), Path(sys.executable), [], policy.Policy(backend), Path(scratch)).run({})"
    )
    with subprocess.Popen([sys.executable, "-c", script, repo, scratch, backend], start_new_session=True) as regraft:
        started = eventually(lambda: marked(mark))
        os.killpg(regraft.pid, 9)
    assert started
    assert eventually(lambda: not marked(mark))
    assert set(scratch.iterdir()) > alive
    sweep(scratch)
    assert set(scratch.iterdir()) == alive


@pytest.mark.skipif(sys.platform != "linux", reason="the choice on Linux")
def test_without_isolation_nothing_runs_unless_the_user_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not installed" in Bubblewrap().obstacle()
    monkeypatch.setattr(Landlock, "obstacle", lambda self: None)
    assert choose_backend(Policy()).name == "landlock"
    monkeypatch.setattr(Landlock, "obstacle", lambda self: "Landlock is off")
    with pytest.raises(RegraftError, match=r"bubblewrap is not installed.*Landlock is off.*BACKEND=none"):
        choose_backend(Policy())
    assert choose_backend(Policy("none")).name == "none"
    with pytest.raises(RegraftError, match="no sandbox named 'docker'"):
        choose_backend(Policy("docker"))


def test_a_path_cannot_add_a_rule_to_the_macos_profile(tmp_path):
    odd = tmp_path / 'x")) (allow default'
    command = Seatbelt().wrap(["python"], Jail(odd, odd, odd, odd, (), (odd,), (), network=False))
    profile = command[command.index("-p") + 1]
    assert "(deny default)" in profile
    assert "allow default" not in profile
    assert "network" not in profile
    assert f"P0={odd}" in command
