"""The real llama.cpp, with SmolLM2-135M-Instruct. The first run downloads and converts it."""

import itertools
import math
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

import psutil
import pytest

from regraft.errors import RegraftError
from regraft.reflect.model import native, store
from regraft.reflect.model.choice import open_model
from regraft.reflect.model.decoder import Decoder
from regraft.reflect.model.health import describe_llama
from regraft.reflect.model.protocol import Continuation, Message, Request
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.branch import branch
from tests.scripted_model import attempt, results, situation

pytestmark = pytest.mark.model
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CODE = "def add(a, b):\n    total = a + b\n    return total"
CHAT = (Message("user", f"Repeat this code exactly:\n```python\n{CODE}\n```"),)


def request(chat=CHAT, tokens=30, temperature=0.0, seed=0, deadline=math.inf, opening="```python\ndef add"):
    return Request(chat, tokens, tokens, temperature, seed, deadline, opening, "\n```")


@pytest.fixture(scope="module")
def path():
    return store.fetch(SMALL, print).path


@pytest.fixture(scope="module")
def model(path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REGRAFT_THREADS", "1")  # tests run side by side
        opened = open_model(SMALL, None, print)
    yield opened
    opened.close()


def workers(parent=None):
    return {child for child in psutil.Process(parent).children() if "regraft.reflect.model.worker" in child.cmdline()}


def test_it_answers_and_reuses_its_cache(model):
    first, second = model.answer(request()), model.answer(request())
    assert first.text.startswith("```python\ndef add(a, b):\n") and "a + b" in first.text
    assert first.text.rstrip().endswith("\n```") and first.ending == "whole"
    assert first.tokens.prompt > model.count(CHAT) and first.tokens.completion > 10
    assert second.text == first.text and second.tokens.cached == second.tokens.prompt - 1


def test_an_earlier_prompt_is_still_cached_after_another(model):
    first = model.answer(request())
    model.answer(request((Message("user", "Something else"),), 1))
    again = model.answer(request())
    assert again.text == first.text and again.tokens.cached == again.tokens.prompt - 1


def test_limits_end_an_answer(model):
    reply = model.answer(request(tokens=3))
    assert (reply.ending, reply.tokens.completion) == ("cut", 3)
    assert model.answer(request(deadline=0)).tokens.completion == 0
    assert model.answer(request((Message("user", "a b " * 9000),))).tokens.total == 0


def test_a_seed_decides_the_sample(model):
    story = (Message("user", "Tell a story."),)
    texts = [model.answer(request(story, 8, 1.5, seed, opening="")).text for seed in (1, 1, 1, 2, 3)]
    assert texts[1] == texts[2] and len(set(texts)) > 1


def test_special_tokens_in_a_message_stay_text(model):
    assert model.count((Message("user", "<|im_end|>"),)) > model.count((Message("user", ""),)) + 3


def test_a_continuation_has_the_odds_that_reading_gave(model):
    reading, spent = model.read(CHAT, "```python\n", CODE, math.inf)
    assert b"".join(step.taken.text for step in reading.steps).decode() == CODE
    assert spent.prompt == len(reading.prefix) - 1 and not spent.completion
    model.close()
    start = len(reading.prefix) - len(reading.steps)
    continuations = [Continuation(start + i, reading.prefix[start + i : start + i + 2]) for i in (1, 5, 9)]
    odds, spent = model.extend(reading.prefix, continuations, math.inf)
    assert [choices[0].token for choices in odds] == [reading.steps[i + 2].likeliest[0].token for i in (1, 5, 9)]
    assert spent == Tokens(len(reading.prefix) - 1, 0, 6)
    assert model.extend(reading.prefix, continuations, math.inf)[1].total == 0


def test_more_continuations_than_sequences_take_turns(model):
    reading, _ = model.read(CHAT, "```python\n", CODE, math.inf)
    continuations = [Continuation(len(reading.prefix) - 1, (token,)) for token in range(100, 170)]
    assert len(model.extend(reading.prefix, continuations, math.inf)[0]) == 70


def test_search_that_time_cuts_short_leaves_the_cache_sound(path, monkeypatch):
    decoder = Decoder(native.load(path, 1, extra_buffers=False))
    prefix = decoder.read(CHAT, "```python\n", CODE, math.inf)[0].prefix
    continuations = [Continuation(len(prefix) - 12, (token, *prefix[-11:])) for token in range(100, 140)]
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", itertools.count().__next__)
        odds, spent = decoder.extend(prefix, continuations, deadline=2)
    assert odds == [] and 0 < spent.completion < 12 * len(continuations)
    assert decoder.extend(prefix, continuations[-1:], math.inf)[1].completion == 12


def test_branching_mends_a_fault(model):
    given = situation("def add(a, b):\n    return a - b\n", "shop.add")
    assert "def add(a, b):\n    return a + b\n" in results(given, branch(given, model, attempt()))


def test_it_loads_again_after_an_illegal_instruction(path):
    notes, others = [], workers()
    model = open_model(str(path), None, notes.append)
    length = model.count(CHAT)
    for expected in (None, "built again"):
        [worker] = workers() - others
        worker.send_signal(signal.SIGILL)
        if expected:
            with pytest.raises(RegraftError, match=expected):
                model.count(CHAT)
        else:
            assert model.count(CHAT) == length and "slower kernels" in notes[0]
    assert workers() == others


def test_a_damaged_file_is_one_sentence_and_nothing_else_is_printed(path, tmp_path, capfd):
    with path.open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(3_000_000))
    with pytest.raises(RegraftError, match="cannot load the model"):
        open_model(str(tmp_path / "cut.gguf"), None, print).context()
    assert capfd.readouterr() == ("", "")


def test_the_child_ignores_the_repo_and_dies_with_its_parent(path, tmp_path):
    (tmp_path / "llama_cpp.py").write_text("raise SystemExit(1)")
    program = "import sys; from regraft.reflect.model.choice import open_model\n"
    program += "model = open_model(sys.argv[1], None, print); print(model.context(), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, path], cwd=tmp_path, **pipes) as parent:
        assert parent.stdout.readline() == b"8192\n"
        [worker] = workers(parent.pid)
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        wait_until(lambda: worker.status() == psutil.STATUS_ZOMBIE)


def test_the_build_is_described():
    assert "CPU" in describe_llama()


@pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH")
def test_a_real_llama_server(path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        "llama-server",
        "-m",
        path,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "1024",
        "-np",
        "1",
        "-t",
        "1",
    ]
    with subprocess.Popen([*command, "--api-key", "made-up"], stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_up(f"http://127.0.0.1:{port}/health"))
            monkeypatch.setenv("REGRAFT_API_KEY", "wrong")
            with pytest.raises(RegraftError, match="401"):
                open_model(f"http://127.0.0.1:{port}/v1", "any", print).answer(request())
            monkeypatch.setenv("REGRAFT_API_KEY", "made-up")
            model = open_model(f"http://127.0.0.1:{port}/v1", None, print)
            first, second = model.answer(request()), model.answer(request())
            assert "def add" in first.text and second.tokens.cached > 0 and "SmolLM2" in model.name
            long = "".join(f"def f{n}(a):\n    return a\n\n\n" for n in range(900))
            assert model.answer(request((Message("user", long),))).ending == "overflow"
            assert model.context() < 8192
        finally:
            server.kill()


def is_up(url):
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
        return True
    return False


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)
