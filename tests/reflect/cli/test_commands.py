import json
import os
import subprocess
import sys
import venv

import networkx
import pytest

from tests.repos import (
    BANNER,
    MENDED_TOTAL,
    REVERSED,
    RIGHT_BANNER,
    SHOP,
    TOTAL,
    at_a_terminal,
    contents,
    regraft,
    regraft_json,
)
from tests.scripted_server import scripted_server


def test_with_no_terminal_the_patch_waits(make_repo, tmp_path):
    repo = make_repo(SHOP)
    before = contents(repo)
    done = regraft(repo, "repair", "--model", "none", "--patch", tmp_path / "fix.patch")
    assert (done.returncode, contents(repo)) == (0, before)
    assert "+    return price + shipping" in done.stdout
    assert "regraft approve " in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    subprocess.run(["git", "apply", tmp_path / "fix.patch"], cwd=repo, check=True)
    assert (repo / "shop.py").read_text() == MENDED_TOTAL


@pytest.mark.parametrize(("typed", "decision"), [("y\n", "applied"), ("n\n", "rejected"), ("\n", "waiting")])
def test_a_terminal_is_asked(make_repo, typed, decision):
    repo = make_repo(SHOP)
    assert "Why it is believed" in at_a_terminal(repo, typed, "repair", "--model", "none")
    assert regraft_json(repo, "runs")["runs"][0]["decision"] == decision
    assert (repo / "shop.py").read_text() == (MENDED_TOTAL if decision == "applied" else TOTAL)


def test_a_hint_at_the_terminal_sends_the_run_on_and_no_color_keeps_it_plain(make_repo):
    repo = make_repo(BANNER)
    other = RIGHT_BANNER.replace("word.upper() for word in sorted(words)", "sorted(map(str.upper, words))")
    with scripted_server([RIGHT_BANNER, other]) as server:
        screen = at_a_terminal(repo, "h\nuse map\ny\n", "repair", "--model", server.url, NO_COLOR="1")
    assert "use map" in json.dumps(server.requests[-1])
    assert "map(str.upper" in (repo / "banner.py").read_text()
    assert "\x1b" not in screen


def test_a_doubted_patch_is_written_only_when_asked_for_by_name(make_repo):
    repo = make_repo(REVERSED)
    run = regraft_json(repo, "repair", "--model", "none")["run"]
    assert "--doubted" in regraft_json(repo, "approve", run)["reason"]
    assert regraft_json(repo, "approve", run, "--doubted")["applied"]
    assert (repo / "m.py").read_text() == "def f(v):\n    return v\n"


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["repair", "nowhere"], "nowhere does not exist"),
        (["repair", "--model", "shop.py"], "is not a model"),
        (["repair", "--python", "nothing"], "nothing"),
        (["repair", "--max-seconds", "-1"], "max-seconds"),
        (["repair", "--bogus"], "--bogus"),
        (["repair", "--patch", "no/such/folder"], "no/such/folder"),
        (["repair", "--model", "none", "--", "-k", "no_such_test"], "no tests"),
        (["locate", "shop.py"], "is not a folder"),
        (["show", "*"], "no run '*'"),
    ],
)
def test_bad_input_is_one_sentence_and_exit_code_2(make_repo, words, named):
    repo = make_repo(SHOP)
    before = contents(repo)
    done = regraft(repo, words[0], "--json", *words[1:])
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], contents(repo)) == (2, "error", before)
    assert named in result["reason"]
    assert "Traceback" not in done.stderr


def test_doctor_says_that_an_environment_without_pytest_is_lent_one(make_repo, monkeypatch):
    monkeypatch.delenv("REGRAFT_PYTHON")
    repo = make_repo(SHOP)
    venv.create(repo / "venv", symlinks=True)
    doctor = regraft(repo, "doctor")
    assert doctor.returncode == 0 and "venv/bin/python runs regraft's pytest" in doctor.stdout


