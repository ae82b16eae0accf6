import threading

import regraft
from tests.scripted_server import completion, fenced, scripted_server

STEPS = 7
CHAIN = {
    "chain.py": "".join(f"def step{n}(text):\n    return step{n + 1}(text)\n\n\n" for n in range(STEPS))
    + f"def step{STEPS}(text):\n    return text\n",
    "far.py": "def unrelated():\n    return 'only when asked for'\n",
    "test_chain.py": "from chain import step0\ndef test_it():\n    assert step0('a b') == 'B|A'\n",
}
FIX = fenced("def step3(text):\n    return step4('|'.join(reversed(text.upper().split())))")


def prompt(request):
    (message,) = request["messages"]
    return message["content"]


def test_what_the_model_asks_to_see_is_shown_and_what_it_blames_is_planned(make_repo):
    def answer(request):
        if "may be in `unrelated`" in prompt(request):
            return FIX
        return "FAULT: far.unrelated" if "only when asked for" in prompt(request) else "SHOW: `unrelated`"

    with scripted_server([answer]) as server:
        result = regraft.repair(make_repo(CHAIN), model=server.url)
    assert "only when asked for" not in prompt(server.requests[0])
    assert (result.status, result.operations[0].node) == ("repaired", "chain.step3")
    assert [each.status for each in result.plan if each.node == "far.unrelated"] == ["kept"]


def test_a_capable_model_is_asked_about_every_suspect_and_several_at_once(make_repo):
    lock, active, most = threading.Condition(), set(), []

    def answer(request):
        with lock:
            active.add(id(request))
            most.append(len(active))
            lock.notify_all()
            if len(most) > 1:
                lock.wait_for(lambda: max(most) > 1, timeout=20)
            active.remove(id(request))
            return f"No idea, for the {len(most)}th time."

    with scripted_server([answer]) as server:
        result = regraft.repair(make_repo(CHAIN), model=server.url)
    assert (result.reason, result.answers, len(server.requests)) == ("The budget of 24 model answers is spent.", 24, 24)
    assert len({each.node for each in result.plan if each.proposer == "reflect" and each.attempts}) == STEPS + 1
    assert most[0] == 1 < max(most)


def test_the_next_question_has_the_exact_reason(make_repo):
    with scripted_server([FIX.replace("'|'", "'-'"), FIX]) as server:
        assert regraft.repair(make_repo(CHAIN), model=server.url).status == "repaired"
    assert "'-'.join" in prompt(server.requests[1]) and "assert 'B-A' == 'B|A'" in prompt(server.requests[1])


def test_a_model_that_only_thinks_is_said_to(make_repo):
    body = completion(None, "length", prompt_tokens=400, completion_tokens=50)
    body["choices"][0]["message"]["reasoning"] = "Let me see."
    files = CHAIN | {"chain.py": "def step0(text):\n    return text\n"}
    with scripted_server([(200, body)]) as server:
        result = regraft.repair(make_repo(files), model=server.url)
    assert result.reason.endswith("the answer was all thinking, and no code.")
