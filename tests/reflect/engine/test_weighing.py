"""What a user gets from the weighing: a repair, a doubt, a question or a refusal."""

import pytest

import regraft
from tests.repos import BANNER, MENDED_TOTAL, SHOP, at_a_terminal, contents, regraft_json
from tests.repos import regraft as run_command
from tests.scripted_server import fenced, scripted_server

# One yes or no, which `<=` and `>=` both give.
TWO_WAYS = {
    "m.py": "def fits(size, room):\n    return size < room\n",
    "test_m.py": "from m import fits\ndef test_it():\n    assert fits(2, 2)\n",
}
LINE = {
    "line.py": "def first(items):\n    return items.pop()\n",
    "test_line.py": "from line import first\ndef test_it():\n    assert first([1, 2]) == 1\n",
}


def test_strong_evidence_is_a_repair_and_says_why(make_repo):
    result = regraft.repair(make_repo(SHOP), model="none")
    (operation,) = result.operations
    assert (result.status, result.doubted, result.question) == ("repaired", None, None)
    assert operation.chance > 0.8
    assert operation.evidence


def test_a_keyword_is_mended_and_not_dropped_where_both_pass(make_repo):
    code = (
        "def label(text, shout=False):\n    return text.upper() if shout else text\n\n\n"
        "def title(text, loud=False):\n    return label(text.strip(), loud=loud)\n"
    )
    tests = "import pytest\nfrom m import *\ndef test_title():\n    assert title(' a') == 'a'\n"
    tests += "@pytest.mark.parametrize('n', range(300))\ndef test_label(n):\n    assert label(str(n)) == str(n)\n"
    result = regraft.repair(make_repo({"m.py": code, "test_m.py": tests}), model="none")
    assert "+    return label(text.strip(), shout=loud)" in (result.diff or result.doubted.diff)


def test_patches_that_disagree_give_a_question_whose_answer_picks_one(make_repo):
    repo = make_repo(TWO_WAYS)
    result = regraft_json(repo, "repair", "--model", "none", "--apply")
    assert (result["status"], contents(repo)["m.py"].decode()) == ("unrepaired", TWO_WAYS["m.py"])
    assert result["question"]["call"] in result["doubted"]["test"]
    (other,) = [choice for choice in result["question"]["choices"] if "size >= room" in choice["diff"]]
    assert "choices 1 to" in regraft_json(repo, "approve", result["run"], "--choice", 9)["reason"]
    assert other["test"] in run_command(repo, "approve", result["run"], "--choice", other["number"]).stdout
    assert "size >= room" in (repo / "m.py").read_text()
    regraft_json(repo, "undo", result["run"])
    with pytest.raises(regraft.RegraftError, match="--doubted"):
        regraft.approve(result["run"])


@pytest.mark.parametrize(("typed", "writes"), [("2\n", True), ("\n", False)])
def test_a_terminal_is_asked_the_question(make_repo, typed, writes):
    repo = make_repo(TWO_WAYS)
    screen = at_a_terminal(repo, typed, "repair", "--model", "none", exit_code=1)
    assert "Which is right? fits(" in screen
    assert ("assert fits(" in screen, (repo / "m.py").read_text() != TWO_WAYS["m.py"]) == (writes, writes)


def test_a_lucky_edit_does_not_end_the_run_before_the_model_is_asked(make_repo):
    with scripted_server([fenced("def first(items):\n    return items.pop(0)")]) as server:
        result = regraft.repair(make_repo(LINE), model=server.url)
    assert len(server.requests) == 1
    assert "+    return items.pop(0)" in (result.diff or result.doubted.diff)


def test_a_model_that_cannot_be_asked_leaves_the_doubted_patch_on_offer(make_repo):
    repo = make_repo(LINE)
    with scripted_server([401]) as server:
        done = run_command(repo, "repair", "--model", server.url)
    assert (done.returncode, "401" in done.stdout, "--doubted" in done.stdout) == (2, True, True)


def test_a_model_that_fails_does_not_cost_a_repair_that_needs_none(make_repo):
    with scripted_server([401]) as server:
        assert regraft.repair(make_repo(SHOP), model=server.url).status == "repaired"
    assert len(server.requests) == 1


def test_a_strongly_backed_edit_needs_no_small_model(make_repo):
    with scripted_server([500]) as server:
        assert regraft.repair(make_repo(SHOP), model=server.url, model_name="coder:1.5b").status == "repaired"
    assert server.requests == []


def test_a_doubted_patch_does_not_hold_up_a_believed_one(make_repo):
    repo = make_repo(SHOP | TWO_WAYS)
    result = regraft.repair(repo, model="none")
    assert (result.status, "m.py" in result.diff, "price + shipping" in result.diff) == ("partial", False, True)
    regraft.approve(result.run, choice=1)
    assert (repo / "shop.py").read_text() == MENDED_TOTAL
    assert regraft.repair(repo, model="none").status == "passing"


def test_two_doubted_patches_are_offered_together(make_repo):
    repo = make_repo(LINE | TWO_WAYS)
    result = regraft.repair(repo, model="none")
    assert (result.status, result.diff) == ("unrepaired", "")
    regraft.approve(result.run, doubted=True)
    assert regraft.repair(repo, model="none").status == "passing"


def test_a_refused_patch_is_shown_with_its_reason(make_repo):
    repo = make_repo(BANNER)
    with scripted_server([fenced("def banner(words):\n    return 'FIG & PEAR'")]) as server:
        result = regraft.repair(repo, model=server.url)
    (refusal,) = result.refused
    assert (result.status, result.doubted, "+    return 'FIG & PEAR'" in refusal.diff) == ("unrepaired", None, True)
    assert f"Refused, because {refusal.reason}" in run_command(repo, "show", result.run).stdout


def test_an_audit_with_nothing_to_run_on_is_not_shown(make_repo):
    assert [audit.name for audit in regraft.repair(make_repo(SHOP), model="none").audits] == [
        "regression",
        "honesty",
        "security",
    ]
