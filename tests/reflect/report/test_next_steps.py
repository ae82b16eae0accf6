import shlex

import pytest
from msgspec.structs import replace

from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Excuse, State
from regraft.reflect.engine.store import Store
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.report.next_steps import next_steps
from regraft.reflect.report.result import ChoiceReport, Doubted, HypothesisReport, QuestionReport, result_of

FAILING = {"failures": {"t": "AssertionError"}}
PLANNED = FAILING | {"plan": (HypothesisReport(0, None, "t", "m.f", "m.py", "f", "search", "pruned", "", 1, 1, 0, ""),)}
DOUBTED = FAILING | {"doubted": Doubted("one", "it deletes code", "", undoes=False, unproven=False)}
UNDOING = FAILING | {"doubted": Doubted("one", "it undoes your change", "", undoes=True, unproven=False)}
CHOICES = (ChoiceReport(1, "gives 1", "one", None), ChoiceReport(2, "gives 2", "two", None))
ASKING = DOUBTED | {"question": QuestionReport("f(0)", CHOICES)}
HIDDEN = FAILING | {"reason": "It needs KEY.", "excused": {"t": Excuse("environment", "It needs KEY.")}}
HINT = "resume R --hint 'your hint' --max-seconds 300"


@pytest.fixture
def unfinished(tmp_path):
    with Store(tmp_path / "R.db", create=True) as store:
        return result_of(State("R", "repo", Settings()), store)


@pytest.mark.parametrize(
    ("status", "decision", "more", "expected"),
    [
        ("passing", "none", {}, [None]),
        ("unfinished", "none", {}, ["resume R"]),
        ("error", "none", {}, ["resume R"]),
        ("error", "none", {"reason": "raise --max-seconds."}, ["resume R --max-seconds 300"]),
        ("error", "none", HIDDEN, ["repair"]),
        ("error", "none", DOUBTED, ["approve R --doubted", "resume R"]),
        ("repaired", "waiting", {}, ["approve R", "reject R"]),
        ("partial", "waiting", DOUBTED, ["approve R", "reject R", "approve R --doubted"]),
        ("repaired", "applying", {}, ["resume R"]),
        ("repaired", "undoing", {}, ["resume R"]),
        ("repaired", "applied", {}, ["undo R"]),
        ("partial", "applied", FAILING, ["undo R", "repair"]),
        ("repaired", "rejected", {}, [HINT]),
        ("repaired", "undone", {}, [HINT, "approve R"]),
        ("unrepaired", "undone", DOUBTED | {"diff": "one"}, [HINT, "approve R --doubted"]),
        ("unrepaired", "undone", ASKING | {"diff": "two"}, [HINT, "approve R --choice 2"]),
        ("unrepaired", "none", FAILING, [None]),
        ("unrepaired", "none", FAILING | {"excused": {"t": Excuse("unstable", "")}}, ["repair"]),
        ("unrepaired", "none", PLANNED, [HINT, "report R"]),
        ("unrepaired", "none", ASKING, ["approve R --choice 1", "approve R --choice 2"]),
        ("unrepaired", "none", PLANNED | DOUBTED, ["approve R --doubted", HINT, "report R"]),
        ("unrepaired", "none", PLANNED | UNDOING, ["approve R --doubted", "resume R --update-tests", "report R"]),
    ],
)
def test_every_ending_has_its_commands(unfinished, status, decision, more, expected):
    steps = next_steps(replace(unfinished, status=status, decision=decision, **more))
    assert [step.command and step.command.removeprefix("regraft ") for step in steps] == expected


def test_an_unrepaired_run_says_where_to_look(unfinished):
    suspects = (Suspect("m.f", "m.py", "f", 1, (7, 3), ""),)
    first = next_steps(replace(unfinished, status="unrepaired", suspects=suspects, **PLANNED))[0]
    assert first.sentence == "Look at m.py:7, where the fault most likely is."


def test_a_command_is_quoted(unfinished):
    (step,) = next_steps(replace(unfinished, run="it's a copy"))
    assert shlex.split(step.command) == ["regraft", "resume", "it's a copy"]