def test_doctor_is_content_with_a_working_setup(make_repo):
    done = regraft(make_repo(SHOP), "doctor", "--python", sys.executable)
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["ok", name] for name in ("sandbox", "interpreter", "llama.cpp", "model", "disk")
    ]


def test_text_from_a_test_cannot_drive_the_terminal(make_repo):
    test = "def test_it():\n    raise ValueError('\\x1b[2J[bold]x[/bold] \\udcff')\n"
    repo = make_repo({"test_it.py": test})
    assert "\\x1b[2J[bold]x[/bold]" in regraft(repo, "repair", "--model", "none").stdout


def test_an_unrepaired_run_says_where_the_fault_is_and_what_it_saw(make_repo):
    done = regraft(make_repo(BANNER), "repair", "--model", "none")
    assert done.returncode == 1
    assert "banner.py:2" in done.stdout
    assert "banner(words=['pear', 'fig']) returned" in done.stdout


def test_locate_takes_pytest_arguments_without_a_path(make_repo):
    found = regraft_json(make_repo(SHOP | BANNER), "locate", "--", "test_shop.py")
    assert [(suspect["qualname"], suspect["lines"][0]) for suspect in found["suspects"]] == [("total", 2)]


def test_graph_adds_what_the_tests_really_call(make_repo):
    test = "import shop\ndef test_it():\n    getattr(shop, 'to' + 'tal')(1, 2)\n"
    data = json.loads(regraft(make_repo({**SHOP, "test_shop.py": test}), "graph", "--observe").stdout)
    assert networkx.node_link_graph(data).has_edge("test_shop.test_it", "shop.total")
    assert data["graph"]["covering"]["shop.total"] == ["test_shop.py::test_it"]


@pytest.mark.parametrize("word", ["--help", "--version", "graph"])
def test_light_commands_load_no_model_library(make_repo, word):
    done = regraft(make_repo(SHOP), word, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in loaded) == (0, True)
    assert loaded.isdisjoint({"llama_cpp", "openai", "huggingface_hub", "gguf"})


def test_arguments_for_pytest_are_refused_where_they_would_be_ignored(make_repo):
    refusal = regraft_json(make_repo(SHOP), "resume", "some-run", "--", "-k", "total")
    assert refusal["reason"] == "`resume` takes no arguments for pytest after `--`."


def test_locate_writes_sarif_with_paths_from_the_top_of_the_checkout(make_repo, tmp_path):
    repo = make_repo({".git/HEAD": "", **{f"week 1/{path}": text for path, text in SHOP.items()}})
    shown = regraft(repo / "week 1", "locate", "--sarif", tmp_path / "out.sarif").stdout
    assert "1. total  shop.py:2  most likely" in shown and "%" not in shown
    log = json.loads((tmp_path / "out.sarif").read_text())
    first = log["runs"][0]["results"][0]
    place = {"artifactLocation": {"uri": "week%201/shop.py"}, "region": {"startLine": 2}}
    assert (log["version"], first["level"], first["locations"]) == ("2.1.0", "warning", [{"physicalLocation": place}])
    assert "test_shop.py::test_total" in first["message"]["text"]


def test_show_leaves_out_the_steps_that_did_nothing(make_repo):
    repo = make_repo(SHOP)
    result = regraft_json(repo, "repair", "--model", "none")
    shown = regraft(repo, "show", result["run"]).stdout
    idle = [step["summary"] for step in result["steps"] if step["idle"]]
    assert "structural has no change for total" in idle and "structural" not in shown and "changes to total" in shown


def test_the_cache_key_follows_the_build_options(tmp_path, monkeypatch):
    plain = regraft(tmp_path, "--cache-key").stdout
    monkeypatch.setenv("CMAKE_ARGS", "-DGGML_NATIVE=OFF")
    assert "Qwen" in plain and regraft(tmp_path, "--cache-key").stdout != plain
