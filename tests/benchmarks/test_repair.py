import pytest
from msgspec.structs import replace

from benchmarks import repair, summary
from benchmarks.comparison import Budget, compare, paired, wilson
from benchmarks.corpus.manifest import CorpusError
from benchmarks.record import Record, Settings, Spent, append, cause_of_miss, load
from benchmarks.suites import Suite, Task, chosen, tasks
from tests.benchmarks.cases import SHOP

SETTINGS = Settings("m.gguf", 0, 60, None, None)


def record(case, strategy, repaired, *prompts, package="click"):
    answers = tuple(Spent(prompt, prompt // 2, 0) for prompt in prompts)
    tokens = Spent(sum(prompts), sum(prompts) // 2, 0)
    status = "repaired" if repaired else "unrepaired"
    return Record(case, package, "real", strategy, SETTINGS, status, passes=repaired, tokens=tokens, answers=answers)


def test_a_run_is_judged_recorded_and_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(repair, "RESULTS", tmp_path)
    monkeypatch.setattr(repair, "tasks", lambda *_: [Task("shop", "shop", "real", lambda: SHOP)])
    for _ in range(2):
        repair.main(model="none", source=tmp_path / "frozen")
    (found,) = load(tmp_path / "repair-quick.jsonl")
    assert (found.repaired, found.at_fault, found.equals_upstream, found.rank, found.miss) == (True, True, True, 1, "")
    assert "+    return a + b" in found.diff
    assert found.test_runs > 0
    with pytest.raises(CorpusError, match="other settings"):
        repair.main(model="none", seed=1)


def test_strategies_under_one_label_may_differ_in_budgets_alone(tmp_path):
    append(results := tmp_path / "repair-x.jsonl", record("a", "graph", True))
    one_answer = Settings("m.gguf", 0, 60, None, 1)
    assert repair.finished_runs(results, one_answer, ["linear"]) == {("a", "graph")}
    for settings, strategy in ((one_answer, "graph"), (Settings("other.gguf", 0, 60, None, None), "linear")):
        with pytest.raises(CorpusError, match="other settings"):
            repair.finished_runs(results, settings, [strategy])


def test_no_comparison_is_shown_at_more_answers_than_a_strategy_was_allowed():
    capped = replace(record("a", "linear", False, 900), settings=Settings("m.gguf", 0, 60, None, 2))
    limits = [row["Limit"] for row in summary.comparison_rows([record("a", "graph", True, 9), capped])]
    assert [limit for limit in limits if "answer" in limit] == ["1 answer", "2 answers"]


def test_suites_and_samples():
    assert [len(tasks(suite, None)) for suite in (Suite.quick, Suite.real, Suite.structural)] == [7, 85, 22]
    real = tasks(Suite.real, None)
    assert chosen(real, "", 5, seed=1) == chosen(real, "", 30, seed=1)[:5] != chosen(real, "", 5, seed=2)
    with pytest.raises(CorpusError, match="no case nope"):
        chosen(real, "nope", None, 0)


@pytest.mark.parametrize(
    ("status", "plan", "cause"),
    [
        ("repaired", [], "judge disagrees"),
        ("unrepaired", [("g", 40, 1)], "not located"),
        ("unrepaired", [("f", 40, 0), ("f", 0, 0)], "not reached"),
        ("partial", [("f", 40, 0), ("g", 0, 0)], "never proposed"),
        ("unrepaired", [("f", 40, 0), ("f", 3, 1)], "turned down"),
    ],
)
def test_causes_of_a_miss(status, plan, cause):
    shared = {"file": "m.py", "status": "open", "attempts": 0}
    hypotheses = [shared | dict(zip(("qualname", "tried", "turned_down"), row, strict=True)) for row in plan]
    assert cause_of_miss({"status": status, "plan": hypotheses}, [("m.py", "f")]) == cause


def test_results_name_no_folder():
    assert repair.without_folders("Cannot read '/home/al/models/m.gguf'.") == "Cannot read 'm.gguf'."
    assert repair.without_folders("Qwen/Coder in src/a/b.py") == "Qwen/Coder in src/a/b.py"


def test_savings_are_claimed_only_where_graph_repairs_no_fewer():
    records = [record("a", "graph", True, 100, 100), record("a", "linear", True, 1000), record("b", "graph", True, 9)]
    pairs = paired(records, "graph", "linear")
    whole = compare(pairs, Budget())
    assert (whole.repairs, whole.sent_saved.value) == ((1, 1), pytest.approx(0.8))
    one_answer = compare(pairs, Budget(answers=1))
    assert (one_answer.repairs, one_answer.sent_saved) == ((0, 1), None)
    few_tokens = compare(pairs, Budget(tokens=400))
    assert (few_tokens.repairs, few_tokens.sent_saved.value) == ((1, 0), pytest.approx(0.5))


def test_wilson_interval():
    found = wilson(5, 10)
    assert (found.low, found.high) == pytest.approx((0.2366, 0.7634), abs=1e-4)


def test_the_summary_keeps_held_out_packages_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(summary, "RESULTS", tmp_path)
    for case, package in (("a", "click"), ("b", "tomlkit")):
        append(tmp_path / "repair-x.jsonl", record(case, "graph", package == "click", 100, package=package))
        append(tmp_path / "repair-x.jsonl", record(case, "linear", False, 1000, package=package))
    summary.main()
    _, both, held_out, tuned = (tmp_path / "repair-x.md").read_text().split("## ")
    assert "| graph | 2 | 1 |" in both
    assert "| graph | 1 | 0 |" in held_out
    assert "| linear | 1 | whole run | 1 to 0 | 100% [100%, 100%] | 90% [90%, 90%] |" in tuned
    assert "Passing patches, of 2" in (tmp_path / "repair-x.svg").read_text()
