import math
import socket
import threading
import time

import pytest

from regraft.errors import RegraftError
from regraft.reflect.model.choice import open_model
from regraft.reflect.model.protocol import Message, Request
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.baselines import linear
from tests.scripted_model import attempt, situation
from tests.scripted_server import completion, scripted_server

LONG = "".join(f"def f{n}(a):\n    return a + {n}\n\n\n" for n in range(2000))


def answer(url, name="scripted", deadline=math.inf):
    model = open_model(url, name, print)
    try:
        return model.answer(Request((Message("user", "Fix it."),), 10, 20, 0.2, 1, deadline))
    finally:
        model.close()


def test_an_answer_comes_with_its_tokens():
    body = completion(
        "done", "length", prompt_tokens=30, completion_tokens=4, prompt_tokens_details={"cached_tokens": 9}
    )
    with scripted_server([(200, body)]) as server:
        reply = answer(server.url)
    assert (reply.text, reply.tokens, reply.ending) == ("done", Tokens(30, 9, 4), "cut")
    assert server.requests[0]["messages"] == [{"role": "user", "content": "Fix it."}]


def test_missing_usage_is_estimated():
    with scripted_server([(200, completion("some words here"))]) as server:
        tokens = answer(server.url).tokens
    assert tokens.prompt > 0 and tokens.completion > 0


def test_an_answer_of_nothing_but_thinking_is_empty():
    with scripted_server([(200, completion(None, "length"))]) as server:
        assert answer(server.url).text == ""


def test_a_busy_server_is_asked_again():
    with scripted_server([503, 429, "done"]) as server:
        assert answer(server.url).text == "done"


@pytest.mark.parametrize(("status", "asked"), [(401, 1), (403, 1), (404, 1), (400, 1), (307, 1), (500, 6)])
def test_an_error_names_its_status(status, asked):
    with scripted_server([status]) as server, pytest.raises(RegraftError, match=f"answered {status}"):
        answer(server.url)
    assert len(server.requests) == asked


def test_a_server_of_another_kind_is_named():
    with scripted_server([(200, {"hello": 1})]) as server, pytest.raises(RegraftError, match="OpenAI-style"):
        answer(server.url)


def test_a_server_that_is_not_there_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(RegraftError, match="Cannot reach"):
            answer(f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


def test_only_regrafts_own_key_is_sent(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: made-up")
    monkeypatch.delenv("REGRAFT_API_KEY", raising=False)
    with scripted_server(["done"]) as server:
        answer(server.url)
        monkeypatch.setenv("REGRAFT_API_KEY", "ours")
        answer(server.url)
    assert "made-up" not in str(server.headers)
    assert server.headers[1]["authorization"] == "Bearer ours"


def test_an_error_does_not_quote_the_key(monkeypatch):
    monkeypatch.setenv("REGRAFT_API_KEY", "made-up")
    with (
        scripted_server([(401, {"error": {"message": "bad key made-up"}})]) as server,
        pytest.raises(RegraftError) as error,
    ):
        answer(server.url)
    assert "made-up" not in str(error.value)


def test_the_only_model_needs_no_name():
    with scripted_server(["done"], models=["small"]) as server:
        answer(server.url, name=None)
    assert server.requests[0]["model"] == "small"
    with (
        scripted_server(["done"], models=["a", "b"]) as server,
        pytest.raises(RegraftError, match=r"--model-name.*a, b"),
    ):
        answer(server.url, name=None)


def test_a_silent_server_is_left_at_the_deadline():
    released = threading.Event()
    with scripted_server([lambda _: released.wait(60) and "late"]) as server:
        reply = answer(server.url, deadline=time.monotonic() + 0.5)
        released.set()
    assert (reply.text, reply.ending) == ("", "cut")


@pytest.mark.parametrize(
    "body",
    [
        {"object": "error", "message": "This model's maximum context length is 4096 tokens."},
        {"error": "Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)"},
    ],
    ids=["vllm", "lm-studio"],
)
def test_each_servers_word_for_overflow_is_known(body):
    with scripted_server([(400, body)]) as server, pytest.raises(RegraftError, match=r"context .* is too small"):
        answer(server.url)


def refuses(request):
    too_long = len(request["messages"][0]["content"]) > 6000
    return (400, {"error": {"message": "the request exceeds the available context size"}}) if too_long else "done"


def truncates(request):
    tokens = len(request["messages"][0]["content"]) // 3
    return 200, completion(
        "done" if tokens <= 2048 else "nonsense", prompt_tokens=min(tokens, 2048), completion_tokens=1
    )


@pytest.mark.parametrize("reply", [refuses, truncates])
def test_a_prompt_that_does_not_fit_is_cut_and_sent_again(reply):
    notes = []
    with scripted_server([reply]) as server:
        model = open_model(server.url, "scripted", notes.append)
        proposal = linear(situation(LONG, "shop.f900"), model, attempt())
        model.close()
    assert proposal.answer == "done" and "did not fit" in notes[0]
    assert "def f900(" in server.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize("refused", ["max_tokens", "temperature", "seed", "reasoning_effort", "chat_template_kwargs"])
def test_a_parameter_that_is_refused_is_dropped(refused):
    def reply(request):
        return (400, {"error": {"message": "Not with this model.", "param": refused}}) if refused in request else "done"

    with scripted_server([reply]) as server:
        assert answer(server.url).text == "done"
    first, second = server.requests
    assert first.keys() - second.keys() == {refused}
    assert 20 in (second.get("max_tokens"), second.get("max_completion_tokens"))


@pytest.mark.parametrize(
    ("name", "is_capable"),
    [("qwen2.5-coder:1.5b", False), ("SmolLM2-135M", False), ("Qwen3-Coder-30B-A3B", True), ("house-model", True)],
)
def test_a_name_can_say_that_a_model_is_small(name, is_capable):
    assert open_model("http://127.0.0.1/v1", name, print).is_capable == is_capable
