"""A failure that regraft caused is no fault of the code, nothing leaks, and limits hold."""

import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest

import regraft
from regraft.reflect.engine import home, store
from tests.repos import BANNER, MENDED_TOTAL, SHOP, TEST_TOTAL, TOTAL, command, contents, regraft_json
from tests.repos import regraft as run_command
from tests.scripted_server import fenced, scripted_server

GROSS = {
    "tax.py": "import os\ndef gross(price):\n    if os.getenv('SHOP_KEY') == 'sesame-1234':\n"
    "        return price + price // 5\n    return price\n",
    "test_tax.py": "from tax import gross\ndef test_gross():\n    assert gross(100) == 120 and gross(50) == 60\n",
}


def test_sound_code_is_not_bent_to_suit_a_hidden_secret(make_repo, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sesame-1234")
    repo = make_repo(GROSS)
    result = regraft.repair(repo, model="none")
    assert (result.status, result.plan, "--allow-env SHOP_KEY" in result.reason) == ("error", (), True)
    assert regraft.repair(repo, model="none", policy=regraft.Policy(variables=("SHOP_KEY",))).status == "passing"


def test_a_skip_for_a_hidden_secret_is_no_pass(make_repo, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sesame-1234")
    test = (
        "import os, pytest\n@pytest.mark.skipif(not os.getenv('SHOP_KEY'), reason='')\ndef test_it():\n    assert 0\n"
    )
    assert regraft.repair(make_repo({"test_it.py": test}), model="none").status == "error"


@pytest.mark.parametrize(("imported", "status"), [("shop", "unrepaired"), ("os", "partial")])
def test_a_patch_is_doubted_while_a_test_that_may_reach_it_is_left_out(make_repo, monkeypatch, imported, status):
    monkeypatch.setenv("SHOP_KEY", "sesame-1234")
    test = f"import os, {imported}\ndef test_live():\n    os.environ['SHOP_KEY']\n"
    result = regraft.repair(make_repo({**SHOP, "test_live.py": test}), model="none")
    assert result.status == status
    assert status == "partial" or "test_live.py::test_live may run the changed code" in result.doubted.reason


def test_falling_back_to_landlock_is_said_with_its_cure(make_repo, tmp_path, monkeypatch):
    monkeypatch.delenv("REGRAFT_SANDBOX_BACKEND", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    done = run_command(make_repo(SHOP), "repair", "--model", "none")
    if done.returncode == 2:
        pytest.skip("no Landlock here")
    assert "The sandbox is Landlock" in done.stderr
    assert "apparmor_parser" in done.stderr


def test_a_test_that_needs_more_memory_is_no_fault(make_repo):
    test = "from m import f\ndef test_f():\n    assert f(10**9) == 0\n"
    repo = make_repo({"m.py": "def f(n):\n    return bytearray(n)[0]\n", "test_m.py": test})
    result = regraft.repair(repo, model="none", policy=regraft.Policy(memory_mb=500))
    assert (result.status, "--memory-mb" in result.reason) == ("error", True)


def test_a_test_that_builds_on_an_earlier_one_is_repaired(make_repo):
    test = """
        from shop import total
        BASKET = []
        def test_fill():
            BASKET.append(500)
        def test_pay():
            assert total(sum(BASKET), 120) == 620
            assert total(30, 7) == 37
    """
    result = regraft.repair(make_repo({"shop.py": TOTAL, "test_shop.py": test}), model="none")
    assert (result.status, "+    return price + shipping" in result.diff) == ("repaired", True)


def test_state_that_the_code_leaks_between_tests_is_repaired(make_repo):
    code = "def tagged(tag, tags=[]):\n    tags.append(tag)\n    return tags\n"
    tests = "from m import tagged\n" + "".join(f"def test_{t}():\n    assert tagged('{t}') == ['{t}']\n" for t in "abc")
    answer = (
        "def tagged(tag, tags=None):\n    tags = [] if tags is None else tags\n    tags.append(tag)\n    return tags"
    )
    with scripted_server([fenced(answer)]) as server:
        result = regraft.repair(make_repo({"m.py": code, "test_m.py": tests}), model=server.url)
    assert (result.status, result.excused, "tags=None" in result.diff) == ("repaired", {}, True)


@pytest.mark.parametrize(
    ("test", "writes"),
    [
        (TEST_TOTAL.replace("620", "380").replace("37", "23"), False),
        (TEST_TOTAL + "    assert total(1, 1) == 2\n", True),
    ],
    ids=["the tests now want the old code", "another check"],
)
def test_approval_proves_the_patch_again_once_the_tests_have_changed(make_repo, test, writes):
    repo = make_repo(SHOP)
    run = regraft.repair(repo, model="none").run
    (repo / "test_shop.py").write_text(test)
    done = run_command(repo, "approve", run)
    assert "run again" in done.stderr
    assert (done.returncode == 0, (repo / "shop.py").read_text()) == (writes, MENDED_TOTAL if writes else TOTAL)


def test_approval_runs_no_test_while_nothing_has_changed(make_repo):
    repo = make_repo(SHOP)
    assert run_command(repo, "approve", regraft.repair(repo, model="none").run).stderr == ""


def test_a_secret_is_in_no_prompt_output_report_or_record(make_repo, state_folder):
    secret = "made-up-5f1c9e0b7a"
    test = "from banner import banner\ndef test_it():\n    assert banner(open('.env').read().split()) == 'FIG & PEAR'\n"
    repo = make_repo({**BANNER, "test_banner.py": test, ".env": f"PAY={secret}\n"})
    with scripted_server(["No idea."]) as server:
        done = run_command(repo, "repair", "--model", server.url, "--json")
    run = json.loads(done.stdout)["run"]
    run_command(repo, "report", run)
    with store.Store(home.run_path(run)) as stored:
        outcome = stored.outcome(stored.state().versions[0].outcome)
    everything = repr([server.requests, done, outcome, contents(state_folder)])
    assert ("PAY=***" in repr(server.requests), secret[-10:] in everything) == (True, False)


@contextmanager
def raw_server(send):
    def serve():
        for _ in ("the list of models", "the question"):
            with suppress(OSError), listener.accept()[0] as connection:
                connection.recv(1 << 16)
                send(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


def drip(connection):
    connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while True:
        connection.sendall(b"a")
        time.sleep(0.1)


def flood(connection):
    connection.sendall(b"HTTP/1.1 500 Oops\r\n\r\n")
    while True:
        connection.sendall(b" " * 100_000)


def nest(connection):
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5005\r\n\r\n" + b'{"a":' + b"[" * 5000)


@pytest.mark.parametrize(
    ("send", "seconds", "said"), [(drip, 10, "budget of 10 seconds"), (flood, 99, "over 4 MB"), (nest, 99, "100 deep")]
)
def test_a_server_cannot_hold_a_run_or_fill_its_memory(make_repo, send, seconds, said):
    with raw_server(send) as url:
        words = ("--model", url, "--model-name", "m", "--max-seconds", seconds, "--without", "search")
        assert said in regraft_json(make_repo(BANNER), "repair", *words)["reason"]


def test_the_budget_counts_the_copy_of_the_repo(make_repo):
    assert "copying the repo" in regraft.repair(make_repo(SHOP), model="none", max_seconds=0.001).reason


def test_a_disk_that_is_full_from_the_start_leaves_no_run(make_repo, monkeypatch, state_folder):
    monkeypatch.setattr(store, "_SCHEMA", "PRAGMA max_page_count = 1;" + store._SCHEMA)
    with pytest.raises(regraft.RegraftError, match="make room or unlock it, then start again"):
        regraft.repair(make_repo(SHOP), model="none")
    assert contents(state_folder) == {}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_run_tidily(make_repo, state_folder, number):
    repo = make_repo({"test_it.py": "import time\ndef test_it():\n    open('began', 'w')\n    time.sleep(60)\n"})
    words, reset = command("repair", "--model", "none", "--json"), lambda: signal.signal(number, signal.SIG_DFL)
    with subprocess.Popen(words, cwd=repo, stdout=subprocess.PIPE, preexec_fn=reset) as process:
        while process.poll() is None and not any(state_folder.glob("scratch/*/*/copy/*/began")):
            time.sleep(0.05)
        process.send_signal(number)
        reason = json.load(process.stdout)["reason"]
    assert (process.returncode, number.name in reason, "regraft resume" in reason) == (128 + number, True, True)
    assert list((state_folder / "scratch").iterdir()) == []
