"""The limits are lowered, so that a tiny suite counts as long."""

import pytest
from msgspec.structs import replace

import regraft
from regraft.reflect.engine import confirming, contest, state
from regraft.reflect.engine.settings import Settings
from regraft.reflect.report.next_steps import next_steps
from regraft.sandbox import observing
from regraft.sandbox.outcome import OutOfTime
from tests.repos import SHOP, contents, offered, regraft_json


@pytest.fixture(autouse=True)
def long_suites(monkeypatch):
    monkeypatch.setattr(state, "LONG_SUITE_SECONDS", 0)
    monkeypatch.setattr(observing, "TRACE_SECONDS", 1e-9)


def shops(count):
    files = {}
    for number in range(count):
        files[f"shop{number}.py"] = SHOP["shop.py"]
        files[f"test_shop{number}.py"] = SHOP["test_shop.py"].replace("from shop", f"from shop{number}")
    return files


def whole_runs(result):
    return [step.tests for step in result.steps if step.summary == "ran the whole suite"]


def test_independent_faults_share_one_run_of_the_whole_suite(make_repo):
    result = regraft.repair(make_repo(shops(3)), model="none")
    assert (result.status, result.mended, whole_runs(result)) == ("repaired", 3, ["3 passed"])
    assert result.audits[0].reason == "no test passed before, and none is lost"


def test_passing_tests_that_tell_suspects_apart_are_traced(make_repo):
    code = "def clean(x):\n    return int(x)\n\ndef double(x):\n    return clean(x) * 3\n"
    files = {
        "m.py": code,
        "test_a.py": "from m import double\ndef test_it():\n    assert double('2') == 4\n",
        "test_b.py": "from m import clean\ndef test_one():\n    assert clean('1') == 1\n",
    }
    whys = {suspect.qualname: suspect.why for suspect in regraft.locate(make_repo(files)).suspects}
    assert "no passing test" in whys["double"] and "1 passing test" in whys["clean"]


@pytest.mark.parametrize(("remote", "is_searched"), [(0, True), (1, False)])
def test_a_passing_patch_does_not_wait_for_rivals_at_remote_suspects(make_repo, monkeypatch, remote, is_searched):
    monkeypatch.setattr(contest, "_REMOTE", remote)
    files = {
        "m.py": "def clean(x):\n    return x + 0\n\ndef total(a, b):\n    return clean(a) - b\n",
        "test_a.py": "from m import total\ndef test_it():\n    assert (total(500, 120), total(30, 7)) == (620, 37)\n",
        "test_b.py": "from m import clean\ndef test_one():\n    assert clean(1) == 1\n",
    }
    steps = regraft.repair(make_repo(files), model="none").steps
    first_weighing = [step.name for step in steps].index("weigh")
    assert any(step.summary == "search at m.clean" for step in steps[:first_weighing]) == is_searched


def test_a_patch_that_breaks_a_far_test_is_dropped_and_the_search_goes_on(make_repo, monkeypatch):
    monkeypatch.setattr("regraft.reflect.engine.suite.telling_tests", lambda *_: [])
    files = {
        "m.py": "def f(a, b):\n    return a - b\n",
        "test_a.py": "from m import f\ndef test_near():\n    assert f(2, 2) == 4\n",
        "test_b.py": "from m import f\ndef test_far():\n    assert f(0, 0) == 0 and f(1, 0) != 0 or 1 / 0\n",
        "test_c.py": "from m import f\ndef test_far():\n    assert f(3, 1) != 4\n",
    }
    result = regraft.repair(make_repo(files), model="none")
    assert any(step.summary.startswith("dropped the patch, as it breaks test_") for step in result.steps)
    assert "a + b" not in offered(result) and not (result.doubted and result.doubted.unproven)


def no_time(*_):
    raise OutOfTime


def test_a_patch_with_no_time_for_its_proof_is_unproven_until_the_run_goes_on(make_repo, monkeypatch):
    monkeypatch.setattr(confirming, "confirm", no_time)
    repo = make_repo(SHOP)
    before = contents(repo)
    result = regraft.repair(repo, model="none", apply=True)
    assert result.status == "unrepaired" and result.doubted.unproven and "unproven" in result.reason
    assert contents(repo) == before
    _, name, *words = next_steps(result)[0].command.split()
    finished = regraft_json(repo, name, *words)
    assert (finished["status"], finished["diff"]) == ("repaired", result.doubted.diff)
    assert finished["candidates"] == result.candidates


def test_an_unproven_patch_is_proven_before_it_is_written(make_repo, monkeypatch):
    monkeypatch.setattr(confirming, "confirm", no_time)
    monkeypatch.setattr("regraft.reflect.engine.suite.telling_tests", lambda *_: [])
    repo = make_repo({**SHOP, "test_far.py": "from shop import total\ndef test_far():\n    assert total(3, 1) == 2\n"})
    result = regraft.repair(repo, model="none")
    with pytest.raises(regraft.RegraftError, match="test_far now fails"):
        regraft.approve(result.run, doubted=True)


def test_the_default_budget_follows_the_suite():
    fresh = state.State("run", "repo", Settings())
    assert fresh.max_seconds > 3600
    assert [replace(fresh, suite_seconds=seconds).max_seconds for seconds in (1, 60, 600)] == [300, 450, 2340]
    assert replace(fresh, settings=Settings(max_seconds=5), suite_seconds=600).max_seconds == 5
