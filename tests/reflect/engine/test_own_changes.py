"""Mending what the user's own change broke, and never undoing a decision unasked."""

import pytest

import regraft
from tests.repos import at_a_terminal, commit, contents, edit, offered, regraft_json
from tests.scripted_server import fenced, scripted_server

DOOR = {
    "door.py": "def may_enter(user):\n    return user['active'] or user['staff']\n",
    "test_door.py": "from door import may_enter\n\n\ndef test_member():\n"
    "    assert may_enter({'active': True, 'staff': False})\n",
}
NAMES = {
    "names.py": """
        def tidy(words):
            print("tidying")
            kept = [word.strip() for word in words]
            kept = [word for word in kept if word]
            return sorted(kept, key=len, reverse=True)
        """,
    "use.py": "from names import tidy\n\n\ndef first(words):\n    return tidy(words)[0]\n",
    "test_use.py": "from use import first\n\n\ndef test_first():\n    assert first(['a', ' bbb ', 'cc']) == 'bbb'\n",
}
FEES = "def fee(amount):\n    charge = amount // 50\n{}    return charge\n"
TEST_FEES = "from fees import fee\ndef test_fee():\n    assert [fee(100), fee(10**6)] == [30, 500]\n"


@pytest.fixture
def changed(make_repo):
    def build(files, *edits):
        repo = make_repo(files)
        commit(repo)
        for each in edits:
            edit(repo, *each)
        return repo

    return build


@pytest.fixture
def door(changed):
    return changed(DOOR, ("door.py", " or ", " and "))


def conflict(ours, theirs):
    return f"<<<<<<< HEAD\n    {ours}\n||||||| base\n    pass\n=======\n    {theirs}\n>>>>>>> side\n"


def test_an_undo_is_offered_and_never_applied(door):
    before = contents(door)
    result = regraft.repair(door, model="none", apply=True)
    assert contents(door) == before
    assert result.doubted.warning == (
        "This undoes your change to `may_enter`. Either that was a slip, or `test_member` is out of date."
    )
    regraft.approve(result.run, doubted=True)
    assert (door / "door.py").read_text() == DOOR["door.py"]


def test_an_undo_in_other_words_is_not_applied_either(door):
    with scripted_server([fenced("def may_enter(user):\n    return any(user.values())")]) as server:
        result = regraft_json(
            door, "repair", "--apply", "--model", server.url, "--without", "restore", "--without", "search"
        )
    assert (result["applied"], result["doubted"]["undoes"]) == (False, True)
    assert "-    return user['active'] or user['staff']" in str(server.requests[0])


@pytest.mark.parametrize(
    ("typed", "file", "text"), [("s\n", "door.py", " or "), ("t\ny\n", "test_door.py", "assert not may_enter")]
)
def test_the_prompt_offers_both_ways(door, typed, file, text):
    at_a_terminal(door, typed, "repair", "--model", "none", exit_code=int(typed == "s\n"))
    assert text in (door / file).read_text()


def test_a_run_can_be_resumed_to_update_the_tests(door):
    run = regraft.repair(door, model="none").run
    result = regraft_json(door, "resume", run, "--update-tests")
    assert (result["status"], result["decision"]) == ("repaired", "waiting")


def test_a_dropped_argument_comes_back_under_the_new_names_and_the_rest_stays(changed):
    repo = changed(
        NAMES,
        ("names.py", '    print("tidying")\n', ""),
        ("names.py", "kept", "clean"),
        ("names.py", "sorted(clean, key=len, reverse=True)", "sorted(set(clean), key=len)"),
    )
    diff = offered(regraft.repair(repo, model="none"))
    assert [row for row in diff.splitlines()[2:] if row[0] == "+"] == [
        "+    return sorted(set(clean), key=len, reverse=True)"
    ]


def test_a_rejected_restoration_gives_way_to_one_that_keeps_more(changed):
    repo = changed(
        NAMES,
        ("names.py", "    kept = [word for word in kept if word]\n", ""),
        ("names.py", "key=len, reverse=True", "key=len"),
    )
    edit(repo, "names.py", "    return", "    assert kept\n    return")
    edit(repo, "names.py", "word.strip()", "word.strip() ")
    first = regraft.repair(repo, model="none")
    assert "if word]" in first.doubted.diff
    assert "no test needs" in first.doubted.test
    regraft_json(repo, "reject", first.run)
    diff = regraft_json(repo, "resume", first.run, "--hint", "less")["doubted"]["diff"]
    assert "reverse=True" in diff
    assert "if word]" not in diff


def test_a_stated_rename_is_finished_however_unlike_the_names(changed):
    files = {**NAMES, "names.py": NAMES["names.py"] + "\n\n        def tidier(words):\n            return ['bbb']\n"}
    repo = changed(files, ("names.py", "def tidy(", "def longest_first("))
    result = regraft.repair(repo, model="none", apply=True)
    assert (result.status, result.candidates) == ("repaired", 1)
    assert "return longest_first(words)" in (repo / "use.py").read_text()


def test_a_stated_move_is_finished(changed):
    repo = changed(NAMES)
    (repo / "names.py").rename(repo / "ordering.py")
    assert regraft.repair(repo, model="none", apply=True).applied
    assert "from ordering import tidy" in (repo / "use.py").read_text()


def test_a_slip_in_the_syntax_is_no_decision(changed):
    repo = changed(DOOR, ("door.py", "(user):", "(user)"))
    assert regraft.repair(repo, model="none", apply=True).applied


def test_a_key_that_was_moved_out_of_the_code_stays_out(changed, state_folder):
    key = "made-up-key-5f1c9e0b7a"
    files = {
        "pay.py": f"def key():\n    return '{key}'\n",
        "test_pay.py": "import pay\ndef test():\n    assert pay.key()\n",
    }
    repo = changed(files, ("pay.py", repr(key), "None"))
    (repo / ".env").write_text(f"PAY_KEY={key}\n")
    result = regraft.repair(repo, model="none")
    assert result.cause.file == "pay.py"
    assert not any(key.encode() in data for data in contents(state_folder).values())


def test_both_sides_of_a_conflict_are_kept(make_repo):
    sides = "charge = min(charge, 500)", "charge = max(charge, 30)"
    result = regraft.repair(
        make_repo({"fees.py": FEES.format(conflict(*sides)), "test_fees.py": TEST_FEES}), model="none"
    )
    assert result.diagnosis == ("A merge is not finished: conflict markers are left at fees.py:3.",)
    assert all(f"\n     {side}" in result.doubted.diff for side in sides)


def test_a_model_joins_sides_that_cannot_both_stay(make_repo):
    code = FEES.format(conflict("return min(charge, 500)", "return max(charge, 30)"))
    with scripted_server([fenced("charge = max(min(charge, 500), 30)")]) as server:
        result = regraft.repair(make_repo({"fees.py": code, "test_fees.py": TEST_FEES}), model=server.url)
    assert "+    charge = max(min(charge, 500), 30)" in result.doubted.diff


def test_the_side_that_passes_is_found(make_repo):
    code = FEES.format(conflict("charge = 0", "charge = max(min(charge, 500), 30)"))
    result = regraft.repair(make_repo({"fees.py": code, "test_fees.py": TEST_FEES}), model="none", apply=True)
    assert not result.applied
    assert "\n-    charge = 0" in result.doubted.diff
    assert "\n     charge = max(min(" in result.doubted.diff
